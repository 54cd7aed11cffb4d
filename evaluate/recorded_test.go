package evaluate_test

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"testing"

	"keyrhythm/detector"
	"keyrhythm/evaluate"
)

func recorded(t *testing.T, name string) *evaluate.Data {
	t.Helper()
	path := filepath.Join(cmp.Or(os.Getenv("DATA"), "../../shared/data"), name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs recorded typing: %v", err)
	}
	data, err := evaluate.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The AUCs are Table 3 of Calot et al., and the EERs other than 0.105 are Killourhy and Maxion's.
func TestPublishedFiguresAreReproduced(t *testing.T) {
	cmu := recorded(t, "cmu.csv")
	for name, want := range map[string]struct {
		eer float64
		auc map[int]float64
	}{
		"euclidean":            {0.171, map[int]float64{1: 70.61, 10: 88.27}},
		"normalized-euclidean": {0.105, map[int]float64{1: 80.17, 10: 94.84}},
		"mahalanobis":          {0.110, map[int]float64{1: 80.43, 10: 94.60}},
		"scaled-manhattan":     {0.096, nil},
	} {
		o := options(t, evaluate.Classic, name)
		if got := run(t, cmu, o).EER; math.Abs(got-want.eer) > 0.001 {
			t.Errorf("%s: EER %.4f, want %.3f", name, got, want.eer)
		}
		o.Policy.Detector, _ = detector.WithFeatures(name, detector.H|detector.DD)
		for keys, auc := range want.auc {
			o.Keys = keys
			if got := 100 * run(t, cmu, o).AUC; math.Abs(got-auc) > 0.05 {
				t.Errorf("%s on %d keys: AUC %.2f%%, want %.2f%%", name, keys, got, auc)
			}
		}
	}
}

func TestPNNErrsNoMoreThanInThePaper(t *testing.T) {
	if r := run(t, recorded(t, "cmu.csv"), options(t, evaluate.Split, "pnn")); r.Owners.Rejected > 0.04 || r.Impostors.Accepted > 0.04 {
		t.Errorf("%+v, %+v", r.Owners, r.Impostors)
	}
}

func TestBlankingDoesNotHelpImpostors(t *testing.T) {
	data, o := recorded(t, "greyc-nislab-1.csv"), options(t, evaluate.Classic, detector.Default)
	data.Subjects, o.Enroll, o.Keys = data.Subjects[:40], 8, 10
	for _, o.PressesOnly = range []bool{false, true} {
		o.Blank = evaluate.Blanking{}
		plain := run(t, data, o).Impostors.Accepted
		for _, o.Blank = range []evaluate.Blanking{{Choice: evaluate.Random, Count: 1}, {Choice: evaluate.Random, Count: 4}, {Choice: evaluate.Slowest, Count: 1}, {Choice: evaluate.Slowest, Count: 3}} {
			if got := run(t, data, o).Impostors.Accepted; got > plain {
				t.Errorf("%v, presses only %t: %.4f pass, and %.4f without", o.Blank, o.PressesOnly, got, plain)
			}
		}
	}
}

// These are the headline rates of docs/accuracy.md, with a little room for another processor's rounding.
func TestHeadlineRatesDoNotSlip(t *testing.T) {
	atMost := func(name string, got, limit float64) {
		t.Helper()
		if !(got <= limit) {
			t.Errorf("%s is %.4f, over %.4f", name, got, limit)
		}
	}
	cmu, o := recorded(t, "cmu.csv"), options(t, evaluate.Daily, detector.Default)
	r := run(t, cmu, o)
	atMost("CMU: the EER", r.EER, 0.03)
	atMost("CMU: owners who type again", r.Logins.OverOne, 0.076)
	atMost("CMU: owners who need a code", r.Logins.OverTen, 0.004)
	atMost("CMU: impostors who get in", r.Logins.WithinTen, 0.015)
	o.Keys = 6
	atMost("CMU: impostors who get in on six keys", run(t, cmu, o).Logins.WithinTen, 0.025)
	o.Keys = 0
	o.Impostors = evaluate.Impostors{Source: evaluate.Average, Count: 1}
	atMost("CMU: average rhythms that get in", run(t, cmu, o).Logins.WithinTen, 0.03)

	password, o := recorded(t, "bbmas-password.csv"), options(t, evaluate.Classic, detector.Default)
	o.Phrase, o.Enroll = recorded(t, "bbmas-phrase.csv"), 5
	r = run(t, password, o)
	atMost("BB-MAS: the EER of both texts", r.PooledEER, 0.015)
	atMost("BB-MAS: owners rejected", r.Owners.Rejected, 0.06)
	atMost("BB-MAS: impostors accepted", r.Impostors.Accepted, 0.008)
	o.PressesOnly = true
	atMost("BB-MAS: the EER by presses", run(t, password, o).PooledEER, 0.066)
}
