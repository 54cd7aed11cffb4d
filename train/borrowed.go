package train

import (
	"math"
	"slices"

	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

// spell gives the text keys, and moves its median rhythm towards the population's on those.
func (c *recordedCrowd) spell(overall times, coupling float64) {
	d, people := c.dice, &c.corpus.people
	c.keys, c.borrowed = c.corpus.anyText(len(c.text), d), d.between(0.4, 1)
	typical, kept := timesOf(rhythm.Key{Hold: people.Holds[0], Gap: people.Gaps[0]}), d.between(0.1, 0.9)
	overall.gap -= (1 - kept) * d.between(0, 0.4)
	for i, old := range c.text {
		c.text[i] = overall.plus(old.plus(overall, -1), kept).plus(timesOf(people.At(c.keys, i)).plus(typical, -1), 1.15-0.5*kept)
		c.scales[i].gap *= math.Exp(0.5 * coupling * (c.text[i].gap - old.gap))
	}
}

// habitsOf returns how a writer differs from the population on a text, apart from their pace. One of
// a few tries is no exact measure, but people also settle into a text in ways that their other typing does not show.
func (c *Corpus) habitsOf(w *writer, keys []network.Key, d dice) []times {
	habits := make([]times, len(keys))
	for i, key := range keys {
		middle := func(places []int32, tries int, otherwise times) times {
			if len(places) < 2 {
				return otherwise
			}
			var holds, gaps [7]rhythm.Millis
			tries, first := min(tries, len(places)), d.IntN(len(places))
			for t := range tries {
				typed := w.times[places[(first+t*len(places)/tries)%len(places)]]
				holds[t], gaps[t] = typed.Hold, typed.Gap
			}
			slices.Sort(holds[:tries])
			slices.Sort(gaps[:tries])
			typed := rhythm.Key{Hold: (holds[tries/2] + holds[(tries-1)/2]) / 2, Gap: gaps[(tries-1)/2]}
			return timesOf(typed).plus(timesOf(c.people.At(keys, i)), -1).plus(w.pace, -1)
		}
		habits[i] = times{middle(w.placesOfKey(key), 7, times{hold: d.normal(0.13)}).hold + d.normal(0.06), d.normal(0.25)}
		if i+1 < len(keys) {
			habits[i] = middle(w.placesOf(key, keys[i+1]), 5, habits[i])
		}
	}
	return habits
}
