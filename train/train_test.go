package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 1))}
	e := newEpisode(nil, d)
	for len(e.scripts) == 0 { // so that both outputs are asked
		e = newEpisode(nil, d)
	}
	var batches [2]batch
	batches[0].fill(e)
	for len(e.scripts) > 0 { // and so that the inputs for holds are not all zero
		e = newEpisode(nil, d)
	}
	batches[1].fill(e)
	net := initial(d.Rand)
	loss := func(l *learner) float64 { return l.learn(&batches[0]) + l.learn(&batches[1]) }
	exact, probe := newLearner(net), newLearner(net)
	loss(exact)

	// A stride that shares no factor with the width reaches every layer, bias and column.
	for i := 0; i < len(net.All); i += 23 {
		const nudge = 0.004
		weight := net.All[i]
		net.All[i] = weight + nudge
		above := loss(probe)
		net.All[i] = weight - nudge
		below := loss(probe)
		net.All[i] = weight
		got, want := float64(exact.gradient.All[i]), (above-below)/(2*nudge)
		if math.Abs(got-want) > 0.002+0.01*math.Abs(want) {
			t.Errorf("weight %d: backpropagation gives %.5f, and differences %.5f", i, got, want)
		}
	}
}

func TestTrainingLowersTheLoss(t *testing.T) {
	var losses []float64
	Train(nil, 1, 60, func(_ int, loss float64) { losses = append(losses, loss) })
	if last := losses[len(losses)-1]; !(last < 0.35) {
		t.Errorf("guessing loses %.2f, and training went %.2f", math.Ln2, losses)
	}
}

func TestASeedFixesTheWeights(t *testing.T) {
	weights := func(seed uint64) []float32 { return Train(nil, seed, 3, func(int, float64) {}).All }
	if first := weights(1); !slices.Equal(first, weights(1)) || slices.Equal(first, weights(2)) {
		t.Error("the weights should follow from the seed and from nothing else")
	}
}
