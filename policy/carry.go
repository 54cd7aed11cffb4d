package policy

import (
	"math"
	"math/rand/v2"
	"slices"

	"keyrhythm/detector"
	"keyrhythm/rhythm"
)

// Carried statistics are weighed in entries, so that real ones soon outweigh them.
const (
	sharedWeight  = 2   // of a key or pair that the old password has too
	generalWeight = 0.7 // of the owner's timings at large
)

const (
	carryMemory = 0.95 // the weight that an old entry keeps as each newer one is counted
	enter       = '\n'
	logOffset   = 10 // milliseconds, which keep a gap of zero in range
)

// carriedKey is the statistics of one position, on the logarithms of its times.
type carriedKey struct{ hold, gap detector.Sums }

func (c *carriedKey) add(key rhythm.Key) {
	c.hold.Add(math.Log(float64(key.Hold) + logOffset))
	c.gap.Add(math.Log(float64(key.Gap) + logOffset))
}

// CarryOver returns the history with which a new password starts (Calot et al.,
// section 3.2). A key that both passwords have keeps its hold, and a pair its
// gap. Other timings are expected to be like the owner's at large.
func (h *History) CarryOver(oldPassword, newPassword []rune) History {
	from, to := append(slices.Clone(oldPassword), enter), append(slices.Clone(newPassword), enter)
	if h.Positions() != len(from) || !possibleLength(len(to)) {
		return History{}
	}
	old := make([]carriedKey, len(from))
	for _, entry := range h.past().Entries {
		for i, key := range entry {
			old[i].hold.Forget(carryMemory)
			old[i].gap.Forget(carryMemory)
			old[i].add(key)
		}
	}
	carried := make([]carriedKey, len(to))
	for i := range to {
		var shared, general carriedKey
		for j, key := range old {
			general.hold.Merge(key.hold)
			general.gap.Merge(key.gap)
			if from[j] != to[i] {
				continue
			}
			shared.hold.Merge(key.hold)
			if i+1 < len(to) && j+1 < len(from) && from[j+1] == to[i+1] {
				shared.gap.Merge(key.gap)
			}
		}
		carried[i] = carriedKey{blend(shared.hold, general.hold), blend(shared.gap, general.gap)}
	}
	carried[len(to)-1] = carriedKey{} // a login sees neither of Enter's times
	return History{carried: carried}
}

func blend(shared, general detector.Sums) detector.Sums {
	if shared.Count > 0 {
		shared.Forget(sharedWeight / shared.Count)
	}
	if general.Count > 0 {
		general.Forget(generalWeight / general.Count)
	}
	shared.Merge(general)
	return shared
}

// syntheticCount is how many synthetic entries make up for the real ones still missing.
func (h *History) syntheticCount() int {
	if h.carried == nil {
		return 0
	}
	return max(0, EnrollmentSize-len(h.Entries))
}

// synthesize draws the synthetic entries from the carried statistics merged with those of the
// real entries. As entries, they serve every detector alike.
func (h *History) synthesize() []rhythm.Entry {
	if h.syntheticCount() == 0 {
		return nil
	}
	entries := make([]rhythm.Entry, h.syntheticCount())
	for t := range entries {
		entries[t] = make(rhythm.Entry, len(h.carried))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i, key := range h.carried {
		for _, entry := range h.Entries {
			key.add(entry[i])
		}
		holds, gaps := random.Perm(len(entries)), random.Perm(len(entries))
		for t, entry := range entries {
			entry[i] = rhythm.Key{Hold: quantile(key.hold, holds[t], len(entries)), Gap: quantile(key.gap, gaps[t], len(entries))}
		}
	}
	return entries
}

// quantile returns the middle of one of n equally likely slices of a timing's range.
func quantile(sums detector.Sums, slice, n int) rhythm.Millis {
	z := math.Sqrt2 * math.Erfinv(float64(2*slice+1)/float64(n)-1)
	return rhythm.Millis(min(max(math.Exp(sums.Mean()+z*math.Sqrt(sums.Variance()))-logOffset, 0), longestTime))
}
