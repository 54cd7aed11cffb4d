package train

import (
	"slices"

	"keyrhythm/rhythm"
)

// An episode has this many entries of each kind.
const (
	ownerEntries    = 8
	impostorEntries = 10
	scriptEntries   = 3
)

// Texts have this many positions, counting Enter.
const (
	shortestPassword = 7
	shortestPhrase   = 20
	longestPhrase    = 49
)

// These are shares of episodes, or of impostors.
const (
	simulatedShare = 0.16
	phraseShare    = 0.2
	pressesShare   = 0.35
	tamperShare    = 0.05
	mimicShare     = 0.03
)

// crowd is people who type one text.
type crowd interface {
	drift() float64   // how much to add from day to day, from 0 to 1
	average() []times // the median rhythm, as a script would send it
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
	keys := int(min(d.magnitude(shortestPassword, 1.2*shortestPhrase), d.magnitude(shortestPassword+2, shortestPhrase)))
	if d.chance(phraseShare) {
		keys = shortestPhrase + d.IntN(longestPhrase-shortestPhrase+1)
	}
	var people crowd
	if len(corpus) == 0 || d.chance(simulatedShare) {
		people = newSimulatedCrowd(keys, d)
	} else {
		people = newRecordedCrowd(corpus, keys, d)
	}
	var e episode
	pace := e.drawOwner(people, d)
	for range impostorEntries {
		e.impostors = append(e.impostors, drawImpostor(people, d, pace))
	}
	average := people.average()
	for range scriptEntries {
		e.scripts = append(e.scripts, drawScript(average, d))
	}
	e.observe(d)
	return e
}

// drawOwner fills in the history and the owner's later entries, and returns their recent pace.
func (e *episode) drawOwner(people crowd, d dice) times {
	owner, days := people.draw(true), newDrift(people, d)
	size := int(d.magnitude(8, 220))
	if len(people.average()) >= shortestPhrase { // a phrase enrolls in five entries, and is seldom typed
		size = int(d.magnitude(4, 50))
	}
	if d.chance(0.15) {
		size = 1 + d.IntN(8)
	}
	size = min(size, 200, owner.entries()*2/3)
	stride := 1 + d.IntN(min(5, (owner.entries()-20)/size))
	number := d.IntN(owner.entries() - size*stride - 10)
	if d.chance(0.6) { // the text is new to the owner too
		number, stride = 0, max(stride, 1+d.IntN(min(7, (owner.entries()-20)/size)))
	}
	now := make([]times, len(people.average()))
	for range size {
		owner.perform(number, now)
		days.apply(number, now)
		e.history = append(e.history, toEntry(now))
		number += stride
	}
	pace := paceOf(now)

	horizon := min(owner.entries()-number, int(d.magnitude(6, 400)))
	var later [ownerEntries]int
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
