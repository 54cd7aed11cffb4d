// Package keystroke turns the bytes that a terminal delivered into a line and its
// timing: presses alone, with no releases.
package keystroke

import (
	"bytes"
	"regexp"
	"time"
	"unicode/utf8"

	"keyrhythm/rhythm"
)

const (
	backspace = 0x08
	ctrlU     = 0x15
	ctrlW     = 0x17
	ctrlZ     = 0x1a
	escape    = 0x1b
	del       = 0x7f
)

var (
	// The forms are the Linux console's function keys, ECMA-48's control
	// sequences, the application keypad, and the Escape key alone.
	escapeSequence = regexp.MustCompile(`^\x1b(\[\[[A-E]|\[[0-?]*[ -/]*[@-~]|O[@-~])?`)
	pasteMark      = regexp.MustCompile(`^\x1b\[20[01]~`)
)

// Keystroke is one byte from a terminal and when it came.
type Keystroke struct {
	Byte byte
	At   time.Duration
}

// press is a key that is still on the line.
type press struct {
	bytes  []byte
	at     time.Duration
	number int // among all keys pressed, so that a correction leaves a hole
}

// Replay edits a line as a terminal driver would. It returns the text that is
// left and its entry: one position a rune, and one for Enter. A gap is known
// only between keys that were pressed one straight after the other.
// The caller should wipe the text.
func Replay(keys []Keystroke) (text []byte, entry rhythm.Entry) {
	raw := make([]byte, len(keys))
	defer clear(raw)
	for i, key := range keys {
		raw[i] = key.Byte
	}
	if end := bytes.IndexAny(raw, "\r\n"); end >= 0 {
		raw = raw[:end+1]
	}

	var line []press
	for i, number := 0, 0; i < len(raw); {
		key := firstKey(raw[i:])
		if !pasteMark.Match(key) {
			number++
			line = edit(line, press{bytes: key, at: keys[i].At, number: number})
		}
		i += len(key)
	}

	text = make([]byte, 0, len(raw))
	for _, key := range line {
		if !isEnter(key.bytes[0]) {
			text = append(text, key.bytes...)
		}
	}
	entry = rhythm.Blank(utf8.RuneCount(text) + 1)
	// Stray bytes can join into fewer runes than there were presses, hence the min.
	for i := range min(len(line), len(entry)) - 1 {
		if this, next := line[i], line[i+1]; next.number == this.number+1 && next.at >= this.at {
			entry[i].Gap = rhythm.Millis((next.at - this.at).Seconds() * 1000)
		}
	}
	return text, entry
}

// firstKey returns the bytes that one press sent.
func firstKey(raw []byte) []byte {
	if raw[0] == escape {
		return escapeSequence.Find(raw)
	}
	_, size := utf8.DecodeRune(raw)
	return raw[:size]
}

func edit(line []press, key press) []press {
	switch key.bytes[0] {
	case backspace, del:
		return line[:max(0, len(line)-1)]
	case ctrlU:
		return line[:0]
	case ctrlW:
		return eraseWhile(eraseWhile(line, false), true)
	case escape, ctrlZ:
		return line
	}
	return append(line, key)
}

// eraseWhile erases a run of word characters, or of others. Words are as
// Linux's terminal driver has them.
func eraseWhile(line []press, word bool) []press {
	for len(line) > 0 && inWord(line[len(line)-1].bytes[0]) == word {
		line = line[:len(line)-1]
	}
	return line
}

func inWord(b byte) bool {
	return b == '_' || b >= utf8.RuneSelf || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

func isEnter(b byte) bool { return b == '\r' || b == '\n' }
