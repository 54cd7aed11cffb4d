package simulate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"keyrhythm/rhythm"
)

const tick, meanDelay = 20, 5 // milliseconds

func arrival(sent float64, random *rand.Rand) float64 {
	return tick*math.Ceil(sent/tick) + meanDelay*random.ExpFloat64()
}

// OverSSH simulates what a server sees of the entry: presses alone, held back to
// the next tick of ssh's 20 ms clock, and then delayed by 5 ms on average.
func OverSSH(e rhythm.Entry, random *rand.Rand) rhythm.Entry {
	seen := rhythm.Blank(len(e))
	pressed := tick * random.Float64()
	arrived := arrival(pressed, random)
	for i, key := range e {
		if key.Gap.Known() {
			pressed += float64(key.Gap)
			next := max(arrival(pressed, random), arrived) // a stream keeps its order
			seen[i].Gap, arrived = rhythm.Millis(next-arrived), next
		}
	}
	return seen
}

// ReleasesOverSSH is OverSSH for a terminal that reports releases too. All events keep their order.
func ReleasesOverSSH(e rhythm.Entry, random *rand.Rand) rhythm.Entry {
	const correction = 1000 // how long a missing gap is taken to be
	presses, releases := make([]float64, len(e)+1), make([]float64, len(e))
	presses[0] = tick * random.Float64()
	var events []*float64
	for i, key := range e {
		if presses[i+1] = presses[i] + correction; key.Gap.Known() {
			presses[i+1] = presses[i] + float64(key.Gap)
		}
		if events, releases[i] = append(events, &presses[i]), presses[i]+float64(key.Hold); key.Hold.Known() {
			events = append(events, &releases[i])
		}
	}
	slices.SortStableFunc(events, func(a, b *float64) int { return cmp.Compare(*a, *b) })
	latest := 0.0
	for _, event := range events {
		latest = max(arrival(*event, random), latest)
		*event = latest
	}
	seen := rhythm.Blank(len(e))
	for i, key := range e {
		if seen[i].Hold = rhythm.Millis(releases[i] - presses[i]); key.Gap.Known() {
			seen[i].Gap = rhythm.Millis(presses[i+1] - presses[i])
		}
	}
	return seen
}
