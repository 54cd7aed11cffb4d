package evaluate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"keyrhythm/internal/hint"
	"keyrhythm/policy"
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

// against returns the function that blanks moments meant for one profile.
func (b Blanking) against(profile *policy.Profile, random *rand.Rand) func([]moment) []moment {
	if b.Count == 0 {
		return func(moments []moment) []moment { return moments }
	}
	var usual [len(texts)]rhythm.Entry
	for text, variants := range profile {
		if len(variants) > 0 && len(variants[0].History.Entries) > 0 {
			usual[text] = Median(variants[0].History.Entries)
		}
	}
	return func(moments []moment) []moment {
		return mapEntries(moments, func(text policy.Text, entry rhythm.Entry) rhythm.Entry { return b.Apply(entry, usual[text], random) })
	}
}

// Apply returns a copy of an entry with timings hidden. usual is the owner's median.
func (b Blanking) Apply(entry, usual rhythm.Entry, random *rand.Rand) rhythm.Entry {
	type timing struct {
		time   *rhythm.Millis
		appeal float64
	}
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
	for k := range len(usual) - 1 {
		consider(&entry[k].Hold, usual[k].Hold, false)
		consider(&entry[k].Gap, usual[k].Gap, true)
	}
	slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(b.appeal, a.appeal) })
	for _, t := range timings[:min(b.Count, len(timings))] {
		*t.time = rhythm.Missing()
	}
	return entry
}
