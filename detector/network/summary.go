package network

import (
	"math"

	"keyrhythm/rhythm"
)

// Each position yields one series of values over the history for each of these.
const (
	hold           = iota
	pressToPress   // to the next key
	releaseToPress // to the next key
	releaseToRelease
	span         // from this press to the one after next: one late press spoils two gaps, but not their sum
	relativeHold // the hold, less the entry's tempo
	relativeGap  // likewise pressToPress
	channels

	measured = relativeHold // the channels before it come straight from the entry
)

// An entry's tempo is how much longer than usual its holds are, and its gaps.
// The two are indexed by hold and pressToPress.
const tempos = 2

// Habits drift, so the history is weighed three ways. These are the shares of
// its weight that an entry keeps each time a newer one arrives.
const (
	longMemory   = 0.986 // halves in 50 entries
	recentMemory = 0.917 // in 8
	latestMemory = 0.63  // in 1.5
)

// window bounds the time to score: it is how many of the latest keystrokes are read.
const window = 2200

// series is the past of one channel at one position.
type series struct {
	values []float32
	known  []float32 // one or zero
	long   []float32 // weights that sum to one, and are zero where the value is missing
	recent []float32

	count                              float32
	centre, recentCentre, latestCentre float32
	spread                             float32 // mean distance from the centre
	step                               float32 // mean distance from the value before
	skew                               float32

	perScale  float32 // the inverse of the spread, once the other positions' have steadied it
	sharpness float32 // the inverse of the kernel's width
	template  view    // the part of a view that does not depend on the entry
}

// Summary is a history, digested so that entries can be compared with it.
// It is not safe for concurrent use.
type Summary struct {
	series    []series // channels for each position, then the tempos
	positions int
	recency   []float32

	// These are for the entry at hand.
	values   []float32
	views    []view
	habits   [][tempos]habit
	nearness []float32
}

// Summarize digests a history, oldest entry first. It needs at least one
// entry, and all of one length.
func Summarize(history []rhythm.Entry) *Summary {
	positions := len(history[0])
	history = history[max(0, len(history)-window/positions):]
	n, count := len(history), positions*channels+tempos
	padded := (n + run.lanes - 1) / run.lanes * run.lanes
	s := &Summary{
		series: make([]series, count), positions: positions, recency: fading(n, longMemory),
		values: make([]float32, count), views: make([]view, count), habits: make([][tempos]habit, positions), nearness: make([]float32, padded),
	}
	recent, latest := fading(n, recentMemory), fading(n, latestMemory)
	table, store := make([]float32, n*count), make([]float32, 4*padded*count)
	digest := func(i int) {
		own := store[4*padded*i:]
		past := &s.series[i]
		past.values, past.known, past.long, past.recent = own[:padded], own[padded:2*padded], own[2*padded:3*padded], own[3*padded:4*padded]
		for t := range n {
			if value := table[t*count+i]; known(value) {
				past.values[t], past.known[t], past.long[t], past.recent[t] = value, 1, s.recency[t], recent[t]
			}
		}
		past.digest(latest)
	}
	for t, entry := range history {
		measure(table[t*count:], entry)
	}
	for i := range count {
		if s.isMeasured(i) {
			digest(i)
		}
	}
	for t := range n {
		s.separateTempo(table[t*count:][:count])
	}
	for i := range count {
		if !s.isMeasured(i) {
			digest(i)
		}
	}
	s.steadyScales()
	return s
}

func (s *Summary) isMeasured(i int) bool { return i < s.positions*channels && i%channels < measured }

// Pairs is the number of rows that Describe writes for an entry.
func (s *Summary) Pairs() int { return s.positions - 1 }

func fading(n int, memory float32) []float32 {
	weights := make([]float32, n)
	for t, weight := n-1, float32(1); t >= 0; t, weight = t-1, weight*memory {
		weights[t] = weight
		weight = max(weight, 1e-12) // denormal numbers are slow
	}
	return weights
}

func known(value float32) bool { return rhythm.Millis(value).Known() }

// Times are cut off where training ends. Beyond that a network's answer is
// arbitrary, and an impostor could find a favourable one by holding a key down.
const (
	shortestHold = 10
	longestHold  = 450
	longestGap   = 4000
)

func holdOf(key rhythm.Key) float32 { return min(max(float32(key.Hold), shortestHold), longestHold) }

func gapOf(key rhythm.Key) float32 { return min(float32(key.Gap), longestGap) }

func holdScale(held float32) float32 { return log(held+30) - 4.8 }

func gapScale(gap float32) float32 { return log(gap+30) - 5.5 }

