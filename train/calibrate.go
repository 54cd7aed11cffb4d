package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"keyrhythm/detector"
	"keyrhythm/detector/network"
	"keyrhythm/policy"
)

// MostImpostors is the share of held-out impostors who may get in by the easiest route. At this
// rate a held-out owner with a settled history already types again in about one login of eight.
const MostImpostors = 0.04

// Costs are counted in an owner's further tries.
const (
	codeCost   = 20
	excessCost = 1000 // of letting in e times too many impostors
)

// Calibrate fits the numbers of a login's formula. They ask as little of the held-out owners as they can,
// while no kind of account lets in more than a share of impostors. It also returns the rates that result.
func Calibrate(net *network.Network, heldOut []Group, mostImpostors float64) (model *detector.Model, rates []Rates) {
	model = &detector.Model{Network: net}
	for _, pressesOnly := range []bool{false, true} {
		kinds := accounts(pressesOnly)
		pools := pool(scoreAll(net, heldOut, kinds), kinds)
		best := fit(pools, mostImpostors)
		*model.On(pressesOnly), rates = best, append(rates, play(pools, best)...)
	}
	return model, rates
}

func fit(pools []pooled, mostImpostors float64) detector.Calibration {
	c := calibrationAt(minimize(func(p point) float64 { return costOf(play(pools, calibrationAt(p)), mostImpostors) }))
	// A blank gets the least price at which hiding a timing gains nothing, with room for other people.
	for ; ; c.Blank += 0.5 {
		var plain, blanking float64
		for _, r := range play(pools, c) {
			plain, blanking = plain+float64(r.Owners)*r.Impostor, blanking+float64(r.Owners)*r.Blanking
		}
		if blanking <= 0.8*plain {
			return c
		}
	}
}

// point holds each fitted number as a share of its range.
type point [5]float64

func calibrationAt(p point) detector.Calibration {
	within := func(i int, least, most float64) float64 {
		return float64(int(math.Round(100*(least+p[i]*(most-least))))) / 100
	}
	return detector.Calibration{
		Margin: within(0, 0, 3), Script: within(2, -2, 3), Short: within(3, 0, 2), Young: within(4, 0, 16),
		Correlation: within(1, 0.4, 1), // any lower, and no phrase could make up for a run of failed passwords
	}
}

// minimize searches by differential evolution (Storn and Price, 1997). A cost that is made of counts has no slope to follow.
func minimize(cost func(point) float64) point {
	const size, generations = 24, 80
	d := dice{rand.New(rand.NewPCG(1, 1))}
	var points, trials [size]point
	costs := slices.Repeat([]float64{math.Inf(1)}, size)
	for generation := range generations {
		best := points[slices.Index(costs, slices.Min(costs))]
		for i, own := range points {
			a, b, step := points[d.IntN(size)], points[d.IntN(size)], d.between(0.4, 0.9)
			for k := range own {
				if trials[i][k] = own[k]; generation == 0 {
					trials[i][k] = d.Float64()
				} else if d.chance(0.9) {
					trials[i][k] = min(max(own[k]+0.4*(best[k]-own[k])+step*(a[k]-b[k]), 0), 1)
				}
			}
		}
		inParallel(size, func(_, i int) {
			if c := cost(trials[i]); c <= costs[i] {
				points[i], costs[i] = trials[i], c
			}
		})
	}
	return points[slices.Index(costs, slices.Min(costs))]
}

// costOf is the owners' trouble, plus a penalty for each limit on impostors that is passed.
func costOf(rates []Rates, mostImpostors float64) (cost float64) {
	// One kind of account has too few owners to go by, so all settled histories of a text share one limit.
	type sums struct{ limit, plain, before, script float64 }
	var classes []account
	var totals []sums
	for _, r := range rates {
		trouble := r.FurtherTries + codeCost*r.Code
		if r.keys < usualKeys {
			trouble /= 10 // or every other owner would be asked more often, to spare these
		}
		cost += trouble

		class := account{r.pressesOnly, r.keys, min(r.entries, policy.EnrollmentSize+1), r.phrase}
		if !slices.Contains(classes, class) {
			classes, totals = append(classes, class), append(totals, sums{})
		}
		// Half an enrollment gets half the rate. It does not last, and the recordings show it only for novices.
		s, n, share := &totals[slices.Index(classes, class)], float64(r.Owners), min(float64(r.entries)/policy.EnrollmentSize, 1)
		s.limit, s.plain, s.before = s.limit+n*share*mostImpostors, s.plain+n*r.Impostor, s.before+n*r.BeforeOwner
		if !r.phrase { // a script either fits an owner or does not, and too few owners have two texts
			s.script += n * r.Script
		}
	}
	for _, s := range totals {
		cost += excessCost * math.Pow(math.Log(max(s.plain, s.before, s.script, s.limit)/s.limit), 2)
	}
	return cost
}
