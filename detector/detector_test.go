package detector

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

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

func TestLearnedEasesScoresByTheOwnersOwnWithinLimits(t *testing.T) {
	var d Learned
	owner, other := simulate.Owner(12), simulate.Impostor(12)
	var past Past
	for range 30 {
		past.Entries = append(past.Entries, owner.Type())
	}
	entry := owner.Type()
	plain := d.Fit(past)(entry)
	if past.Tuning = d.Tune(past, 30); math.Abs(d.Fit(past)(entry)-plain-mostEase) > 1e-4 {
		t.Errorf("a steady owner's %.2f became %.2f", plain, d.Fit(past)(entry))
	}
	if again := d.Tune(past, 0); again != past.Tuning {
		t.Errorf("with no new entry, %+v became %+v", past.Tuning, again)
	}
	if after := d.Tune(Past{Entries: append(past.Entries, other.Type())}, 1); math.Abs(float64(after.Excess)-0.7) > 1e-4 {
		t.Errorf("one fumble gave an excess of %.2f", after.Excess)
	}
	if past.Tuning.Excess = 100; math.Abs(d.Fit(past)(entry)-plain+mostEase) > 1e-4 {
		t.Errorf("an unsteady owner's %.2f became %.2f", plain, d.Fit(past)(entry))
	}
}