// measure puts an entry's times on scales where their noise is roughly even and their mean roughly zero.
func measure(into []float32, entry rhythm.Entry) {
	missing := float32(math.NaN())
	for position, key := range entry {
		values := (*[measured]float32)(into[position*channels:])
		*values = [measured]float32{missing, missing, missing, missing, missing}
		held, gap := holdOf(key), gapOf(key)
		if known(held) {
			values[hold] = holdScale(held)
		}
		if !known(gap) || position == len(entry)-1 {
			continue
		}
		values[pressToPress] = gapScale(gap)
		if next := gapOf(entry[position+1]); known(next) && position < len(entry)-2 {
			values[span] = log(gap+next+60) - 6.2
		}
		if known(held) {
			values[releaseToPress] = 0.6*squash((gap-held)*0.01) - 0.5
			if next := holdOf(entry[position+1]); known(next) {
				values[releaseToRelease] = 0.7*squash((gap-held+next)*0.01) - 1
			}
		}
	}
}

// separateTempo fills in the tempos and the relative channels of a measured entry.
// A tempo is a mean of offsets from the centres, so a missing timing does not move it.
func (s *Summary) separateTempo(values []float32) {
	const longestOffset = 0.5 // so that one pause is not taken for a slow entry
	end := s.positions * channels
	for c := range tempos {
		var sum, count float32
		for i := c; i < end; i += channels {
			if past := &s.series[i]; past.count > 0 && known(values[i]) {
				sum, count = sum+clip(values[i]-past.centre, longestOffset), count+1
			}
		}
		tempo := sum / count // missing if count is zero
		values[end+c] = tempo
		for i := c; i < end; i += channels {
			values[i+relativeHold] = values[i] - tempo
		}
	}
}

// digest finds the centres and spreads. Outliers are clipped, which resists
// a pause as a median would, without the cost of sorting.
func (s *series) digest(latest []float32) {
	values := s.values[:len(latest)]
	long, recent := s.long[:len(values)], s.recent[:len(values)]
	var longSum, recentSum, mean, previous, steps, stepSum float32
	for t, value := range values {
		weight := long[t]
		if weight == 0 {
			continue
		}
		if s.count > 0 {
			steps, stepSum = steps+weight*abs(value-previous), stepSum+weight
		}
		s.count++
		longSum, recentSum, mean, previous = longSum+weight, recentSum+recent[t], mean+weight*value, value
	}
	if s.count == 0 {
		return
	}
	mean /= longSum
	var deviation float32
	perLong, perRecent := 1/longSum, 1/recentSum
	for t, value := range values {
		long[t] *= perLong
		recent[t] *= perRecent
		deviation += long[t] * abs(value-mean)
	}
	deviation += leastSpread
	var shift, recentShift, latestShift, latestSum float32
	for t, value := range values {
		if long[t] == 0 {
			continue
		}
		offset := value - mean
		shift += long[t] * clip(offset, deviation)
		offset = clip(offset, 2.5*deviation)
		recentShift += recent[t] * offset
		latestShift, latestSum = latestShift+latest[t]*offset, latestSum+latest[t]
	}
	s.centre, s.recentCentre, s.latestCentre = mean+1.5*shift, mean+recentShift, mean+latestShift/latestSum
	s.skew = shift / deviation
	s.spread = leastSpread
	for t, value := range values {
		s.spread += long[t] * abs(clip(value-s.centre, 3*deviation))
	}
	s.step = leastSpread + steps/(stepSum+1e-9)
}

// leastSpread keeps a coarse keyboard clock from passing for perfect steadiness.
const leastSpread = 0.01

func clip(x, limit float32) float32 { return (abs(x+limit) - abs(x-limit)) / 2 }

// steadyScales pulls each spread towards its channel's mean over all positions,
// and that towards a common value, as far as the history is too short to tell.
func (s *Summary) steadyScales() {
	end := s.positions * channels
	for c, usual := range [channels]float32{0.1, 0.18, 0.18, 0.18, 0.15, 0.09, 0.17} {
		total, weight := 4*usual, float32(4)
		for i := c; i < end; i += channels {
			if past := &s.series[i]; past.count > 1 {
				total, weight = total+past.count*past.spread, weight+past.count-1
			}
		}
		for i := c; i < end; i += channels {
			s.series[i].setScale(total / weight)
		}
		if c < tempos {
			s.series[end+c].setScale(0.4 * total / weight)
		}
	}
}

func (s *series) setScale(usual float32) {
	if s.count == 0 {
		return
	}
	scale := (s.count*s.spread + 5*usual) / (s.count + 4)
	s.perScale = 1 / scale
	s.sharpness = (0.3 + 0.08*log(s.count)) / scale // more entries support a narrower kernel
	s.template = view{
		viewKnown:  0.5,
		viewCentre: 2 * s.centre,
		viewSpread: 1.5*log(scale) + 3,
		viewStep:   2*log(s.step/s.spread) - 0.5,
		viewSkew:   8 * s.skew,
	}
}
