package capture

import (
	"slices"
	"time"

	"keyrhythm/rhythm"
)

// shortestPhrase tells a phrase from a login name. A shorter text is too easily mistaken to be allowed typos.
const shortestPhrase = 22

// Text is the phrase or the login name.
type Text struct {
	Characters []rune
	Keys       [][]uint16 // for each layout seen so far, one key a character
}

// textMatch places a text in a line. Its zero value is no match.
type textMatch struct {
	line
	sources []int // each character's index in the line, or rhythm.Unmatched
}

func (m textMatch) matched() (count int) {
	for _, source := range m.sources {
		if source != rhythm.Unmatched {
			count++
		}
	}
	return count
}

// or returns the match with more characters, and m if they tie.
func (m textMatch) or(other textMatch) textMatch {
	if other.matched() > m.matched() {
		return other
	}
	return m
}

// characterKeys returns each character's key, or 0.
func (m textMatch) characterKeys() []uint16 {
	keys := make([]uint16, len(m.sources))
	for i, source := range m.sources {
		if source != rhythm.Unmatched {
			keys[i] = m.characters[source].code
		}
	}
	return keys
}

func (m textMatch) typed() Typed {
	entry := m.entry()
	defer clear(entry)
	return Typed{Keys: m.characterKeys(), Entry: entry.Select(m.sources)}
}

// findAnswer finds the line that gave a prompt its answer, and places the text in it.
func (s search) findAnswer(answer []rune, text Text) textMatch {
	inAnswer, ok := rhythm.Match(answer, text.Characters)
	if !ok {
		return textMatch{}
	}
	var byKeys, partial textMatch
	for candidate := range s.freshLines {
		inLine, whole := fit(candidate.characters, answer)
		if inLine != nil {
			match := textMatch{candidate, slices.Clone(inAnswer)}
			for i, source := range inAnswer {
				if source != rhythm.Unmatched {
					match.sources[i] = inLine[source]
				}
			}
			if whole {
				return match
			}
			partial = partial.or(match)
		}
		byKeys = byKeys.or(matchKnownKeys(candidate, text))
	}
	if byKeys.sources != nil {
		return byKeys
	}
	return partial
}

// findPhrase finds the last phrase that was entered or cleared shortly before a time.
func (s search) findPhrase(text Text, before time.Duration) textMatch {
	// With no answer to go by, a new layout shows only in a line without typos.
	for _, match := range []func(line, Text) textMatch{matchKnownKeys, matchExactly} {
		var best textMatch
		for _, t := range s.transcripts {
			for _, candidates := range [][]line{t.lines, t.drafts} {
				for _, candidate := range candidates {
					if end := candidate.end(); end > before || before-end > longestLead {
						continue
					}
					switch found := match(candidate, text); {
					case found.sources == nil:
					case best.sources == nil || found.start() > best.end():
						best = found
					case found.end() >= best.start(): // the same typing, at another stage or in another reading
						best = best.or(found)
					}
				}
			}
		}
		if best.sources != nil {
			return best
		}
	}
	return textMatch{}
}

// findName finds a text that is the whole line before the password.
func findName(text Text, password passwordMatch) textMatch {
	if len(password.earlier) == 0 {
		return textMatch{}
	}
	candidate := password.earlier[len(password.earlier)-1]
	if password.start()-candidate.end() > longestLead {
		return textMatch{}
	}
	match := matchExactly(candidate, text)
	if match.sources == nil {
		return textMatch{}
	}
	keys := match.characterKeys()
	defer clear(keys)
	if slices.ContainsFunc(text.Keys, func(known []uint16) bool { return slices.Equal(known, keys) }) {
		return match
	}
	// Many lines fit a short name, so new keys are believed only at first, or if the password's are new too.
	if len(text.Keys) > 0 && password.knewKeys {
		return textMatch{}
	}
	// An earlier try at the password must not be learned as the name's keys.
	passwordKeys := password.keys()
	defer clear(passwordKeys)
	if matchKnownKeys(candidate, Text{Keys: [][]uint16{passwordKeys}}).sources != nil {
		return textMatch{}
	}
	return match
}

// matchExactly places a text in a line that holds nothing else, in any layout.
func matchExactly(l line, text Text) textMatch {
	if sources, whole := fit(l.characters, text.Characters); whole {
		return textMatch{l, sources}
	}
	return textMatch{}
}

// matchKnownKeys places a text in a line, or at its end, in a known layout and with a few typos.
func matchKnownKeys(l line, text Text) (best textMatch) {
	typed := asRunes(l.keys())
	defer clear(typed)
	for _, keys := range text.Keys {
		want := asRunes(slices.Clone(keys))
		sources, ok := rhythm.Match(typed, want)
		match := textMatch{l, sources}
		if extra := len(typed) - len(want); !ok && extra > 0 {
			match.line = l.tail(len(want))
			match.sources, _ = rhythm.Match(typed[extra:], want)
		}
		clear(want)
		best = best.or(match)
	}
	return best
}

// asRunes turns keys into characters for rhythm.Match, and wipes them. A key's code serves as
// its character, since no two differ only in case, but the space bar has to be the space.
func asRunes(keys []uint16) []rune {
	defer clear(keys)
	runes := make([]rune, len(keys))
	for i, key := range keys {
		switch key {
		case keySpace:
			key = ' '
		case ' ':
			key = keySpace
		}
		runes[i] = rune(key)
	}
	return runes
}
