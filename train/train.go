// Package train makes the weights of the learned detector.
//
// The network learns from episodes: a stretch of one typist's history, some of
// their later entries, and other people's entries of the same text. Few
// people's typing may be shipped, so no episode is used twice: recorded people
// are distorted anew each time, and simulated ones are drawn from wide ranges.
package train

import (
	"math"
	"math/rand/v2"
	"sync"

	"keyrhythm/detector/network"
)

const (
	// workers is fixed so that a seed gives the same weights on any number of cores.
	workers         = 2
	episodesPerStep = 12 // for each worker
)

// Train returns a network trained for the given number of steps. It reports
// the mean loss since the last report twenty times on the way.
func Train(corpus Corpus, seed uint64, steps int, report func(step int, loss float64)) *network.Network {
	net := initial(rand.New(rand.NewPCG(seed, workers)))
	var team [workers]worker
	for i := range team {
		team[i] = worker{learner: newLearner(net), dice: dice{rand.New(rand.NewPCG(seed, uint64(i)))}}
	}
	optimizer := newOptimizer()
	period, loss := max(steps/20, 1), 0.0
	for step := 1; step <= steps; step++ {
		var group sync.WaitGroup
		for i := range team {
			group.Go(func() { team[i].work(corpus) })
		}
		group.Wait()
		gradient := team[0].gradient.All
		for _, w := range team[1:] {
			for i, slope := range w.gradient.All {
				gradient[i] += slope
			}
		}
		for _, w := range team {
			loss += w.loss / (workers * episodesPerStep)
		}
		progress := float64(step) / float64(steps)
		optimizer.step(net, team[0].gradient, min(progress/0.03, 1, (1-progress)/0.8))
		if step%period == 0 {
			report(step, loss/float64(period))
			loss = 0
		}
	}
	return net
}

type worker struct {
	*learner
	dice  dice
	batch batch
	loss  float64
}

func (w *worker) work(corpus Corpus) {
	clear(w.gradient.All)
	w.loss = 0
	for range episodesPerStep {
		w.batch.fill(newEpisode(corpus, w.dice))
		w.loss += w.learn(&w.batch)
	}
}

func initial(random *rand.Rand) *network.Network {
	net := network.New()
	scatter := func(weights []float32, variance float64) {
		for i := range weights {
			weights[i] = float32(random.NormFloat64() * math.Sqrt(variance))
		}
	}
	scatter(net.Pair.Weights, 1.0/network.Inputs)
	for d := range network.Depth {
		scatter(net.Mix[d].Weights, 1.5/width)
		scatter(net.Context[d].Weights, 0.5/width)
	}
	scatter(net.Head.Weights, 1.5/width)
	for _, weights := range net.Out {
		scatter(weights, 0.05/width)
	}
	return net
}
