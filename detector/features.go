package detector

import (
	"math"
	"math/bits"

	"keyrhythm/rhythm"
)

// Features is a set of kinds of timing.
type Features uint8

// The kinds of timing, under the names that the literature gives them.
const (
	H  Features = 1 << iota // a key's hold
	DD                      // from its press to the next press
	UD                      // from its release to the next press

	AllFeatures = H | DD | UD
)

// independent drops UD where it is just DD less H. A Mahalanobis distance on
// what is left equals the one that a pseudo-inverse gives on all three.
func (f Features) independent() Features {
	if f == AllFeatures {
		return H | DD
	}
	return f
}

// vector lists an entry's timings in milliseconds, with NaN for a missing one.
func (f Features) vector(entry rhythm.Entry) []float64 {
	x := make([]float64, 0, len(entry)*bits.OnesCount8(uint8(f)))
	for _, key := range entry {
		if f&H != 0 {
			x = append(x, float64(key.Hold))
		}
		if f&DD != 0 {
			x = append(x, float64(key.Gap))
		}
		if f&UD != 0 {
			x = append(x, float64(key.Gap-key.Hold))
		}
	}
	return x
}

func (f Features) vectors(entries []rhythm.Entry) [][]float64 {
	vectors := make([][]float64, len(entries))
	for i, entry := range entries {
		vectors[i] = f.vector(entry)
	}
	return vectors
}

// noEvidence is the score of an entry that shares no timing with the history.
const noEvidence = 1e6

// meanOver averages term over the features for which it is a number. A mean, not
// a sum, lets one threshold serve every length of password.
func meanOver(x []float64, term func(feature int, value float64) float64) float64 {
	var total, count float64
	for feature, value := range x {
		if t := term(feature, value); !math.IsNaN(t) {
			total, count = total+t, count+1
		}
	}
	if count == 0 {
		return noEvidence
	}
	return total / count
}
