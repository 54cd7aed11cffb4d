package policy_test

import (
	"cmp"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"keyrhythm/evaluate"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// readyAfter returns how many logins it takes for an account to look like one person's, or zero if it never does.
func readyAfter(logins int, next func(login int) rhythm.Entry) int {
	profile := policy.Profile{policy.Password: {{}}}
	history := &profile[policy.Password][0].History
	for login := range logins {
		history.Entries = append(history.Entries, next(login))
		if standard().Readiness(&profile) == policy.OneTypist {
			return login + 1
		}
	}
	return 0
}

func TestOnlyOnePersonsAccountBecomesReady(t *testing.T) {
	for every, want := range map[int]int{2: 0, 3: 0, 6: 0, 24: 25, 1000: 25} {
		owner, other := simulate.Owner(10), simulate.Impostor(10)
		got := readyAfter(60, func(login int) rhythm.Entry {
			if login%every == every-1 {
				return other.Type()
			}
			return owner.Type()
		})
		if got != want {
			t.Errorf("with a second person at one login in %d, it was ready after %d", every, got)
		}
	}
}

func TestAStrayFirstLineDoesNotBlockReadiness(t *testing.T) {
	var profile policy.Profile
	p, owner := standard(), simulate.Owner(10)
	p.Observe(&profile, []policy.Sample{{Entry: simulate.Impostor(10).Type(), Keys: []uint16{1}}})
	for range 25 {
		p.Observe(&profile, []policy.Sample{{Entry: owner.Type(), Keys: []uint16{2}}})
	}
	if got := p.Readiness(&profile); got != policy.OneTypist {
		t.Errorf("the account is %s", got)
	}
}

func recordedPeople(t *testing.T) []evaluate.Subject {
	t.Helper()
	path := filepath.Join(cmp.Or(os.Getenv("DATA"), "../../shared/data"), "cmu.csv")
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs recorded typing: %v", err)
	}
	data, err := evaluate.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return data.Subjects
}

// docs/accuracy.md gives the figures that this logs.
func TestReadinessOnRecordedTyping(t *testing.T) {
	const logins, every = 80, 5 // ten a day
	people := recordedPeople(t)
	for _, c := range []struct {
		share       float64 // of the logins that are the second person's
		partners    int     // with whom each person shares an account, in turn
		least, most int     // accounts that become ready
	}{{0, 1, 33, 51}, {0.5, 4, 0, 0}, {0.2, 4, 0, 2}} {
		var ready []int
		for account := range c.partners * len(people) {
			owner, random := account%len(people), rand.New(rand.NewPCG(1, uint64(account)))
			if after := readyAfter(logins, func(login int) rhythm.Entry {
				typist := people[owner]
				if random.Float64() < c.share {
					typist = people[(owner+1+account/len(people))%len(people)]
				}
				return append(slices.Clone(typist.Rows[login*every].Entry[:10]), rhythm.Blank(1)...)
			}); after > 0 {
				ready = append(ready, after)
			}
		}
		slices.Sort(ready)
		t.Logf("with %.0f%% of the logins a second person's, %d of %d accounts are ready within %d logins, after %v", 100*c.share, len(ready), c.partners*len(people), logins, ready)
		if len(ready) < c.least || len(ready) > c.most {
			t.Errorf("%d to %d should be", c.least, c.most)
		}
	}
}
