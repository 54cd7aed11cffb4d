package train

import (
	"math"
	"slices"

	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// observe loses what a login loses. Owners and impostors lose alike, so that a
// blank tells the network nothing; policy sets the price of one.
func (e *episode) observe(d dice) {
	pressesOnly, overSSH, noEnterHold := d.chance(pressesShare), d.chance(0.8), d.chance(0.6)
	tick := [...]float64{0, 0, 0, 0, 8, 15.625}[d.IntN(6)] // the keyboard's clock
	mistakes := 0.0                                        // for each key
	if d.chance(0.3) || len(e.history[0]) >= shortestPhrase && d.chance(0.7) {
		mistakes = d.between(0, 0.06)
	}
	see := func(entry rhythm.Entry, byHand bool) {
		lost := makeMistakes(entry, mistakes, byHand, d)
		switch {
		case pressesOnly && overSSH && (byHand || d.chance(0.5)):
			copy(entry, simulate.OverSSH(entry, d.Rand))
		case pressesOnly:
			copy(entry, entry.PressesOnly())
		case tick > 0 && (byHand || d.chance(0.5)):
			roundTo(entry, tick, d)
		}
		if noEnterHold {
			entry[len(entry)-1].Hold = rhythm.Missing()
		}
		for _, time := range lost {
			*time = rhythm.Missing()
		}
	}
	for _, entry := range slices.Concat(e.history, e.owner, e.impostors) {
		see(entry, true)
	}
	for _, entry := range e.scripts {
		see(entry, false)
	}
}

// makeMistakes returns the timings that typos hide. A corrected typo hides the gap before
// the key that is typed again. One that is left in hides the wrong keys and the gaps around them.
func makeMistakes(entry rhythm.Entry, chance float64, byHand bool, d dice) (lost []*rhythm.Millis) {
	for i := 1; i < len(entry) && chance > 0; i++ {
		if !d.chance(chance) {
			continue
		}
		lost = append(lost, &entry[i-1].Gap)
		if d.chance(0.3) {
			for more := true; more && i < len(entry); more, i = d.chance(0.4), i+1 {
				lost = append(lost, &entry[i].Hold, &entry[i].Gap)
			}
		} else if byHand { // people start again with care
			for k := range entry[i:min(i+2, len(entry))] {
				entry[i+k].Gap *= rhythm.Millis(d.around(1.1, 0.2))
			}
		}
	}
	return lost
}

// roundTo moves every press and release to a tick of a clock.
func roundTo(entry rhythm.Entry, tick float64, d dice) {
	pressed := d.between(0, tick)
	until := func(time rhythm.Millis) rhythm.Millis {
		return rhythm.Millis(tick * (math.Floor((pressed+float64(time))/tick) - math.Floor(pressed/tick)))
	}
	for i, key := range entry {
		entry[i] = rhythm.Key{Hold: until(key.Hold), Gap: until(key.Gap)}
		pressed += float64(key.Gap)
	}
}
