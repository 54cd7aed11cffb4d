package detector

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-6*(1+math.Abs(a)) }

func sumsOfValues(values ...float64) (s Sums) {
	for _, value := range values {
		s.Add(value)
	}
	return s
}

// The values are those of Table 2 in Calot et al.
func TestEachTimingKeepsItsOwnCount(t *testing.T) {
	sums := sumsOf([][]float64{{90, 161}, {99, 171}, {97, math.NaN()}})
	for feature, want := range []struct{ count, sampleVariance float64 }{{3, 67.0 / 3}, {2, 50}} {
		if s := sums[feature]; s.Count != want.count || !near(s.Variance()*s.Count/(s.Count-1), want.sampleVariance) {
			t.Errorf("feature %d: %+v", feature, s)
		}
	}
}

func TestSumsMergeByAddition(t *testing.T) {
	values := rapid.SliceOf(rapid.Float64Range(0, 1000))
	rapid.Check(t, func(t *rapid.T) {
		a, b := values.Draw(t, "a"), values.Draw(t, "b")
		merged, whole := sumsOfValues(a...), sumsOfValues(append(b, a...)...)
		merged.Merge(sumsOfValues(b...))
		if merged.Count != whole.Count || !near(merged.Sum, whole.Sum) || !near(merged.Squares, whole.Squares) {
			t.Fatalf("merged %+v, whole %+v", merged, whole)
		}
	})
}

func TestForgettingLetsNewValuesCount(t *testing.T) {
	s := sumsOfValues(90, 110, 90, 110)
	if s.Forget(0.25); s.Mean() != 100 || s.Variance() != 100 {
		t.Errorf("forgetting changed the moments: %+v", s)
	}
	if s.Add(200); s.Mean() != 150 {
		t.Errorf("the mean is %v", s.Mean())
	}
}

func typed(typist *simulate.Typist, n int) []rhythm.Entry {
	entries := make([]rhythm.Entry, n)
	for i := range entries {
		entries[i] = typist.Type()
	}
	return entries
}

func TestEveryDetectorCopesWithMissingTimings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	blank := func(entries []rhythm.Entry) []rhythm.Entry {
		for _, entry := range entries {
			entry[random.IntN(10)].Gap, entry[random.IntN(10)].Hold = rhythm.Missing(), rhythm.Missing()
		}
		return entries
	}
	for _, name := range Names() {
		for _, features := range []Features{AllFeatures, H, DD, H | UD} {
			for _, size := range []int{2, 10, 200} {
				d, _ := WithFeatures(name, features)
				owner := simulate.Owner(10)
				score := d.Fit(Past{Entries: blank(typed(owner, size))})
				for range 10 {
					own, other := score(blank(typed(owner, 1))[0]), score(blank(typed(simulate.Impostor(10), 1))[0])
					if !(own < other) {
						t.Errorf("%s, features %d, %d entries: owner %v, impostor %v", name, features, size, own, other)
					}
				}
			}
		}
	}
}

func TestMahalanobisAllowsForTimingsThatVaryTogether(t *testing.T) {
	var past []rhythm.Entry
	for i := range 100 {
		past = append(past, rhythm.Entry{{Hold: rhythm.Millis(50 + i), Gap: rhythm.Millis(150 + i + i%5)}})
	}
	score := distance{features: H | DD, fit: mahalanobis}.Fit(Past{Entries: past})
	along, across := score(rhythm.Entry{{Hold: 130, Gap: 232}}), score(rhythm.Entry{{Hold: 130, Gap: 172}})
	if along > 1 || across < 10 {
		t.Errorf("along the trend %v, across it %v", along, across)
	}
}

func TestSearchFindsAFactorForEachClass(t *testing.T) {
	d := PNN{Features: H | DD, Divisions: 60}
	owner, impostors := d.liveClasses(typed(simulate.Owner(10), 10))
	trial, best := newLeaveOneOut(d, owner, impostors), genome{}
	for i := range d.Divisions * d.Divisions {
		if g := (genome{i / d.Divisions, i % d.Divisions}); trial.fitness(g).compare(trial.fitness(best)) < 0 {
			best = g
		}
	}
	found := d.search(owner, impostors)
	for class, factor := range []float32{found.Owner, found.Impostor} {
		if want := d.smoothing(best[class]); math.Abs(float64(factor)/want-1) > 0.1 {
			t.Errorf("class %d: evolved %v, but trying every genome gives %v", class, factor, want)
		}
	}
	if found.Owner >= found.Impostor {
		t.Errorf("a steady owner should have the narrower window: %+v", found)
	}
	d.OneFactor = true
	if shared := d.search(owner, impostors); shared.Owner != shared.Impostor {
		t.Errorf("one factor: %+v", shared)
	}
}

func TestTheShippedNumbersWereFittedToTheShippedWeights(t *testing.T) {
	if id := fmt.Sprintf("%x", sha256.Sum256(shippedWeights)); Shipped().Weights != id {
		t.Errorf(`rule.json is for %s, and the weights are %s: run "make model"`, Shipped().Weights, id)
	}
}

func TestShortTextsAndYoungHistoriesRaiseTheScores(t *testing.T) {
	// This network says nothing either way.
	d := Learned{Model: &Model{Network: network.New(), Keyboard: Calibration{Short: 1, Young: 20, Script: 0.25}, Presses: Calibration{Young: 40}}}
	for _, c := range []struct {
		keys, entries, synthetic int
		pressesOnly              bool
		person, script           float64
	}{
		{16, 40, 0, false, 0.5, 0.25},
		{32, 40, 0, false, 0.5, 0.25},
		{8, 40, 0, false, 1.5, 1.25},
		{16, 10, 0, false, 2, 0.25},
		{16, 10, 5, false, 4, 0.25},
		{16, 1, 0, false, 4, 0.25},
		{8, 40, 0, true, 1, 0},
	} {
		owner := simulate.Owner(c.keys)
		score, entry := d.FitScript(Past{Entries: typed(owner, c.entries), Synthetic: c.synthetic}), owner.Type()
		if c.pressesOnly {
			entry = entry.PressesOnly()
		}
		if person, script := score(entry, nil); person != c.person || script != c.script {
			t.Errorf("%+v: got %v and %v", c, person, script)
		}
	}
}
