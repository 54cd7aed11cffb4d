package network

import (
	"math"

	"keyrhythm/rhythm"
)

// view says how one value sits in its series. It is all zeros if either is missing.
type view [viewSize]float32

const (
	viewKnown = iota
	viewValue
	viewOffset
	viewRecentOffset
	viewLatestOffset
	viewNearestOffset
	viewDensity
	viewRecentDensity
	viewRank
	viewCentre
	viewSpread
	viewStep
	viewSkew
	viewSize
)

// Inputs is the length of a row: the views of a position's channels and of the
// next key's hold, then the neighbours' offsets and facts about the whole entry.
const Inputs = (channels+1)*viewSize + 11

// longest caps the number of pairs that the network is told of. No training
// password is longer, so longer ones are judged with no more confidence.
const longest = 18

// Describe appends a row of inputs for each key pair of an entry as long as the history's.
func (s *Summary) Describe(rows []float32, entry rhythm.Entry) []float32 {
	clear(s.views)
	clear(s.nearness)
	var compared float32
	for position := range entry {
		for c, value := range measure(entry, position) {
			i := position*channels + c
			if past := &s.series[i]; past.count > 0 && known(value) {
				past.compare(&s.views[i], value, s.nearness)
				compared++
			}
		}
	}
	nearest, typical := s.weighByNearness(max(compared, 1))
	for i := range s.views {
		if s.views[i][viewKnown] != 0 {
			s.series[i].compareWithNearest(&s.views[i], s.nearness)
		}
	}

	size := log(float32(len(s.recency)))
	length := log(float32(min(s.Pairs(), longest)))
	share := compared / float32(len(s.series))
	for pair := range s.Pairs() {
		at := pair * channels
		for i := range channels + 1 {
			rows = append(rows, s.views[at+i][:]...)
		}
		before, after := s.viewAt(at-channels+pressToPress), s.viewAt(at+channels+pressToPress)
		rows = append(rows,
			before[viewOffset], before[viewValue], after[viewOffset], after[viewValue], s.viewAt(at - channels + hold)[viewOffset],
			size/2-1.5, 2/float32(len(s.recency)), 2*length-4.5, share-0.5, 6*nearest-2, 6*typical-3)
	}
	return rows
}

func (s *Summary) viewAt(i int) *view {
	if i < 0 {
		return &view{}
	}
	return &s.views[i]
}

// compare fills in a view, and adds to each past entry's distance from this one.
func (s *series) compare(v *view, value float32, distances []float32) {
	perScale := 1 / s.scale
	sharpness := 0.3 + 0.08*log(s.count) // more entries support a narrower kernel
	values := s.values
	long, recent, distances := s.long[:len(values)], s.recent[:len(values)], distances[:len(values)]
	var density, recentDensity, rank float32
	for t, past := range values {
		if long[t] == 0 {
			distances[t] += 0.4 // about the owner's usual
			continue
		}
		offset := (value - past) * perScale * sharpness
		root := 1 / sqrt(1+offset*offset)
		kernel := root * root * root * root * root
		density += long[t] * kernel
		recentDensity += recent[t] * kernel
		rank += long[t] * offset * root
		distances[t] += 1 - root*root
	}
	*v = view{
		viewKnown:         0.5,
		viewValue:         2 * value,
		viewOffset:        squash((value - s.centre) * perScale),
		viewRecentOffset:  squash((value - s.recentCentre) * perScale),
		viewLatestOffset:  squash((value - s.latestCentre) * perScale),
		viewDensity:       0.7*log(density+1e-3) + 1,
		viewRecentDensity: 0.7*log(recentDensity+1e-3) + 1,
		viewRank:          2 * rank,
		viewCentre:        2 * s.centre,
		viewSpread:        1.5*log(s.scale) + 3,
		viewStep:          2*log(s.step/s.spread) - 0.5,
		viewSkew:          8 * s.skew,
	}
}

// weighByNearness turns the summed distances into weights that favour the past
// entries most like this one. It returns the least and the mean distance.
func (s *Summary) weighByNearness(compared float32) (nearest, typical float32) {
	nearest = 1
	var total float32
	for t, distance := range s.nearness {
		nearest = min(nearest, distance/compared)
		typical, total = typical+s.recency[t]*distance/compared, total+s.recency[t]
	}
	for t, distance := range s.nearness {
		s.nearness[t] = float32(math.Exp(float64(25 * (nearest - distance/compared))))
	}
	return nearest, typical / total
}

// compareWithNearest serves owners who have more than one way of typing the password.
func (s *series) compareWithNearest(v *view, nearness []float32) {
	values := s.values
	long, nearness := s.long[:len(values)], nearness[:len(values)]
	var sum, total float32
	for t, past := range values {
		weight := long[t] * nearness[t]
		sum, total = sum+weight*past, total+weight
	}
	v[viewNearestOffset] = squash((v[viewValue]/2 - sum/total) / s.scale)
}
