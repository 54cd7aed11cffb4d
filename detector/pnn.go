package detector

import (
	"math"
	"math/rand/v2"
	"slices"

	"keyrhythm/rhythm"
)

// DefaultDivisions is how many values of a smoothing factor a live search chooses among.
const DefaultDivisions = 30

const (
	pnnWindow = 10 // latest entries, as in the paper
	strangers = 30 // simulated typists in a live impostor class
)

// PNN is the probabilistic neural network of Revett et al.: a Parzen window for
// the owner and one for impostors, and Bayes' rule between them. Its score is
// the logarithm of the ratio of the two sides, for each timing; the rule accepts below zero.
type PNN struct {
	Features  Features
	Divisions int  // of the range that is searched for a smoothing factor
	OneFactor bool // for both classes, as in Specht's original network
}

// Smoothing is the width of each class's Parzen window, on the logarithms of timings.
type Smoothing struct{ Owner, Impostor float32 }

// Scale implements Detector. Simulated impostors are easier to tell from the
// owner than real ones, so the live threshold is stricter than Bayes' rule.
func (PNN) Scale(pressesOnly bool) Scale { return plainScale(pressesOnly, -0.35, -0.45) }

// Fit implements Detector.
func (d PNN) Fit(past Past) Scorer {
	smoothing := past.Smoothing
	if !(smoothing.Owner > 0 && smoothing.Impostor > 0) { // not yet tuned
		smoothing = Smoothing{Owner: 0.2, Impostor: 0.3}
	}
	owner, impostors := d.liveClasses(past.Entries)
	return d.scorer(owner, impostors, smoothing)
}

// Tune implements Tuner.
func (d PNN) Tune(entries []rhythm.Entry) Smoothing {
	if len(entries) < pnnWindow/2 { // too few to leave one out
		return Smoothing{}
	}
	return d.search(d.liveClasses(entries))
}

// FitBoth is Fit and Tune for the paper's experiment, which has recorded impostors.
func (d PNN) FitBoth(ownerEntries, impostorEntries []rhythm.Entry) Scorer {
	owner, impostors := newClass(d.patterns(ownerEntries)), newClass(d.patterns(impostorEntries))
	return d.scorer(owner, impostors, d.search(owner, impostors))
}

func (d PNN) scorer(owner, impostors class, smoothing Smoothing) Scorer {
	return func(entry rhythm.Entry) float64 {
		x := d.pattern(entry)
		var timings float64
		for feature := range x {
			if math.IsNaN(owner.patterns[0][feature]) {
				x[feature] = math.NaN()
			} else if !math.IsNaN(x[feature]) {
				timings++
			}
		}
		if timings == 0 {
			return noEvidence
		}
		against := impostors.side(impostors.distances(x), timings, float64(smoothing.Impostor))
		return (against - owner.side(owner.distances(x), timings, float64(smoothing.Owner))) / timings
	}
}

func (d PNN) pattern(entry rhythm.Entry) []float64 {
	x := d.Features.vector(entry)
	for feature, value := range x {
		x[feature] = math.Asinh(value / 40) // a logarithm that also takes a negative UD
	}
	return x
}

func (d PNN) patterns(entries []rhythm.Entry) [][]float64 {
	patterns := make([][]float64, len(entries))
	for i, entry := range entries {
		patterns[i] = d.pattern(entry)
	}
	return patterns
}

// liveClasses stands simulated typists in for the impostors that no login has
// seen. They are drawn near the owner, since a password is awkward for everyone
// in the same places, and always more widely: the class with the wider window
// wins whatever is far from both.
func (d PNN) liveClasses(entries []rhythm.Entry) (owner, impostors class) {
	owner = newClass(d.patterns(entries[max(0, len(entries)-pnnWindow):]))
	sums := sumsOf(owner.patterns)
	usual := d.pattern(rhythm.Entry{{Hold: 95, Gap: 230}})
	random := rand.New(rand.NewPCG(1, 1))
	patterns := make([][]float64, strangers)
	for i := range patterns {
		pace := [...]float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		patterns[i] = make([]float64, len(sums))
		for feature, own := range sums {
			kind := feature % len(usual)
			patterns[i][feature] = (3*own.Mean()+usual[kind])/4 + 0.2*pace[kind] + (0.15+1.5*math.Sqrt(own.Variance()))*random.NormFloat64()
		}
	}
	return owner, newClass(patterns)
}

// class is the pattern layer of one category.
type class struct {
	patterns [][]float64
	cost     float64 // of a wrong decision: the inverse of the mean distance within the class
}

// newClass fills a pattern's missing timings with the class's mean.
func newClass(patterns [][]float64) class {
	means, _ := moments(patterns)
	for _, pattern := range patterns {
		for feature, value := range pattern {
			if math.IsNaN(value) {
				pattern[feature] = means[feature]
			}
		}
	}
	c := class{patterns: patterns}
	total := 0.1 // keeps the cost of a class of one finite
	for _, distance := range c.distances(means) {
		total += math.Sqrt(distance)
	}
	c.cost = float64(len(patterns)) / total
	return c
}

// distances returns the squared distance from x to each pattern.
func (c class) distances(x []float64) []float64 {
	distances := make([]float64, len(c.patterns))
	for i, pattern := range c.patterns {
		for feature, value := range x {
			if offset := value - pattern[feature]; !math.IsNaN(offset) {
				distances[i] += offset * offset
			}
		}
	}
	return distances
}

// side is the logarithm of cost × prior × density. The prior is the class's
// size, which cancels the density's division by it.
func (c class) side(distances []float64, timings, smoothing float64) float64 {
	nearest, sharpness := slices.Min(distances), 1/(2*smoothing*smoothing)
	windows := 0.0
	for _, distance := range distances {
		if exponent := (nearest - distance) * sharpness; exponent > -20 {
			windows += math.Exp(exponent)
		}
	}
	return math.Log(c.cost*windows) - nearest*sharpness - timings*math.Log(smoothing)
}
