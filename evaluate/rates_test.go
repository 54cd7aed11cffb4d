package evaluate_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/evaluate"
)

func TestCurve(t *testing.T) {
	for name, c := range map[string]struct {
		owners, impostors  []float64
		eer, auc, zeroMiss float64
	}{
		"apart":       {[]float64{1, 2}, []float64{3, 4}, 0, 1, 0},
		"reversed":    {[]float64{3, 4}, []float64{1, 2}, 1, 0, 1},
		"tied":        {[]float64{1, 1}, []float64{1}, 0.5, 0.5, 1},
		"overlapping": {[]float64{1, 2, 3, 5}, []float64{4, 6, 7, 8}, 0.25, 15.0 / 16, 0.25},
	} {
		curve := evaluate.NewCurve(c.owners, c.impostors)
		if curve.EER() != c.eer || curve.AUC() != c.auc || curve.ZeroMiss() != c.zeroMiss {
			t.Errorf("%s: EER %v, AUC %v, zero-miss %v", name, curve.EER(), curve.AUC(), curve.ZeroMiss())
		}
	}
}

func TestAUCIsTheShareOfPairsInOrder(t *testing.T) {
	scores := rapid.SliceOfN(rapid.SampledFrom([]float64{-2, 0, 0.5, 1, 3, 9}), 1, 20)
	rapid.Check(t, func(t *rapid.T) {
		owners, impostors := scores.Draw(t, "owners"), scores.Draw(t, "impostors")
		inOrder := 0.0
		for _, owner := range owners {
			for _, impostor := range impostors {
				if impostor > owner {
					inOrder++
				} else if impostor == owner {
					inOrder += 0.5
				}
			}
		}
		want := inOrder / float64(len(owners)*len(impostors))
		if got := evaluate.NewCurve(owners, impostors).AUC(); math.Abs(got-want) > 1e-9 {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
