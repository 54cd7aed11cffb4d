package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 1))}
	var batches [2]batch
	for i := range batches {
		e := newEpisode(nil, d)
		for len(e.history[0]) > 9 || !e.history[0][0].Hold.Known() { // short, and with no input that is always zero
			e = newEpisode(nil, d)
		}
		batches[i].fill(e)
	}
	net := initial(d.Rand)
	loss := func(l *learner) float64 { return l.learn(&batches[0]) + l.learn(&batches[1]) }
	exact, probe := newLearner(net), newLearner(net)
	loss(exact)

	// A stride that shares no factor with the width reaches every layer, bias and column.
	for i := 0; i < len(net.All); i += 47 {
		const nudge = 0.004
		weight := net.All[i]
		net.All[i] = weight + nudge
		above := loss(probe)
		net.All[i] = weight - nudge
		below := loss(probe)
		net.All[i] = weight
		got, want := float64(exact.gradient.All[i]), (above-below)/(2*nudge)
		if math.Abs(got-want) > 0.0002+0.01*math.Abs(want) {
			t.Errorf("weight %d: backpropagation gives %.5f, and differences %.5f", i, got, want)
		}
	}
}

func TestTrainingLowersTheLoss(t *testing.T) {
	var losses []float64
	Train(nil, 1, 40, func(_ int, loss float64) { losses = append(losses, loss) })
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

func TestOrthogonalizeEvensOutTheDirections(t *testing.T) {
	matrix := make([]float32, 2*width*width)
	for i := range width {
		matrix[i*width+i] = float32(1 + i/4)
	}
	for i, value := range orthogonalize(matrix) {
		if diagonal := i/width == i%width; diagonal && (value < 0.6 || value > 1.25) || !diagonal && value != 0 {
			t.Fatalf("element %d is %v", i, value)
		}
	}
}

func TestNobodyIsBothTrainedOnAndHeldOut(t *testing.T) {
	folder := cmp.Or(os.Getenv("DATA"), "../../shared/data")
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("needs recorded typing: %v", err)
	}
	corpus, heldOut, err := Load(folder, 1)
	if err != nil || len(heldOut) != 4 {
		t.Fatalf("%d files are held out: %v", len(heldOut), err)
	}
	for _, data := range heldOut[:3] { // IIITBh, the last, numbers its people as KeyRecs does
		for _, r := range corpus {
			for _, s := range data.Subjects {
				if slices.ContainsFunc(r.people, func(p *person) bool { return p.id == s.ID }) {
					t.Errorf("%s of %s is trained on", s.ID, data.Name)
				}
			}
		}
	}
	d := dice{rand.New(rand.NewPCG(1, 1))}
	for range 300 {
		var b batch
		if b.fill(newEpisode(corpus, d)); slices.ContainsFunc(b.inputs, func(x float32) bool { return !(math.Abs(float64(x)) < 100) }) {
			t.Fatal("an episode has an input out of range")
		}
	}
}
