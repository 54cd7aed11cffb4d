package train

import (
	"math"
	"slices"

	"keyrhythm/rhythm"
)

// In milliseconds.
const (
	usualHold = 100
	usualGap  = 250
)

// times is a hold and a gap, as logarithms of their ratio to usualHold and usualGap.
type times struct{ hold, gap float64 }

func (t times) plus(other times, scale float64) times {
	return times{t.hold + scale*other.hold, t.gap + scale*other.gap}
}

func shift(entry, by []times, scale float64) {
	for i := range entry {
		entry[i] = entry[i].plus(by[i], scale)
	}
}

func meanOf(all []times) times {
	var mean times
	for _, t := range all {
		mean = mean.plus(t, 1/float64(len(all)))
	}
	return mean
}

// paceOf leaves out the last key, which has no gap.
func paceOf(entry []times) times { return meanOf(entry[:len(entry)-1]) }

// medianOf returns each timing's median.
func medianOf(entries [][]times) []times {
	median := make([]times, len(entries[0]))
	holds, gaps := make([]float64, len(entries)), make([]float64, len(entries))
	for i := range median {
		for t, entry := range entries {
			holds[t], gaps[t] = entry[i].hold, entry[i].gap
		}
		slices.Sort(holds)
		slices.Sort(gaps)
		median[i] = times{holds[len(holds)/2], gaps[len(gaps)/2]}
	}
	return median
}

// timesOf adds a little to each time, since a gap may be zero.
func timesOf(key rhythm.Key) times {
	return times{math.Log(float64(key.Hold+4) / usualHold), math.Log(float64(key.Gap+5) / usualGap)}
}

func toEntry(performed []times) rhythm.Entry {
	entry := make(rhythm.Entry, len(performed))
	for i, key := range performed {
		entry[i] = rhythm.Key{Hold: rhythm.Millis(usualHold * math.Exp(key.hold)), Gap: rhythm.Millis(usualGap * math.Exp(key.gap))}
	}
	entry[len(entry)-1].Gap = rhythm.Missing()
	return entry
}
