package train

import (
	"math"
	"slices"

	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

const (
	runsPerBatch = 6
	// apart is how many keys on either side of a run stay out of its history.
	apart = 60
)

// runEpisodes takes a run of keys as it stands in an essay, with its rare pairs and its corrections. Nobody typed it twice, so
// a history is spliced from a writer's other uses of each pair. The run is set against its own writer's history, and against a stranger's.
func (c *Corpus) runEpisodes(length int, d dice) []episode {
	rank := d.IntN(len(c.writers))
	owner, stranger := c.writers[rank], c.writers[c.strangerTo(rank, d)]
	start, size := owner.pickRun(length, d), essayHistory(d)
	keys := owner.keys[start:][:length]

	own, other := newSplice(owner, keys, start, size), newSplice(stranger, keys, -length-apart, size)
	for i := range keys {
		// Writers repeat their own words, so the number of blanks would give the answer away.
		ownPlaces, otherPlaces := own.candidates(i), other.candidates(i)
		rows := d.Perm(size)[:min(size, len(ownPlaces), len(otherPlaces))]
		own.fill(i, rows, ownPlaces, d)
		other.fill(i, rows, otherPlaces, d)
	}
	entry := slices.Clone(owner.times[start:][:length])
	entry[length-1].Gap = rhythm.Missing()

	pull := times{hold: oneKeyboard(d) * (owner.pace.hold - stranger.pace.hold)}
	for _, past := range other.history {
		scale(past, pull)
	}
	waver(slices.Concat(own.history, other.history), d)
	scale(entry, anotherDay(d))
	script := c.essayScript(keys, d)
	for i, key := range entry {
		script[i] = rhythm.Key{Hold: script[i].Hold + 0*key.Hold, Gap: script[i].Gap + 0*key.Gap} // with the same blanks
	}

	seen, recorder := disguise(keys, d), newRecorder(length, d)
	recorder.mistakes = 0 // a run has its own
	both := []episode{
		{keys: seen, history: own.history, owner: []rhythm.Entry{entry}, scripts: []rhythm.Entry{script}},
		{keys: seen, history: other.history, impostors: []rhythm.Entry{slices.Clone(entry)}},
	}
	for _, e := range both {
		recorder.observe(e, d)
	}
	return both
}

// pickRun returns the start of a run with few blanks.
func (w *writer) pickRun(length int, d dice) (start int) {
	fewest := math.MaxInt
	for range 4 {
		at, blanks := d.IntN(len(w.keys)-length), 0
		for i := at; i < at+length-1; i++ {
			if !w.times[i].Gap.Known() || len(w.placesOf(w.keys[i], w.keys[i+1])) < 4 {
				blanks++
			}
		}
		if blanks < fewest {
			start, fewest = at, blanks
		}
	}
	return start
}

// splice is a history that is being put together from one writer's keys.
type splice struct {
	*writer
	text    []network.Key
	avoid   int // the start of the run
	history []rhythm.Entry
	latest  []int32 // for each entry, the place that its last position came from
}

// nowhere is no place, and nor is the one after it.
const nowhere int32 = -2

func newSplice(w *writer, text []network.Key, avoid, size int) *splice {
	s := &splice{writer: w, text: text, avoid: avoid, latest: slices.Repeat([]int32{nowhere}, size)}
	for range size {
		s.history = append(s.history, rhythm.Blank(len(text)))
	}
	return s
}

func (s *splice) tooNear(place int32) bool {
	return int(place) > s.avoid-apart && int(place) < s.avoid+len(s.text)+apart
}

// candidates returns the places that can give a position both of its times.
func (s *splice) candidates(i int) []int32 {
	if i == len(s.text)-1 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.placesOf(s.text[i], s.text[i+1])), s.tooNear)
}

// fill gives some entries both times at a position, and the others a hold. An entry
// follows the essay for as long as that matches the text, which keeps neighbouring times related.
func (s *splice) fill(i int, rows []int, places []int32, d dice) {
	taken := slices.Repeat([]int32{nowhere}, len(s.history))
	take := func(row, index int) {
		taken[row], s.history[row][i] = places[index], s.times[places[index]]
		places = slices.Delete(places, index, index+1)
	}
	for _, row := range rows {
		if index := slices.Index(places, s.latest[row]+1); index >= 0 {
			take(row, index)
		}
	}
	for _, row := range rows {
		if taken[row] == nowhere {
			take(row, d.IntN(len(places)))
		}
	}
	anywhere := s.placesOfKey(s.text[i])
	for row, entry := range s.history {
		switch {
		case taken[row] != nowhere:
		case s.latest[row] != nowhere:
			entry[i].Hold = s.times[s.latest[row]+1].Hold
		case len(anywhere) > 0:
			if place := anywhere[d.IntN(len(anywhere))]; !s.tooNear(place) {
				entry[i].Hold = s.times[place].Hold
			}
		}
	}
	s.latest = taken
}
