package train

import (
	"slices"

	"keyrhythm/detector/network"
	"keyrhythm/policy"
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
	essayShare     = 0.35
	spelledShare   = 0.4  // of those from recorded people
	simulatedShare = 0.12 // of those that are not from essays
	releasesShare  = 0.14
	phraseShare    = 0.2
	pressesShare   = 0.32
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
	keys                               []network.Key
	history, owner, impostors, scripts []rhythm.Entry
}

// episodes draws enough for one batch.
func (c *Corpus) episodes(d dice) []episode {
	length := int(min(d.magnitude(shortestPassword, 1.2*shortestPhrase), d.magnitude(shortestPassword+2, shortestPhrase)))
	if d.chance(phraseShare) {
		length = shortestPhrase + d.IntN(longestPhrase-shortestPhrase+1)
	}
	keys := make([]network.Key, length)
	switch {
	case len(c.writers) > 0 && d.chance(essayShare):
		return c.essayEpisodes(length, d)
	case len(c.recordings) == 0 || d.chance(simulatedShare):
		if len(c.writers) > 0 && d.chance(0.3) { // which then say nothing, as in a random password
			keys = disguise(c.anyText(length, d), d)
		}
		return []episode{newEpisode(newSimulatedCrowd(length, d), keys, d)}
	}
	people := newRecordedCrowd(c, length, d)
	if people.keys != nil {
		keys = disguise(people.keys, d)
	}
	return []episode{newEpisode(people, keys, d)}
}

func (c *Corpus) anyText(length int, d dice) []network.Key {
	w := c.writers[d.IntN(len(c.writers))]
	return w.keys[d.IntN(len(w.keys)-length):][:length]
}

// disguise returns the keys as a login might know them: all, some or none, or as those of another layout.
func disguise(keys []network.Key, d dice) []network.Key {
	seen, hidden, moved := slices.Clone(keys), 0.0, 0.0
	switch draw := d.Float64(); {
	case draw < 0.15:
		hidden = 1
	case draw < 0.35:
		hidden = d.between(0, 0.5)
	case draw < 0.45:
		moved = d.between(0.1, 1)
	}
	var layout [network.Keys]network.Key
	for key, other := range d.Perm(network.Keys) {
		if layout[key] = network.Key(key); d.chance(moved) {
			layout[key] = network.Key(other)
		}
	}
	for i, key := range keys {
		if seen[i] = layout[key]; d.chance(hidden) || i == len(keys)-1 && d.chance(0.6) { // Enter
			seen[i] = 0
		}
	}
	return seen
}

func newEpisode(people crowd, keys []network.Key, d dice) episode {
	e := episode{keys: keys}
	pace := e.drawOwner(people, d)
	for range impostorEntries {
		e.impostors = append(e.impostors, drawImpostor(people, d, pace))
	}
	average := people.average()
	for range scriptEntries {
		e.scripts = append(e.scripts, drawScript(average, d))
	}
	newRecorder(len(keys), d).observe(e, d)
	return e
}

// drawOwner fills in the history and the owner's later entries, and returns their recent pace.
func (e *episode) drawOwner(people crowd, d dice) times {
	owner, days := people.draw(true), newDrift(people, d)
	size := int(d.magnitude(6, 220))
	if len(people.average()) >= shortestPhrase { // a phrase enrolls in five entries, and is seldom typed
		size = int(d.magnitude(4, 50))
	}
	if d.chance(0.15) {
		size = 1 + d.IntN(10)
	}
	size = min(size, 200, owner.entries()*2/3)
	stride := 1 + d.IntN(min(5, (owner.entries()-20)/size))
	number, enrolled := d.IntN(owner.entries()-size*stride-10), 0
	if d.chance(0.6) { // the text is new to the owner too
		number, stride = 0, max(stride, 1+d.IntN(min(7, (owner.entries()-20)/size)))
	}
	if d.chance(0.6) { // in one sitting
		enrolled = policy.EnrollmentSize
	}
	first, now := number, make([]times, len(people.average()))
	for n := range size {
		owner.perform(number, now)
		days.apply(number, now)
		e.history = append(e.history, toEntry(now))
		if number++; n >= enrolled {
			number += stride - 1
		}
	}
	pace := paceOf(now)

	// A history that learns is never far behind, but a benchmark's stands still.
	horizon := int(d.magnitude(6, 400))
	if d.chance(0.5) {
		horizon = int(d.magnitude(4, float64(8+number-first)))
	}
	horizon = min(owner.entries()-number, horizon)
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
