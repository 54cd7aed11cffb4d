// Package typing turns what was typed, at a keyboard or a terminal, into the samples that policy scores.
package typing

import (
	"bytes"
	"crypto/subtle"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyrhythm/capture"
	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/conversation"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// Checkable reports whether a password has a rhythm that can be checked. Tab and its kin end a line of keys.
func Checkable(password []byte) bool {
	length := utf8.RuneCount(password)
	return rhythm.MinLength <= length && length <= rhythm.MaxLength && !bytes.ContainsFunc(password, unicode.IsControl)
}

// Same compares two secrets in constant time.
func Same(a, b []byte) bool { return subtle.ConstantTimeCompare(a, b) == 1 }

// IsPhrase reports whether an answer is a phrase, but for a few typos.
func IsPhrase(answer []byte, phrase string) bool {
	characters := bytes.Runes(answer)
	defer clear(characters)
	_, ok := rhythm.Align(characters, nil, []rune(phrase))
	return ok && phrase != ""
}

// OfPassword is the sample of a password that a keyboard typed.
func OfPassword(typed capture.Typed, password []byte) policy.Sample {
	clear(typed.Before)
	sample := OfText(policy.Password, typed, bytes.Runes(password))
	sample.Presses = asTerminalSees(typed.Entry, sample.Characters)
	return sample
}

// OfText is the same for any text. The characters are wiped with the sample.
func OfText(text policy.Text, typed capture.Typed, characters []rune) policy.Sample {
	return policy.Sample{
		Text: text, Path: policy.Keyboard, Entry: typed.Entry, Characters: characters,
		Presses: typed.Entry.PressesOnly(), Keys: typed.Keys, Keyboard: caller.Printable(typed.Keyboard),
	}
}

// AtTerminal is the sample of a line that a terminal timed. A phrase is aligned with the line.
func AtTerminal(text policy.Text, line conversation.Line, phrase string) policy.Sample {
	sample := policy.Sample{Text: text, Path: policy.Terminal, Entry: line.Entry, Characters: bytes.Runes(line.Text)}
	if typed := sample.Characters; text == policy.Phrase {
		defer clear(typed)
		sample.Characters = []rune(phrase)
		sample.Entry, _ = rhythm.Align(typed, line.Entry, sample.Characters)
	}
	return sample
}

// Wipe zeroes samples.
func Wipe(samples []policy.Sample) {
	for _, sample := range samples {
		sample.Wipe()
	}
}

func isAccented(r rune) bool { return r > unicode.MaxASCII }

// mayTakeTwoKeys reports whether some layout types r with a dead key.
func mayTakeTwoKeys(r rune) bool { return isAccented(r) || strings.ContainsRune("^`~'\"", r) }

func count(characters []rune, counted func(rune) bool) (n int) {
	for _, r := range characters {
		if counted(r) {
			n++
		}
	}
	return n
}

// UnknownKeys is the pattern of a password whose keys are yet to be learned.
func UnknownKeys(password []rune) capture.Pattern {
	return capture.Pattern{Length: len(password), Slack: count(password, mayTakeTwoKeys), Characters: password}
}

// asTerminalSees turns an entry by key into presses by character. A terminal
// sees a dead key and its letter as one press, at the time of the letter. With
// no keymap, that works only if the count of extra keys says which they were.
func asTerminalSees(entry rhythm.Entry, characters []rune) rhythm.Entry {
	extra := len(entry) - 1 - len(characters)
	if extra == 0 {
		return entry.PressesOnly()
	}
	for _, composed := range []func(rune) bool{isAccented, mayTakeTwoKeys} {
		if count(characters, composed) != extra {
			continue
		}
		seen, key := rhythm.Blank(len(characters)+1), 0
		for i, r := range characters {
			if composed(r) {
				if i > 0 {
					seen[i-1].Gap += entry[key].Gap
				}
				key++
			}
			seen[i].Gap = entry[key].Gap
			key++
		}
		return seen
	}
	return nil
}
