package train

import (
	"math"
	"slices"

	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// channel is how timings reach the daemon.
type channel int

const (
	keyboard    channel = iota
	presses             // from the keyboard, as they teach a terminal's history
	sshPresses          // through ssh's clock
	sshReleases         // the same, with releases
)

// recorder loses what a login loses. Owners and impostors lose alike, so that a
// blank tells the network nothing; policy sets the price of one.
type recorder struct {
	now, before channel // the history mixes the two
	beforeShare float64
	tick        float64 // of the keyboard's clock
	mistakes    float64 // for each key
	noEnterHold bool
}

func newRecorder(length int, d dice) recorder {
	r := recorder{tick: [...]float64{0, 0, 0, 0, 8, 15.625}[d.IntN(6)], noEnterHold: d.chance(0.6)}
	switch draw := d.Float64(); {
	case draw < 0.04:
		r.now = presses
	case draw < pressesShare:
		r.now = sshPresses
	case draw < pressesShare+releasesShare:
		r.now = sshReleases
	}
	if r.now != keyboard && d.chance(0.3) { // one history serves every kind of terminal
		r.before, r.beforeShare = channel(d.IntN(4)), min(d.between(0, 1.3), 1)
		if r.now == sshReleases && r.before != keyboard {
			r.beforeShare *= 0.6
		}
	}
	if d.chance(0.3) || length >= shortestPhrase && d.chance(0.7) {
		r.mistakes = d.between(0, 0.06)
	}
	return r
}

func (r recorder) observe(e episode, d dice) {
	for _, entry := range e.history {
		if d.chance(r.beforeShare) {
			r.see(entry, r.before, true, d)
		} else {
			r.see(entry, r.now, true, d)
		}
	}
	for _, entry := range slices.Concat(e.owner, e.impostors) {
		r.see(entry, r.now, true, d)
	}
	for _, entry := range e.scripts {
		r.see(entry, r.now, false, d)
	}
}

// see passes an entry through a channel. A script may choose the very numbers that arrive.
func (r recorder) see(entry rhythm.Entry, through channel, byHand bool, d dice) {
	lost, exact := makeMistakes(entry, r.mistakes, byHand, d), !byHand && d.chance(0.5)
	switch {
	case through == presses, through == sshPresses && exact:
		copy(entry, entry.PressesOnly())
	case through == sshPresses:
		copy(entry, simulate.OverSSH(entry, d.Rand))
	case exact:
	case through == sshReleases:
		copy(entry, simulate.ReleasesOverSSH(entry, d.Rand))
	case r.tick > 0:
		roundTo(entry, r.tick, d)
	}
	if r.noEnterHold {
		entry[len(entry)-1].Hold = rhythm.Missing()
	}
	for _, time := range lost {
		*time = rhythm.Missing()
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
		if key.Gap.Known() {
			pressed += float64(key.Gap)
		}
	}
}
