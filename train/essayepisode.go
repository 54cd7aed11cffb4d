package train

import (
	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

// essayEpisodes draws a batch from the essays, in one of two ways.
func (c *Corpus) essayEpisodes(length int, d dice) (episodes []episode) {
	if d.chance(0.4) {
		return []episode{c.chunkEpisode(length, d), c.chunkEpisode(length, d)}
	}
	for range runsPerBatch {
		episodes = append(episodes, c.runEpisodes(length, d)...)
	}
	return episodes
}

// essayHistory is the size of a history. An essay has too few uses of most pairs for a long one.
func essayHistory(d dice) int { return int(d.magnitude(3, 13)) }

// strangerTo returns the rank of another writer, often one of much the same speed.
func (c *Corpus) strangerTo(rank int, d dice) int {
	count := len(c.writers)
	if d.chance(0.6) {
		if near := rank + int(d.normal(0.1*float64(count))); near != rank && near >= 0 && near < count {
			return near
		}
	}
	return (rank + 1 + d.IntN(count-1)) % count
}

// oneKeyboard is the share of the difference in two writers' holds that is taken away. They had their own machines, but an impostor uses the owner's.
func oneKeyboard(d dice) float64 {
	if d.chance(0.6) {
		return d.between(0.3, 1)
	}
	return 0
}

// anotherDay is the drift that one sitting lacks.
func anotherDay(d dice) times { return times{d.normal(0.05), d.normal(0.06)} }

// waver gives each entry a tempo of its own, which splicing evens out.
func waver(entries []rhythm.Entry, d dice) {
	for _, entry := range entries {
		scale(entry, times{d.normal(0.03), d.normal(0.04)})
	}
}

// essayScript plays the population's rhythm, or that of other people whom its author has studied.
func (c *Corpus) essayScript(keys []network.Key, d dice) rhythm.Entry {
	average, guess := make([]times, len(keys)), d.between(0, 1.5)
	for i := range average {
		average[i] = timesOf(c.people.At(keys, i)).plus(times{d.normal(0.07), d.normal(0.14)}, guess)
	}
	return drawScript(average, d)
}
