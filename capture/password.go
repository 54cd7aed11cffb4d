package capture

import (
	"slices"

	"keyrhythm/rhythm"
)

// A one-time code may follow the password on its line, after at most one other key.
const shortestCode, longestCode = 6, 8

// Pattern describes a password's keys. Where they are not known yet, the whole
// line is taken if it has Length to Length+Slack keys, since a dead key and
// its letter make one character, and otherwise its last Length keys.
type Pattern struct {
	Keys []uint16

	Length, Slack int
	Characters    []rune // if set, the keys must repeat where these do
	WholeLine     bool   // never take the end of a longer line
}

type passwordMatch struct {
	line            // whose ending is untimed if a code came between
	earlier  []line // in the same reading
	knewKeys bool
}

// findPassword tries the surest kind of match in every reading before it tries the next kind.
func (s search) findPassword(patterns []Pattern) (passwordMatch, bool) {
	for _, match := range []func(Pattern, line) (line, bool){Pattern.matchKeys, Pattern.matchLine, Pattern.matchTail} {
		for candidate, earlier := range s.freshLines {
			for _, pattern := range patterns {
				if found, ok := match(pattern, candidate); ok {
					return passwordMatch{found, earlier, len(pattern.Keys) > 0}, true
				}
			}
		}
	}
	return passwordMatch{}, false
}

func (s search) findEarlierPassword(patterns []Pattern) (passwordMatch, bool) {
	for _, t := range s.transcripts {
		for _, candidate := range t.lines {
			if end := candidate.end(); !s.startedBefore(end) || !s.isFresh(end) {
				continue
			}
			for _, pattern := range patterns {
				if found, ok := pattern.matchKeys(candidate); ok {
					return passwordMatch{line: found, knewKeys: true}, true
				}
			}
		}
	}
	return passwordMatch{}, false
}

func (m passwordMatch) typed() Typed {
	typed := Typed{Keys: m.keys(), Entry: m.entry()}
	if len(m.earlier) > 0 {
		if before := m.earlier[len(m.earlier)-1].tail(len(typed.Keys)); before.is(typed.Keys) {
			typed.Before = before.entry()
		}
	}
	return typed
}

// matchKeys finds known keys at the end of a line, or before a one-time code.
func (p Pattern) matchKeys(l line) (line, bool) {
	if len(p.Keys) == 0 {
		return line{}, false
	}
	if tail := l.tail(len(p.Keys)); tail.is(p.Keys) {
		return tail, true
	}
	for extra := shortestCode; extra <= min(longestCode+1, len(l.characters)); extra++ {
		split := len(l.characters) - extra
		// The ending is kept for its time alone, so that the code is wiped too.
		password := line{l.characters[:split], stroke{at: l.end()}}.tail(len(p.Keys))
		if password.is(p.Keys) && isCode(l.characters[split:]) {
			return password, true
		}
	}
	return line{}, false
}

func isCode(strokes []stroke) bool {
	if !isDigit(strokes[0].code) {
		strokes = strokes[1:]
	}
	return shortestCode <= len(strokes) && len(strokes) <= longestCode &&
		!slices.ContainsFunc(strokes, func(s stroke) bool { return !isDigit(s.code) })
}

// matchLine takes a whole line for unknown keys.
func (p Pattern) matchLine(l line) (line, bool) {
	typed := len(l.characters)
	if len(p.Keys) > 0 || typed < p.Length || typed > max(p.Length, min(p.Length+p.Slack, rhythm.MaxLength)) {
		return line{}, false
	}
	if len(p.Characters) == 0 {
		return l, true
	}
	sources, whole := fit(l.characters, p.Characters)
	clear(sources)
	return l, whole
}

// matchTail takes the end of a line for unknown keys.
func (p Pattern) matchTail(l line) (line, bool) {
	if p.WholeLine || p.Length == 0 {
		return line{}, false
	}
	return p.matchLine(l.tail(p.Length))
}
