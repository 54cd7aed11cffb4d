package train

import (
	"slices"

	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

// An episode from essays has this many of the owner's entries after the history, and of strangers'.
const (
	laterEntries   = 3
	essayImpostors = 6
)

// chunk is a few keys that a writer typed again and again. Its last key is the first of the next chunk.
type chunk struct {
	keys           []network.Key
	earlier, later []int32 // its places on either side of a cut through the essay
}

// chunkEpisode makes up a text from one writer's common chunks. Each entry is spliced from
// other uses of those chunks, by that writer or by a stranger.
func (c *Corpus) chunkEpisode(length int, d dice) episode {
	var chunks []chunk
	var rank, size int
	for chunks == nil {
		rank, size = d.IntN(len(c.writers)), essayHistory(d)
		chunks = c.writers[rank].chunks(length, size, d)
	}
	owner := c.writers[rank]
	var e episode
	own := make([]rhythm.Entry, size+laterEntries)
	var keys []network.Key
	for _, chunk := range chunks {
		gaps := len(chunk.keys) - 1
		keys = append(keys, chunk.keys[:gaps]...)
		for i, place := range slices.Concat(sample(chunk.earlier, size, d), sample(chunk.later, laterEntries, d)) {
			own[i] = append(own[i], owner.times[place:][:gaps]...)
		}
	}
	e.history, e.owner = own[:size], own[size:]

	pull := oneKeyboard(d)
	for range essayImpostors {
		other := c.strangerTo(rank, d)
		var entry rhythm.Entry
		for _, chunk := range chunks {
			entry = c.appendChunk(entry, other, chunk.keys, d)
		}
		scale(entry, times{hold: pull * (owner.pace.hold - c.writers[other].pace.hold)})
		if d.chance(0.2) {
			hesitate(entry, d.between(0, 0.3), d)
		}
		e.impostors = append(e.impostors, entry)
	}
	if d.chance(0.5) {
		steady(own, d.between(0.5, 1))
	}
	if d.chance(0.3) {
		practise(e.history, d)
	}
	today := anotherDay(d)
	for _, entry := range e.owner {
		scale(entry, today)
	}
	waver(slices.Concat(own, e.impostors), d)
	e.scripts = []rhythm.Entry{c.essayScript(keys, d)}
	for _, entry := range slices.Concat(own, e.impostors) {
		entry[length-1].Gap = rhythm.Missing()
	}
	e.keys = disguise(keys, d)
	newRecorder(length, d).observe(e, d)
	return e
}

// chunks returns enough for so many keys and their gaps, or nil if the essay has too few that come often enough.
func (w *writer) chunks(length, size int, d dice) (chunks []chunk) {
	cut := int32(len(w.keys) * size / (size + laterEntries))
	for tries, starts := 0, w.places; length > 0; tries++ {
		if tries == 12 {
			return nil
		}
		start := int(starts[d.IntN(len(starts))])
		var longest chunk
		for end := start + 2; end <= min(start+length+1, len(w.keys)) && w.keys[end-1] != 0 && w.keys[start] != 0; end++ {
			places := w.find(w.keys[start:end])
			before, _ := slices.BinarySearch(places, cut)
			if before < size || len(places)-before < laterEntries {
				break
			}
			longest = chunk{w.keys[start:end], places[:before], places[before:]}
		}
		if keys := longest.keys; keys != nil && len(w.placesOfKey(keys[len(keys)-1])) > 0 {
			chunks, length = append(chunks, longest), length-len(keys)+1
			tries, starts = -1, w.placesOfKey(keys[len(keys)-1])
		}
	}
	return chunks
}

// find returns the places where a writer typed some keys, with all their times but the last key's.
func (w *writer) find(keys []network.Key) (places []int32) {
	for _, place := range w.placesOf(keys[0], keys[1]) {
		end := int(place) + len(keys)
		if end <= len(w.keys) && slices.Equal(w.keys[place:end], keys) && !slices.ContainsFunc(w.times[place:end-1], isIncomplete) {
			places = append(places, place)
		}
	}
	return places
}

func isIncomplete(key rhythm.Key) bool { return !key.Hold.Known() || !key.Gap.Known() }

// appendChunk has a writer type a chunk, in halves if they never typed it whole. For a pair that they never typed, the next in speed stands in.
func (c *Corpus) appendChunk(entry rhythm.Entry, rank int, keys []network.Key, d dice) rhythm.Entry {
	w := c.writers[rank%len(c.writers)]
	switch places := w.find(keys); {
	case len(places) > 0:
		return append(entry, w.times[places[d.IntN(len(places))]:][:len(keys)-1]...)
	case len(keys) == 2:
		return c.appendChunk(entry, rank+1, keys, d)
	}
	return c.appendChunk(c.appendChunk(entry, rank, keys[:len(keys)/2+1], d), rank, keys[len(keys)/2:], d)
}

// sample returns n of the places, in random order.
func sample(places []int32, n int, d dice) []int32 {
	d.Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
	return places[:n]
}
