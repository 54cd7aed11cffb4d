package policy_test

import (
	"math/rand/v2"
	"testing"

	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

func even(length int, hold, gap rhythm.Millis) rhythm.Entry {
	entry := rhythm.Blank(length + 1)
	for i := range length {
		entry[i] = rhythm.Key{Hold: hold, Gap: gap}
	}
	return entry
}

func TestScreenCatchesMachines(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, length := range []int{6, 8, 12, 64} {
		history := decode(t, encode(t, enrolled(standard(), policy.Keyboard, simulate.Owner(length), 50)))
		original := typed(simulate.Owner(length), 50)
		for _, stored := range original {
			pasteThenEnter, evenThenEnter := even(length, 0, 0), even(length, 60, 120)
			pasteThenEnter[length-1].Gap, evenThenEnter[length-1].Gap = 900, 900
			for name, c := range map[string]struct {
				entry rhythm.Entry
				want  policy.Reason
			}{
				"paste":                {even(length, 0, 0).PressesOnly(), policy.Paste},
				"paste, then Enter":    {pasteThenEnter, policy.Paste},
				"auto-type":            {jittered(even(length, 6, 12), 2, random), policy.Paste},
				"timer":                {jittered(even(length, 60, 120), 2, random), policy.Regular},
				"timer, then Enter":    {evenThenEnter, policy.Regular},
				"replay":               {stored, policy.Replay},
				"replay, presses only": {stored.PressesOnly(), policy.Replay},
				"replay, corrected":    {withoutGaps(stored, 2), policy.Replay},
				"replay, emulated":     {jittered(stored, 2, random), policy.Replay},
			} {
				if got := policy.Screen(history, c.entry); got != c.want {
					t.Errorf("%s of %d keys: got %s, want %s", name, length, got, c.want)
				}
			}
		}
	}
}

func TestScreenPassesTypingWithNoHistory(t *testing.T) {
	if got := policy.Screen(&policy.History{}, simulate.Owner(rhythm.MinLength).Type()); got != policy.Match {
		t.Errorf("got %s", got)
	}
}
