package train

import (
	"math"
	"slices"

	"keyrhythm/rhythm"
)

// steady keeps only a share of how each gap varies. A text that is known by heart varies less than one that is being composed.
func steady(entries []rhythm.Entry, share float64) {
	for i := range entries[0] {
		var gaps []rhythm.Millis
		for _, entry := range entries {
			if entry[i].Gap.Known() {
				gaps = append(gaps, entry[i].Gap)
			}
		}
		if len(gaps) < 3 {
			continue
		}
		slices.Sort(gaps)
		middle := (gaps[len(gaps)/2]+gaps[(len(gaps)-1)/2])/2 + 1
		for _, entry := range entries {
			entry[i].Gap = middle * rhythm.Millis(math.Pow(float64(entry[i].Gap/middle), share))
		}
	}
}

// practise makes a history's first entries those of someone who is still learning the text.
func practise(history []rhythm.Entry, d dice) {
	slowness, memory := d.magnitude(0.05, 0.7), d.between(0.4, 0.95)
	for _, entry := range history {
		hesitate(entry, slowness, d)
		slowness *= memory
	}
}

// hesitate lengthens gaps unevenly, by so much on average.
func hesitate(entry rhythm.Entry, slowness float64, d dice) {
	for i := range entry {
		entry[i].Gap *= rhythm.Millis(math.Exp(slowness * d.ExpFloat64()))
	}
}

func scale(entry rhythm.Entry, by times) {
	hold, gap := rhythm.Millis(math.Exp(by.hold)), rhythm.Millis(math.Exp(by.gap))
	for i, key := range entry {
		entry[i] = rhythm.Key{Hold: key.Hold * hold, Gap: key.Gap * gap}
	}
}
