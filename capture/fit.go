package capture

import (
	"slices"
	"strings"
	"unicode"

	"keyrhythm/rhythm"
)

// maxFitSteps bounds the search for dead keys. A real line takes a few hundred steps at most.
const maxFitSteps = 4000

// fit lines strokes up with the characters that they typed, in an unknown
// layout, by where both repeat. It returns the index of each character's last
// stroke, or nil if they cannot be the same text. They are lined up at their
// ends, and whole reports that their starts then met too. A character is
// Unmatched if dead keys leave its place in doubt.
func fit(strokes []stroke, characters []rune) (sources []int, whole bool) {
	if len(strokes) < len(characters)*3/4 || len(characters) == 0 {
		return nil, false
	}
	f := fitter{strokes: strokes, characters: characters, trial: make([]int, len(characters))}
	defer clear(f.trial)
	f.place(len(characters)-1, len(strokes)-1)
	if f.steps > maxFitSteps {
		return nil, false
	}
	return f.best, f.best != nil && f.leftOver == 0
}

type fitter struct {
	strokes     []stroke
	characters  []rune
	trial, best []int
	leftOver    int // strokes or characters that best leaves unpaired
	steps       int
}

// place gives a stroke to a character, and goes on towards the start of both.
func (f *fitter) place(character, stroke int) {
	if f.steps++; f.steps > maxFitSteps {
		return
	}
	if character < 0 || stroke < 0 {
		f.finish(character+1, stroke+1)
		return
	}
	if !f.agrees(character, f.strokes[stroke].code) {
		return
	}
	f.trial[character] = stroke
	// A character that occurs again takes as many strokes as it does there.
	one, two := true, stroke > 0 && mayFollowDeadKey(f.characters[character])
	if offset := slices.Index(f.characters[character+1:], f.characters[character]); two && offset >= 0 {
		again := character + 1 + offset
		one = f.trial[again]-f.trial[again-1] == 1
		two = !one
	}
	if one {
		f.place(character-1, stroke-1)
	}
	if two {
		f.place(character-1, stroke-2)
	}
}

// agrees checks a character's key against what holds in every layout, and against the characters after it.
func (f *fitter) agrees(index int, key uint16) bool {
	character := f.characters[index]
	if character == ' ' && key != keySpace || key == keySpace && (unicode.IsLetter(character) || unicode.IsDigit(character)) {
		return false
	}
	letter := basicLetter(character)
	for later := index + 1; later < len(f.characters); later++ {
		other := f.characters[later]
		if f.strokes[f.trial[later]].code != key {
			if other == character {
				return false
			}
		} else if otherLetter := basicLetter(other); letter != 0 && otherLetter != 0 && otherLetter != letter {
			return false
		}
	}
	return true
}

// finish weighs a trial that ran out with some characters or strokes unpaired.
func (f *fitter) finish(characters, strokes int) {
	for i := range characters {
		f.trial[i] = rhythm.Unmatched
	}
	switch leftOver := characters + strokes; {
	case f.best == nil || leftOver < f.leftOver:
		f.best, f.leftOver = append(f.best[:0], f.trial...), leftOver
	case leftOver == f.leftOver:
		for i, source := range f.trial {
			if f.best[i] != source {
				f.best[i] = rhythm.Unmatched
			}
		}
	}
}

// basicLetter returns a to z for those letters in either case, which never share a key, and otherwise 0.
func basicLetter(character rune) rune {
	if lower := character | 0x20; 'a' <= lower && lower <= 'z' {
		return lower
	}
	return 0
}

// mayFollowDeadKey reports the characters that some layout types with two keys.
func mayFollowDeadKey(character rune) bool {
	if character <= unicode.MaxASCII {
		return strings.ContainsRune("^`~'\"", character)
	}
	return !unicode.IsLetter(character) || unicode.Is(unicode.Latin, character) ||
		strings.ContainsRune("άέήίόύώϊϋΐΰ", unicode.ToLower(character))
}
