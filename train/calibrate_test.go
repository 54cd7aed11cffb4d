package train

import (
	"math/rand/v2"
	"testing"

	"keyrhythm/detector"
	"keyrhythm/policy"
)

// madeUpLogins has impostors score lower against a short password and a young history.
func madeUpLogins(kinds []account) (all []*logins) {
	d := dice{rand.New(rand.NewPCG(1, 1))}
	for _, a := range kinds {
		l, ease := &logins{account: a, owners: 50}, 12/float64(a.keys)+6/float64(a.entries)
		for kind, mean := range [loginKinds]float64{ownerLogins: -4, impostorLogins: 5 - ease, blankingLogins: 4.5 - ease, scriptLogins: 9} {
			for range 150 {
				own, tries := d.normal(1.5), make([]try, 4)
				for i := range tries {
					tries[i] = try{policy.Password, a.keys, a.entries, mean + own + d.normal(1), -9, 0}
					if kind == blankingLogins {
						tries[i].blanks = 0.05
					}
				}
				l.add(kind, tries)
			}
		}
		all = append(all, l)
	}
	return all
}

func TestTheFitHoldsEveryKindOfAccountToTheLimit(t *testing.T) {
	const limit = 0.04
	kinds := []account{{keys: 6, entries: 10}, {keys: 15, entries: 10}, {keys: 6, entries: 60}, {keys: 15, entries: 60}}
	pools := pool(madeUpLogins(kinds), kinds)
	if unfitted := play(pools, detector.Calibration{Correlation: 1}); unfitted[0].BeforeOwner < 2*limit {
		t.Fatalf("there is nothing to fit: %+v", unfitted[0])
	}
	for _, r := range play(pools, fit(pools, limit)) {
		if max(r.Impostor, r.BeforeOwner) > 1.2*limit || r.Again > 0.25 {
			t.Errorf("%+v", r)
		}
	}
}
