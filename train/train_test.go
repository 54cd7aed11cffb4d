package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	"keyrhythm/detector/network"
)

// batchOf returns a short episode with known keys, and with no input that is always zero.
func batchOf(seed uint64) *batch {
	d, keys := dice{rand.New(rand.NewPCG(seed, 1))}, []network.Key{1, 2, 3, 1, 5, 0, 7, 0}
	e := newEpisode(newSimulatedCrowd(len(keys), d), keys, d)
	for !e.history[0][0].Hold.Known() || !e.owner[0][0].Hold.Known() {
		e = newEpisode(newSimulatedCrowd(len(keys), d), keys, d)
	}
	var b batch
	b.fill(&network.Population{}, []episode{e})
	return &b
}

func learnerOf(net *network.Network, easy float64) *learner {
	l := &learner{net: net, transposed: network.New(), easy: easy}
	transpose(l.transposed, net)
	return l
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 1))}
	net, batches, exact, unused := initial(d.Rand), []*batch{batchOf(1), batchOf(2)}, network.New(), network.New()
	l := learnerOf(net, 0) // which carries every entry back, and so leaves a batch as it is
	loss := func(gradient *network.Network) float64 {
		return l.learn(gradient, batches[0], d) + l.learn(gradient, batches[1], d)
	}
	loss(exact)

	// A stride that shares no factor with the width reaches every layer, bias and column.
	for i := 0; i < len(net.All); i += 47 {
		const nudge = 0.004
		weight := net.All[i]
		net.All[i] = weight + nudge
		above := loss(unused)
		net.All[i] = weight - nudge
		below := loss(unused)
		net.All[i] = weight
		got, want := float64(exact.All[i]), (above-below)/(2*nudge)
		if math.Abs(got-want) > 0.0002+0.01*math.Abs(want) {
			t.Errorf("weight %d: backpropagation gives %.5f, and differences %.5f", i, got, want)
		}
	}
}

func TestSkippingEasyEntriesKeepsTheGradientOnAverage(t *testing.T) {
	const runs = 300
	d := dice{rand.New(rand.NewPCG(1, 1))}
	net, exact, sampled := initial(d.Rand), network.New(), network.New()
	learnerOf(net, 0).learn(exact, batchOf(1), d)
	for range runs {
		learnerOf(net, 1).learn(sampled, batchOf(1), d)
	}
	var size, miss float64
	for i, slope := range exact.All {
		size, miss = size+math.Pow(float64(slope), 2), miss+math.Pow(float64(sampled.All[i]/runs-slope), 2)
	}
	if share := math.Sqrt(miss / size); !(share > 0.001 && share < 0.1) {
		t.Errorf("the mean gradient is out by %.3f of its size", share)
	}
}

func TestTrainingLowersTheLoss(t *testing.T) {
	var losses []float64
	Train(&Corpus{}, 1, 100, func(_ int, loss float64) { losses = append(losses, loss) })
	if last := losses[len(losses)-1]; !(last < 0.35) {
		t.Errorf("guessing loses %.2f, and training went %.2f", math.Ln2, losses)
	}
}

func TestASeedFixesTheWeightsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	corpus := &Corpus{}
	corpus.addWriters(simulatedWriters(t, 12))
	weights := func(seed uint64, cores int) []float32 {
		runtime.GOMAXPROCS(cores)
		return Train(corpus, seed, 3, func(int, float64) {}).All
	}
	if first := weights(1, 1); !slices.Equal(first, weights(1, 5)) || slices.Equal(first, weights(2, 1)) {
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
	corpus, heldOut, err := Load(folder)
	if err != nil || len(heldOut) <= len(studies) || len(corpus.writers) < 3900 {
		t.Fatalf("%d groups are held out: %v", len(heldOut), err)
	}
	for i, group := range heldOut {
		for id := range group.texts[0].rows {
			trained := slices.ContainsFunc(corpus.writers, func(w *writer) bool { return i >= len(studies) && w.id == id })
			for _, r := range corpus.recordings { // IIITBh numbers its people as KeyRecs does
				trained = trained || i < len(studies)-1 && slices.ContainsFunc(r.people, func(p *person) bool { return p.id == id })
			}
			if trained {
				t.Errorf("%s of group %d is trained on", id, i)
			}
		}
	}
	d := dice{rand.New(rand.NewPCG(1, 1))}
	for range 300 {
		var b batch
		if b.fill(&corpus.people, corpus.episodes(d)); slices.ContainsFunc(b.Inputs, func(x float32) bool { return !(math.Abs(float64(x)) < 100) }) {
			t.Fatal("an episode has an input out of range")
		}
	}
}
