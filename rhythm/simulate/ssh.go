package simulate

import (
	"math"
	"math/rand/v2"

	"keyrhythm/rhythm"
)

// OverSSH simulates what a server sees of the entry: presses alone, held back to
// the next tick of ssh's 20 ms clock, and then delayed by 5 ms on average.
func OverSSH(e rhythm.Entry, random *rand.Rand) rhythm.Entry {
	const tick, meanDelay = 20, 5
	arrival := func(pressed float64) float64 { return tick*math.Ceil(pressed/tick) + meanDelay*random.ExpFloat64() }
	seen := rhythm.Blank(len(e))
	pressed := tick * random.Float64()
	arrived := arrival(pressed)
	for i, key := range e {
		if key.Gap.Known() {
			pressed += float64(key.Gap)
			next := max(arrival(pressed), arrived) // a stream keeps its order
			seen[i].Gap, arrived = rhythm.Millis(next-arrived), next
		}
	}
	return seen
}
