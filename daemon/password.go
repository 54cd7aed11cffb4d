package daemon

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyrhythm/capture"
	"keyrhythm/rhythm"
)

func usable(password []byte) bool {
	length := utf8.RuneCount(password)
	return rhythm.MinLength <= length && length <= rhythm.MaxLength
}

func isAccented(r rune) bool { return r > unicode.MaxASCII }

// mayTakeTwoKeys reports whether some layout types r with a dead key.
func mayTakeTwoKeys(r rune) bool { return isAccented(r) || strings.ContainsRune("^`~'\"", r) }

func countRunes(password []byte, counted func(rune) bool) (n int) {
	characters := bytes.Runes(password)
	defer clear(characters)
	for _, r := range characters {
		if counted(r) {
			n++
		}
	}
	return n
}

// wholeLine is the pattern of a password typed on a line of its own, with keys yet unknown.
func wholeLine(password []byte) capture.Pattern {
	return capture.Pattern{Length: utf8.RuneCount(password), Slack: countRunes(password, mayTakeTwoKeys)}
}

// asTerminalSees turns an entry by key into presses by character. A terminal
// sees a dead key and its letter as one press, at the time of the letter. With
// no keymap, that works only if the count of extra keys says which they were.
func asTerminalSees(entry rhythm.Entry, password []byte) (rhythm.Entry, bool) {
	characters := bytes.Runes(password)
	defer clear(characters)
	extra := len(entry) - 1 - len(characters)
	if extra == 0 {
		return entry.PressesOnly(), true
	}
	for _, composed := range []func(rune) bool{isAccented, mayTakeTwoKeys} {
		if countRunes(password, composed) != extra {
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
		return seen, true
	}
	return nil, false
}
