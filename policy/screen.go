package policy

import (
	"math"
	"slices"

	"keyrhythm/rhythm"
)

const (
	// pasteGap is a median gap that no hand can keep up.
	pasteGap = 20
	// regularSpread is the mean distance of gaps from their median below which a
	// timer made them. It leaves room for the jitter of an emulated keyboard.
	regularSpread = 2.5
)

// Screen returns Match if the entry could be anybody's fresh typing, and
// otherwise why it cannot. The history may be empty.
func Screen(history *History, entry rhythm.Entry) Reason {
	entry = tidy(entry, Keyboard)
	gaps := make([]float64, 0, len(entry))
	for _, key := range entry {
		if key.Gap.Known() {
			gaps = append(gaps, float64(key.Gap))
		}
	}
	if 2*len(gaps) < len(entry) || len(gaps) == 0 {
		return TooLittle
	}
	if entry[len(entry)-2].Gap.Known() && len(gaps) > 1 {
		gaps = gaps[:len(gaps)-1] // a person may press Enter after a machine has typed
	}
	slices.Sort(gaps)
	median, spread := gaps[len(gaps)/2], 0.0
	for _, gap := range gaps {
		spread += math.Abs(gap-median) / float64(len(gaps))
	}
	switch {
	case median < pasteGap:
		return Paste
	case spread < regularSpread && len(gaps) > 2:
		return Regular
	case history != nil && slices.ContainsFunc(history.Entries, func(stored rhythm.Entry) bool { return replays(entry, stored) }):
		return Replay
	}
	return Match
}

// replays reports whether two entries are closer than a hand repeats itself. A
// few timings can agree by luck, so the fewer there are, the closer they must be.
func replays(entry, stored rhythm.Entry) bool {
	const loosest = 2 // milliseconds, on average
	if len(entry) != len(stored) {
		return false
	}
	var distance, timings float64
	for i, key := range entry {
		for _, offset := range [...]rhythm.Millis{key.Hold - stored[i].Hold, key.Gap - stored[i].Gap} {
			if offset.Known() {
				distance, timings = distance+math.Abs(float64(offset)), timings+1
			}
		}
		if distance > float64(2*loosest*len(entry)) {
			return false
		}
	}
	return timings > 3 && distance/timings < min(5.5*math.Exp(-15/timings), loosest)
}
