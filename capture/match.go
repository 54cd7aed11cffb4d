package capture

import (
	"slices"
	"time"

	"keyrhythm/rhythm"
)

const (
	freshness = 5 * time.Second
	// Keys typed ahead, in the moment between Enter and the request, do not hide the entry.
	typeAhead = 1500 * time.Millisecond
)

// Pattern describes a password's keys. Where they are not known yet, the whole
// line is taken if it has Length to Length+Slack keys, since a dead key and
// its letter make one character, and otherwise its last Length keys.
type Pattern struct {
	Keys          []uint16
	Length, Slack int
}

// Typed is an entry that was found. Its Keys are as secret as the password.
type Typed struct {
	Keys     []uint16
	Entry    rhythm.Entry
	Before   rhythm.Entry // the same keys on the line before, as when a new password is typed twice
	Keyboard string
}

type match struct {
	Typed
	device uint16
	end    time.Duration
}

// line is some characters, and what ended them, if anything has.
type line struct {
	characters []stroke
	ending     stroke
}

func find(events []event, device uint16, asked time.Duration, patterns []Pattern) (match, bool) {
	for _, literal := range []bool{false, true} {
		strokes := replay(events, device, literal)
		found, ok := findLine(splitLines(strokes), asked, patterns)
		clear(strokes)
		if ok {
			return found, true
		}
	}
	return match{}, false
}

func splitLines(strokes []stroke) []line {
	var lines []line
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

func findLine(lines []line, asked time.Duration, patterns []Pattern) (match, bool) {
	for i, candidate := range slices.Backward(lines) {
		end := candidate.end()
		if age := asked - end; age > freshness || age > typeAhead && i < len(lines)-1 {
			break
		}
		for _, pattern := range patterns {
			tail := candidate.tail(pattern)
			if tail == nil {
				continue
			}
			found := match{Typed: Typed{Entry: candidate.entry(tail)}, device: tail[0].device, end: end}
			found.Keys = make([]uint16, len(tail))
			for k, s := range tail {
				found.Keys[k] = s.code
			}
			if i > 0 {
				if tail := lines[i-1].tail(Pattern{Keys: found.Keys}); tail != nil {
					found.Before = lines[i-1].entry(tail)
				}
			}
			return found, true
		}
	}
	return match{}, false
}

func (l line) end() time.Duration {
	end := l.ending.at
	for _, s := range l.characters {
		end = max(end, s.at)
	}
	return end
}

// tail returns the strokes at the line's end that fit the pattern, or nil.
func (l line) tail(pattern Pattern) []stroke {
	typed := len(l.characters)
	length := len(pattern.Keys)
	if length == 0 {
		length = pattern.Length
		if length < typed && typed <= length+pattern.Slack {
			length = min(typed, rhythm.MaxLength)
		}
	}
	if length == 0 || length > typed {
		return nil
	}
	tail := l.characters[typed-length:]
	for i, code := range pattern.Keys {
		if tail[i].code != code {
			return nil
		}
	}
	return tail
}

// entry times the tail. Enter's hold is left out: PAM is usually called before Enter comes up.
func (l line) entry(tail []stroke) rhythm.Entry {
	entry := rhythm.Blank(len(tail) + 1)
	for i, s := range tail {
		entry[i].Hold = s.hold
		next := l.ending
		if i+1 < len(tail) {
			next = tail[i+1]
		}
		if next.turn == s.turn+1 && next.code != keyTab {
			entry[i].Gap = between(s.at, next.at)
		}
	}
	return entry
}
