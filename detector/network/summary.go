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
	channels
)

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
	long   []float32 // weights that sum to one, and are zero where the value is missing
	recent []float32

	count                              float32
	centre, recentCentre, latestCentre float32
	spread                             float32 // mean distance from the centre
	step                               float32 // mean distance from the value before
	skew                               float32
	scale                              float32 // the spread, steadied by the other positions'
}

// Summary is a history, digested so that entries can be compared with it.
// It is not safe for concurrent use.
type Summary struct {
	series   []series // channels for each position
	recency  []float32
	nearness []float32
	views    []view
}

// Summarize digests a history, oldest entry first. It needs at least one
// entry, and all of one length.
func Summarize(history []rhythm.Entry) *Summary {
	history = history[max(0, len(history)-window/len(history[0])):]
	n, count := len(history), len(history[0])*channels
	s := &Summary{
		series: make([]series, count), views: make([]view, count),
		recency: fading(n, longMemory), nearness: make([]float32, n),
	}
	recent, latest := fading(n, recentMemory), fading(n, latestMemory)
	store := make([]float32, 3*n*count)
	for i := range s.series {
		own := store[3*n*i:]
		s.series[i] = series{values: own[:n], long: own[n : 2*n], recent: own[2*n : 3*n]}
	}
	for t, entry := range history {
		for position := range entry {
			for c, value := range measure(entry, position) {
				if known(value) {
					past := &s.series[position*channels+c]
					past.values[t], past.long[t], past.recent[t] = value, s.recency[t], recent[t]
				}
			}
		}
	}
	for i := range s.series {
		s.series[i].digest(latest)
	}
	s.steadyScales()
	return s
}

// Pairs is the number of rows that Describe writes for an entry.
func (s *Summary) Pairs() int { return len(s.series)/channels - 1 }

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

// measure puts a position's times on scales where their noise is roughly even and their mean roughly zero.
func measure(entry rhythm.Entry, position int) [channels]float32 {
	missing := float32(math.NaN())
	values := [channels]float32{missing, missing, missing, missing}
	held, gap := holdOf(entry[position]), min(float32(entry[position].Gap), longestGap)
	if known(held) {
		values[hold] = log(held+30) - 4.8
	}
	if !known(gap) || position == len(entry)-1 {
		return values
	}
	values[pressToPress] = log(gap+30) - 5.5
	if known(held) {
		values[releaseToPress] = 0.6*squash((gap-held)*0.01) - 0.5
		if next := holdOf(entry[position+1]); known(next) {
			values[releaseToRelease] = 0.7*squash((gap-held+next)*0.01) - 1
		}
	}
	return values
}

// digest finds the centres and spreads. Outliers are clipped, which resists
// a pause as a median would, without the cost of sorting.
func (s *series) digest(latest []float32) {
	values := s.values
	long, recent, latest := s.long[:len(values)], s.recent[:len(values)], latest[:len(values)]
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
	usual := [channels]float32{0.1, 0.18, 0.18, 0.18}
	for c := range channels {
		total, weight := 4*usual[c], float32(4)
		for i := c; i < len(s.series); i += channels {
			if past := &s.series[i]; past.count > 1 {
				total, weight = total+past.count*past.spread, weight+past.count-1
			}
		}
		for i := c; i < len(s.series); i += channels {
			past := &s.series[i]
			past.scale = (past.count*past.spread + 5*total/weight) / (past.count + 4)
		}
	}
}
