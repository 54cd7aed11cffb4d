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
