package network

import (
	"math"
	"slices"

	"keyrhythm/rhythm"
)

// view says how one value sits in its series. It is all zeros if either is missing.
type view [viewSize]float32

const (
	viewKnown = iota
	viewOffset
	viewRecentOffset
	viewDensity
	viewRecentDensity
	viewSpread
	viewStep
	viewValue
	viewLatestOffset
	viewNearestOffset
	viewRank
	viewCentre
	viewSkew
	viewSize

	// briefSize is how much is read of the views that mostly repeat others: span, the relative channels and the tempos.
	briefSize = viewValue
)

// Inputs is the length of a row: the views of a position's channels, of the next key's
// hold and of the tempos, then the neighbours' offsets, facts about the whole entry, and what the keys add.
const Inputs = (span+1)*viewSize + (channels-span+tempos)*briefSize + 15 + keyInputs

// missingDistance stands in for a timing that a past entry lacks. It is about the owner's usual.
const missingDistance = 0.4

// longest caps the number of pairs that the network is told of. No training
// text is longer, so longer ones are judged with no more confidence.
const longest = 48

// Batch is entries of one length, as the network reads them.
type Batch struct {
	Pairs  int       // rows for each entry
	Inputs []float32 // a row for each pair of neighbouring keys
	Keys   [][2]Key  // of each row
}

func (b *Batch) wipe() {
	clear(b.Inputs)
	clear(b.Keys)
	b.Inputs, b.Keys = b.Inputs[:0], b.Keys[:0]
}

// Describe adds an entry to a batch. The entry and its keys are as long as the history's.
func (s *Summary) Describe(b *Batch, entry rhythm.Entry, keys []Key, people *Population) {
	measure(s.values, entry)
	s.separateTempo(s.values)
	clear(s.nearness)
	var compared float32
	for i, value := range s.values {
		if past := &s.series[i]; past.count > 0 && known(value) {
			past.compare(&s.views[i], value, s.nearness)
			compared++
		} else {
			s.views[i] = view{}
		}
	}
	nearest, typical := s.weighByNearness(max(compared, 1))
	end := s.positions * channels
	for at := 0; at < end; at += channels {
		for i := at; i < at+span; i++ {
			if past := &s.series[i]; s.views[i][viewKnown] != 0 {
				// This serves owners who have more than one way of typing the text.
				s.views[i][viewNearestOffset] = squash((s.values[i] - run.weigh(past, s.nearness)) * past.perScale)
			}
		}
	}
	s.findHabits(keys, people)
	defer clear(s.habits)

	size := log(float32(len(s.recency)))
	length := log(float32(min(s.Pairs(), longest)))
	share := compared / float32(len(s.series))
	// Growing them on the way would leave copies that wipe cannot reach.
	rows, pairs := slices.Grow(b.Inputs, s.Pairs()*Inputs), slices.Grow(b.Keys, s.Pairs())
	for pair := range s.Pairs() {
		at := pair * channels
		for _, i := range [...]int{hold, pressToPress, releaseToPress, releaseToRelease, channels + hold} {
			rows = append(rows, s.views[at+i][:]...)
		}
		for _, i := range [...]int{at + span, at + relativeHold, at + relativeGap, end + hold, end + pressToPress} {
			rows = append(rows, s.views[i][:briefSize]...)
		}
		before, after := s.viewAt(at-channels+pressToPress), s.viewAt(at+channels+pressToPress)
		rows = append(rows,
			before[viewOffset], before[viewValue], after[viewOffset], after[viewValue],
			s.viewAt(at - channels + hold)[viewOffset], s.viewAt(at - channels + span)[viewOffset], before[viewKnown], after[viewKnown],
			size/2-1.5, 2/float32(len(s.recency)), 1.5*length-4, share-0.5, 6*nearest-2, 6*typical-3, 1/float32(s.Pairs()-pair))
		rows, pairs = s.describeKeys(rows, pair, keys, people), append(pairs, [2]Key(keys[pair:]))
	}
	*b = Batch{s.Pairs(), rows, pairs}
}

func (s *Summary) viewAt(i int) *view {
	if i < 0 {
		return &view{}
	}
	return &s.views[i]
}

// compare fills in a view, and adds to each past entry's distance from this one.
func (s *series) compare(v *view, value float32, distances []float32) {
	density, recentDensity, rank := run.smooth(s, value, distances)
	*v = s.template
	v[viewValue], v[viewRank] = 2*value, 2*rank
	v[viewOffset] = squash((value - s.centre) * s.perScale)
	v[viewRecentOffset] = squash((value - s.recentCentre) * s.perScale)
	v[viewLatestOffset] = squash((value - s.latestCentre) * s.perScale)
	v[viewDensity] = 0.7*log(density+1e-3) + 1
	v[viewRecentDensity] = 0.7*log(recentDensity+1e-3) + 1
}

// weighByNearness turns the summed distances into weights that favour the past
// entries most like this one. It returns the least and the mean distance.
func (s *Summary) weighByNearness(compared float32) (nearest, typical float32) {
	distances := s.nearness[:len(s.recency)]
	nearest = 1
	var total float32
	for t, distance := range distances {
		nearest = min(nearest, distance/compared)
		typical, total = typical+s.recency[t]*distance/compared, total+s.recency[t]
	}
	for t, distance := range distances {
		distances[t] = float32(math.Exp(float64(25 * (nearest - distance/compared))))
	}
	return nearest, typical / total
}
