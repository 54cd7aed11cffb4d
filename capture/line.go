package capture

import (
	"slices"
	"time"

	"keyrhythm/rhythm"
)

// line is some characters, and what ended them, if anything has.
type line struct {
	characters []stroke
	ending     stroke
}

// splitLines leaves out empty lines.
func splitLines(strokes []stroke) []line {
	// The endings are secret too, so the array must not grow.
	room := 1
	for _, s := range strokes {
		if s.endsLine() {
			room++
		}
	}
	lines := make([]line, 0, room)
	for len(strokes) > 0 {
		end := slices.IndexFunc(strokes, stroke.endsLine)
		if end < 0 {
			return append(lines, line{characters: strokes})
		}
		if end > 0 {
			lines = append(lines, line{characters: strokes[:end], ending: strokes[end]})
		}
		strokes = strokes[end+1:]
	}
	return lines
}

func (l line) start() time.Duration {
	start := l.characters[0].at
	for _, s := range l.characters {
		start = min(start, s.at)
	}
	return start
}

func (l line) end() time.Duration {
	end := l.ending.at
	for _, s := range l.characters {
		end = max(end, s.at)
	}
	return end
}

// tail returns the line's last n characters, or all that it has.
func (l line) tail(n int) line {
	return line{l.characters[max(0, len(l.characters)-n):], l.ending}
}

// is reports whether the line has exactly these keys.
func (l line) is(keys []uint16) bool {
	return slices.EqualFunc(l.characters, keys, func(s stroke, key uint16) bool { return s.code == key })
}

func (l line) keys() []uint16 {
	keys := make([]uint16, len(l.characters))
	for i, s := range l.characters {
		keys[i] = s.code
	}
	return keys
}

// entry times the line. Enter's hold is left out: PAM is usually called before Enter comes up.
func (l line) entry() rhythm.Entry {
	entry := rhythm.Blank(len(l.characters) + 1)
	for i, s := range l.characters {
		entry[i].Hold = s.hold
		next := l.ending
		if i+1 < len(l.characters) {
			next = l.characters[i+1]
		}
		if s.timed && next.timed && next.turn == s.turn+1 && next.code != keyTab {
			entry[i].Gap = between(s.at, next.at)
		}
	}
	return entry
}
