package policy

import (
	"slices"

	"keyrhythm/rhythm"
)

// usualTimings counts, for each position, the recent entries that have its timings.
type usualTimings []usualKey

type usualKey struct{ holds, gaps int }

func usualIn(entries []rhythm.Entry, path Path) usualTimings {
	usual := make(usualTimings, len(entries[0]))
	for _, entry := range entries[max(0, len(entries)-2*EnrollmentSize):] {
		for i, key := range entry[:len(entry)-1] { // a login never waits for Enter's release
			if key.Hold.Known() && path == Keyboard {
				usual[i].holds++
			}
			if key.Gap.Known() {
				usual[i].gaps++
			}
		}
	}
	return usual
}

func (u usualTimings) hasHolds() bool {
	return slices.ContainsFunc(u, func(key usualKey) bool { return key.holds > 0 })
}

// missingFrom returns the share of the usual timings that an entry lacks. One that the owner often lacks too counts for less.
func (u usualTimings) missingFrom(entry rhythm.Entry) float64 {
	var missing, total int
	for i, key := range u {
		total += key.holds + key.gaps
		if !entry[i].Hold.Known() {
			missing += key.holds
		}
		if !entry[i].Gap.Known() {
			missing += key.gaps
		}
	}
	if total == 0 {
		return 1
	}
	return float64(missing) / float64(total)
}

// tidy returns a copy of an entry with only the times that its path can have
// seen and that can be stored. An ssh client may send any numbers at all.
func tidy(entry rhythm.Entry, path Path) rhythm.Entry {
	bound := func(time rhythm.Millis) rhythm.Millis {
		if time < 0 {
			return rhythm.Missing()
		}
		return min(time, longestTime)
	}
	tidied := rhythm.Blank(len(entry))
	for i, key := range entry {
		if path == Keyboard {
			tidied[i].Hold = bound(key.Hold)
		}
		if i < len(entry)-1 {
			tidied[i].Gap = bound(key.Gap)
		}
	}
	return tidied
}
