package simulate

import (
	"math"
	"math/rand/v2"
	"testing"

	"keyrhythm/rhythm"
)

func TestOverSSHKeepsOnlyPressesAndTheirPace(t *testing.T) {
	random, owner := rand.New(rand.NewPCG(1, 1)), Owner(10)
	var bias, blur, gaps float64
	for range 500 {
		entry := owner.Type()
		entry[3].Gap = rhythm.Missing()
		for i, key := range OverSSH(entry, random) {
			if key.Hold.Known() || key.Gap.Known() != entry[i].Gap.Known() || key.Gap < 0 {
				t.Fatalf("%v became %v", entry[i], key)
			}
			if offset := float64(key.Gap - entry[i].Gap); key.Gap.Known() {
				bias, blur, gaps = bias+offset, blur+offset*offset, gaps+1
			}
		}
	}
	// Each end of a gap has a variance of 20²/12 from the clock and 5² from the delay.
	if want := math.Sqrt(2 * (400.0/12 + 25)); math.Abs(bias/gaps) > 0.5 || math.Abs(math.Sqrt(blur/gaps)-want) > 0.7 {
		t.Errorf("gaps moved by %v on average, with a spread of %v", bias/gaps, math.Sqrt(blur/gaps))
	}
}

func TestReleasesOverSSHKeepTheOrderOfEvents(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	missing := rhythm.Missing()
	entry := rhythm.Entry{{Hold: 99, Gap: 100}, {Hold: 101, Gap: 100}, {Hold: 80, Gap: missing}, {Hold: missing, Gap: 200}, {Hold: 80, Gap: missing}}
	var holds, blur float64
	for range 500 {
		seen := ReleasesOverSSH(entry, random)
		if seen[0].Hold > seen[0].Gap || seen[1].Hold < seen[1].Gap || seen[2].Gap.Known() || seen[3].Hold.Known() || !seen[3].Gap.Known() {
			t.Fatalf("%v became %v", entry, seen)
		}
		offset := float64(seen[4].Hold - entry[4].Hold)
		holds, blur = holds+float64(seen[4].Hold)/500, blur+offset*offset/500
	}
	// A hold of four whole ticks is moved by the two delays alone.
	if math.Abs(holds-80) > 1 || math.Abs(math.Sqrt(blur)-math.Sqrt(2*25)) > 1 {
		t.Errorf("a hold of 80 became %v on average, with a spread of %v", holds, math.Sqrt(blur))
	}
}
