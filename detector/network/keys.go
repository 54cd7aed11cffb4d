package network

import (
	"strings"

	"keyrhythm/rhythm"
)

// Key is a character that the network can tell from the others. The zero value is any other, or one that is not known.
type Key uint8

// Alphabet holds the characters of the keys from 1 on.
const Alphabet = "abcdefghijklmnopqrstuvwxyz .,"

// Keys is the number of values of Key.
const Keys = len(Alphabet) + 1

// KeyOf returns a character's key.
func KeyOf(character rune) Key { return Key(strings.IndexRune(Alphabet, character) + 1) }

// Population is how people at large type each key, and each pair by Pair.
type Population struct {
	Holds     [Keys]rhythm.Millis // medians
	Gaps      [Keys * Keys]rhythm.Millis
	Frequency [Keys * Keys]float32 // a logarithm, scaled from 0 to 1
}

// Pair numbers two neighbouring keys.
func Pair(first, second Key) int { return int(first)*Keys + int(second) }

// At returns the population's times at a position of a text.
func (p *Population) At(keys []Key, position int) rhythm.Key {
	pair := 0
	if position+1 < len(keys) {
		pair = Pair(keys[position], keys[position+1])
	}
	return rhythm.Key{Hold: p.Holds[keys[position]], Gap: p.Gaps[pair]}
}

// keyInputs is how many inputs describeKeys gives a row.
const keyInputs = 3*len(habit{}) + 5

// habit says how the entry and the history both differ from the population in one timing, apart from their tempos.
// Agreeing with the owner counts for more where she is unusual.
type habit [4]float32

// findHabits fills in the habits of a measured entry, for holds and gaps.
func (s *Summary) findHabits(keys []Key, people *Population) {
	for c := range tempos {
		var entryMean, pastMean, count float32
		for position := range s.positions {
			i, median := position*channels+c, people.At(keys, position)
			usual := holdScale(float32(median.Hold))
			if c == pressToPress {
				usual = gapScale(float32(median.Gap))
			}
			h := &s.habits[position][c]
			if *h = (habit{}); s.views[i][viewKnown] != 0 {
				*h = habit{usual, s.values[i] - usual, s.series[i].centre - usual}
				entryMean, pastMean, count = entryMean+h[1], pastMean+h[2], count+1
			}
		}
		for position := range s.positions {
			if h := &s.habits[position][c]; s.views[position*channels+c][viewKnown] != 0 {
				gain := [tempos]float32{hold: 6, pressToPress: 3}[c]
				entry, past := squash(gain*(h[1]-entryMean/count)), squash(gain*(h[2]-pastMean/count))
				*h = habit{gain * h[0], entry, past, entry * past}
			}
		}
	}
}

// describeKeys appends the inputs of a pair that depend on which keys it is.
func (s *Summary) describeKeys(row []float32, pair int, keys []Key, people *Population) []float32 {
	for _, h := range [...]*habit{&s.habits[pair][hold], &s.habits[pair][pressToPress], &s.habits[pair+1][hold]} {
		row = append(row, h[:]...)
	}
	// A key that comes again says more of how the owner holds it, and an odd hold of it is likely to recur.
	at := pair*channels + hold
	var offset, otherOffset, count float32
	for position, key := range keys {
		if i := position*channels + hold; key == keys[pair] && key != 0 && i != at && s.views[i][viewKnown]*s.views[at][viewKnown] != 0 {
			offset, otherOffset, count = offset+s.values[at]-s.series[i].centre, otherOffset+s.views[i][viewOffset], count+1
		}
	}
	others := max(count, 1)
	return append(row, squash(offset/others*s.series[at].perScale), otherOffset/others, count/(count+1),
		people.Frequency[Pair(keys[pair], keys[pair+1])], 2/(s.series[at+pressToPress].count+1))
}
