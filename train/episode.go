package train

import (
	"math"
	"slices"

	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

const (
	entriesPerSide    = 6 // of the owner's, and of impostors', in an episode
	scriptsPerEpisode = 4 // where only presses are timed

	usualHold = 100
	usualGap  = 250
)

// These are shares of episodes, or of impostors.
const (
	simulatedShare = 0.45
	pressesShare   = 0.35
	tamperShare    = 0.1
	mimicShare     = 0.1
)

// times is a hold and a gap, as logarithms of their ratio to usualHold and usualGap.
type times struct{ hold, gap float64 }

// crowd is people who type one password.
type crowd interface {
	keys() int
	drift() float64 // how much to add from day to day, from 0 to 1
	draw(owner bool) typist
}

// typist is one person's run of entries.
type typist interface {
	entries() int
	perform(number int, into []times)
}

type episode struct {
	history, owner, impostors, scripts []rhythm.Entry
}

func newEpisode(corpus Corpus, d dice) episode {
	var people crowd
	if len(corpus) == 0 || d.chance(simulatedShare) {
		people = newSimulatedCrowd(d)
	} else {
		people = newRecordedCrowd(corpus.pick(d), d)
	}
	var e episode
	pace := e.drawOwner(people, d)
	pressesOnly := d.chance(pressesShare)
	for range entriesPerSide {
		e.impostors = append(e.impostors, drawImpostor(people, d, pace))
	}
	if pressesOnly {
		average := averageOf(people, d)
		for range scriptsPerEpisode {
			e.scripts = append(e.scripts, drawScript(average, d))
		}
	}
	e.observe(d, pressesOnly)
	return e
}

// drawOwner fills in the history and the owner's later entries, and returns their recent pace.
func (e *episode) drawOwner(people crowd, d dice) times {
	owner, days := people.draw(true), newDrift(people, d)
	size := int(d.magnitude(8, 220))
	if d.chance(0.1) {
		size = 1 + d.IntN(8)
	}
	size = min(size, 200, owner.entries()*2/3)
	stride := 1 + d.IntN(min(5, (owner.entries()-20)/size))
	number := 0
	if d.chance(0.6) {
		number = d.IntN(owner.entries() - size*stride - 10)
	}
	now := make([]times, people.keys())
	for range size {
		owner.perform(number, now)
		days.apply(number, now)
		e.history = append(e.history, toEntry(now))
		number += stride
	}
	pace := paceOf(now)

	horizon := min(owner.entries()-number, int(d.magnitude(6, 400)))
	var later [entriesPerSide]int
	for i := range later {
		later[i] = number + d.IntN(horizon)
	}
	slices.Sort(later[:])
	for _, number := range later {
		owner.perform(number, now)
		days.apply(number, now)
		e.owner = append(e.owner, toEntry(now))
	}
	return pace
}

func shift(entry, by []times, scale float64) {
	for i := range entry {
		entry[i] = times{entry[i].hold + scale*by[i].hold, entry[i].gap + scale*by[i].gap}
	}
}

func paceOf(entry []times) times {
	var sum times
	for _, key := range entry[:len(entry)-1] {
		sum = times{sum.hold + key.hold, sum.gap + key.gap}
	}
	return times{sum.hold / float64(len(entry)-1), sum.gap / float64(len(entry)-1)}
}

func toEntry(performed []times) rhythm.Entry {
	entry := make(rhythm.Entry, len(performed))
	for i, key := range performed {
		entry[i] = rhythm.Key{Hold: rhythm.Millis(usualHold * math.Exp(key.hold)), Gap: rhythm.Millis(usualGap * math.Exp(key.gap))}
	}
	entry[len(entry)-1].Gap = rhythm.Missing()
	return entry
}

// observe loses what a login loses. Owners and impostors lose alike, so that a
// blank tells the network nothing; policy sets the price of one.
func (e *episode) observe(d dice, pressesOnly bool) {
	noEnterHold, overSSH := d.chance(0.5), d.chance(0.8)
	corrections := 0.0
	if d.chance(0.3) {
		corrections = d.between(0, 0.6)
	}
	for _, entries := range [][]rhythm.Entry{e.history, e.owner, e.impostors} {
		for i, entry := range entries {
			switch {
			case pressesOnly && overSSH:
				entry = simulate.OverSSH(entry, d.Rand)
			case pressesOnly:
				entry = entry.PressesOnly()
			case noEnterHold:
				entry[len(entry)-1].Hold = rhythm.Missing()
			}
			entries[i] = entry
		}
	}
	for _, entry := range slices.Concat(e.history, e.owner, e.impostors, e.scripts) {
		for d.chance(corrections) {
			key := &entry[d.IntN(len(entry))]
			key.Gap = rhythm.Missing()
			if d.chance(0.3) {
				key.Hold = rhythm.Missing()
			}
		}
	}
}
