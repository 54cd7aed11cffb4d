package evaluate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"keyrhythm/internal/hint"
	"keyrhythm/rhythm"
)

// Choice is how an impostor picks the timings to hide.
type Choice string

// The choices.
const (
	Random  Choice = "random"
	Slowest Choice = "slowest" // their longest gaps, where they hesitated
	Worst   Choice = "worst"   // those furthest from the owner's, as if they could read the profile
)

// Blanking hides some of each impostor's timings, as corrections would. The zero value hides none.
type Blanking struct {
	Choice Choice
	Count  int
}

// ParseBlanking reads a value such as "slowest:2".
func ParseBlanking(text string) (Blanking, error) {
	kind, count, ok := kindAndCount(text)
	if text != "" && (!ok || !slices.Contains([]Choice{Random, Slowest, Worst}, Choice(kind))) {
		return Blanking{}, hint.New(fmt.Sprintf("cannot read the blanking %q", text), "give random:N, slowest:N or worst:N")
	}
	return Blanking{Choice(kind), count}, nil
}

// against returns the function that blanks entries meant for one history.
func (b Blanking) against(history []rhythm.Entry, random *rand.Rand) func(rhythm.Entry) rhythm.Entry {
	if b.Count == 0 || len(history) == 0 {
		return func(entry rhythm.Entry) rhythm.Entry { return entry }
	}
	usual := median(history)
	type timing struct {
		time   *rhythm.Millis
		appeal float64
	}
	return func(entry rhythm.Entry) rhythm.Entry {
		entry = slices.Clone(entry)
		var timings []timing
		consider := func(time *rhythm.Millis, owners rhythm.Millis, isGap bool) {
			switch {
			case !time.Known():
			case b.Choice == Random:
				timings = append(timings, timing{time, random.Float64()})
			case b.Choice == Worst:
				timings = append(timings, timing{time, math.Abs(math.Log(float64((*time + 1) / (owners + 1))))})
			case isGap:
				timings = append(timings, timing{time, float64(*time)})
			}
		}
		for k := range len(entry) - 1 {
			consider(&entry[k].Hold, usual[k].Hold, false)
			consider(&entry[k].Gap, usual[k].Gap, true)
		}
		slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(b.appeal, a.appeal) })
		for _, t := range timings[:min(b.Count, len(timings))] {
			*t.time = rhythm.Missing()
		}
		return entry
	}
}
