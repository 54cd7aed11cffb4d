// Package train makes the model of the learned detector.
//
// The network learns from episodes: a stretch of one typist's history, some of
// their later entries, and other people's entries of the same text. No episode is
// used twice. Essays are cut and spliced anew each time, recorded people are distorted,
// and simulated ones are drawn from wide ranges. Calibrate then fits the numbers of a
// login's formula, on people whom the network has never met.
package train

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"keyrhythm/detector/network"
)

// batchesPerStep is also the most cores that are used. Each batch has its own
// seed and its own gradient, so that a seed gives the same weights on any number of them.
const batchesPerStep = 24

// Train returns a network trained for the given number of steps. It reports
// the mean loss since the last report twenty times on the way.
func Train(corpus *Corpus, seed uint64, steps int, report func(step int, loss float64)) *network.Network {
	net, transposed := initial(rand.New(rand.NewPCG(seed, 0))), network.New()
	net.People = corpus.people
	learners := make([]learner, runtime.GOMAXPROCS(0))
	for i := range learners {
		learners[i] = learner{net: net, transposed: transposed, easy: 0.2}
	}
	batches := make([]batch, len(learners))
	var gradients [batchesPerStep]*network.Network
	var losses [batchesPerStep]float64
	for i := range gradients {
		gradients[i] = network.New()
	}
	optimizer := newOptimizer()
	period, loss := max(steps/20, 1), 0.0
	for step := 1; step <= steps; step++ {
		transpose(transposed, net)
		inParallel(batchesPerStep, func(worker, i int) {
			d, b := dice{rand.New(rand.NewPCG(seed, uint64(step*batchesPerStep+i)))}, &batches[worker]
			b.fill(&corpus.people, corpus.episodes(d))
			clear(gradients[i].All)
			losses[i] = learners[worker].learn(gradients[i], b, d)
		})
		for i, gradient := range gradients {
			if loss += losses[i] / batchesPerStep; i > 0 {
				network.Spread(gradients[0].All, gradient.All, 1)
			}
		}
		progress := float64(step) / float64(steps)
		optimizer.step(net, gradients[0], min(progress/0.03, 1, (1-progress)/0.8))
		if step%period == 0 {
			report(step, loss/float64(period))
			loss = 0
		}
	}
	return net
}

// inParallel does numbered jobs on every core. No two jobs run at once with the same worker, which is under GOMAXPROCS.
func inParallel(jobs int, do func(worker, job int)) {
	var group sync.WaitGroup
	var taken atomic.Int64
	for worker := range min(jobs, runtime.GOMAXPROCS(0)) {
		group.Go(func() {
			for job := int(taken.Add(1)); job <= jobs; job = int(taken.Add(1)) {
				do(worker, job-1)
			}
		})
	}
	group.Wait()
}

func initial(random *rand.Rand) *network.Network {
	net := network.New()
	scatter := func(weights []float32, variance float64) {
		for i := range weights {
			weights[i] = float32(random.NormFloat64() * math.Sqrt(variance))
		}
	}
	scatter(net.Pair.Weights, 1/float64(network.Inputs))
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
