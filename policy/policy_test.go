package policy_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/detector"
	"keyrhythm/detector/network"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

var paths = []policy.Path{policy.Keyboard, policy.Terminal}

func named(name string) policy.Policy {
	d, _ := detector.ByName(name)
	return policy.Policy{Detector: d, Strictness: policy.Balanced}
}

func standard() policy.Policy { return named(detector.Default) }

func typed(typist *simulate.Typist, n int) []rhythm.Entry {
	entries := make([]rhythm.Entry, n)
	for i := range entries {
		entries[i] = typist.Type()
	}
	return entries
}

func enrolled(p policy.Policy, path policy.Path, typist *simulate.Typist, n int) *policy.History {
	var history policy.History
	p.Learn(&history, path, typed(typist, n)...)
	return &history
}

// jittered moves every press and release by up to the given time, as an emulated keyboard does.
func jittered(entry rhythm.Entry, most rhythm.Millis, random *rand.Rand) rhythm.Entry {
	delay := func() rhythm.Millis { return most * rhythm.Millis(random.Float32()) }
	entry = slices.Clone(entry)
	pressed := delay()
	for i := range entry {
		next := delay()
		entry[i].Hold += delay() - pressed
		entry[i].Gap += next - pressed
		pressed = next
	}
	return entry
}

func withoutGaps(entry rhythm.Entry, positions ...int) rhythm.Entry {
	entry = slices.Clone(entry)
	for _, i := range positions {
		entry[i].Gap = rhythm.Missing()
	}
	return entry
}

func assertLockedOut(t *testing.T, p policy.Policy, history *policy.History, path policy.Path, typist *simulate.Typist) {
	t.Helper()
	var streak policy.Streak
	for try := 1; try <= policy.MaxRejections; try++ {
		verdict := p.Judge(history, streak, typist.Type(), path)
		if verdict.Reason != policy.Mismatch || verdict.Streak.Rejections != try {
			t.Fatalf("impostor's try %d: %+v", try, verdict)
		}
		streak = verdict.Streak
	}
}

// The demo and the tests through libpam and in the VM rely on this.
func TestSimulatedOwnerPassesAndImpostorFails(t *testing.T) {
	const logins = 120
	p := standard()
	for _, length := range []int{8, 9, 10, 11, 12, 13, 14, 16, 21, 28, 40, 64} {
		for _, path := range paths {
			t.Run(fmt.Sprintf("%d keys, path %d", length, path), func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(1, 2))
				owner, impostor := simulate.Owner(length), simulate.Impostor(length)
				history := enrolled(p, path, owner, policy.EnrollmentSize)
				for i := range logins {
					if i%40 == 0 {
						assertLockedOut(t, p, history, path, impostor)
					}
					entry := owner.Type()
					for variant, variation := range []rhythm.Entry{
						entry,
						withoutGaps(entry, random.IntN(length)),
						withoutGaps(entry, random.IntN(length), random.IntN(length)),
						withoutGaps(entry, length-1),
						jittered(entry, 5, random),
					} {
						verdict := p.Judge(history, policy.Streak{}, variation, path)
						if !verdict.Accepted() {
							t.Errorf("entry %d, variant %d: %+v", i, variant, verdict)
						}
					}
					p.Learn(history, path, entry)
				}
			})
		}
	}
}

func TestEveryDetectorWorksFromAnotherOnesEnrollment(t *testing.T) {
	for _, name := range detector.Names() {
		for _, path := range paths {
			t.Run(fmt.Sprintf("%s, path %d", name, path), func(t *testing.T) {
				p, owner := named(name), simulate.Owner(10)
				history := enrolled(standard(), path, owner, policy.EnrollmentSize)
				assertLockedOut(t, p, history, path, simulate.Impostor(10))
				passes := 0
				for _, entry := range typed(owner, 40) {
					if p.Judge(history, policy.Streak{}, entry, path).Accepted() {
						passes++
						p.Learn(history, path, entry)
					}
				}
				if passes < 20 {
					t.Errorf("the owner passed %d times in 40", passes)
				}
			})
		}
	}
}

func TestShortHistoriesTellOwnerFromImpostor(t *testing.T) {
	p := standard()
	for size := 1; size < policy.EnrollmentSize; size++ {
		owner := simulate.Owner(10)
		history := enrolled(p, policy.Keyboard, owner, size)
		assertLockedOut(t, p, history, policy.Keyboard, simulate.Impostor(10))
		if verdict := p.Judge(history, policy.Streak{}, owner.Type(), policy.Keyboard); !verdict.Accepted() {
			t.Errorf("with %d entries: %+v", size, verdict)
		}
	}
}

// told is a detector whose score is the first hold, less 100 ms.
type told struct{ margin, correlation float64 }

func (d told) Scale(bool) detector.Scale {
	return detector.Scale{Threshold: -d.margin, Unit: 1, Margin: d.margin, Correlation: d.correlation}
}

func (told) Fit(detector.Past) detector.Scorer {
	return func(entry rhythm.Entry) float64 { return float64(entry[0].Hold - 100) }
}

func TestStreakIsJudgedTogether(t *testing.T) {
	for _, c := range []struct {
		name       string
		strictness policy.Strictness
		scores     []rhythm.Millis
		passes     bool // on the last try, and on none before
	}{
		{"at the threshold", policy.Balanced, []rhythm.Millis{0}, true},
		{"a lucky try after bad ones", policy.Balanced, []rhythm.Millis{2, 2, -1}, false},
		{"good tries make up for a bad one", policy.Balanced, []rhythm.Millis{1.5, -1, -1}, true},
		{"one fumble is capped", policy.Balanced, []rhythm.Millis{90, -4}, true},
		{"lenient", policy.Lenient, []rhythm.Millis{0.5}, true},
		{"strict", policy.Strict, []rhythm.Millis{-0.5}, false},
	} {
		p, owner := policy.Policy{Detector: told{}, Strictness: c.strictness}, simulate.Owner(10)
		history := enrolled(p, policy.Keyboard, owner, policy.EnrollmentSize)
		var verdict policy.Verdict
		for i, score := range c.scores {
			entry := owner.Type()
			entry[0].Hold = 100 + score
			verdict = p.Judge(history, verdict.Streak, entry, policy.Keyboard)
			if want := c.passes && i == len(c.scores)-1; verdict.Accepted() != want || want && verdict.Streak != (policy.Streak{}) {
				t.Errorf("%s, try %d: %+v", c.name, i+1, verdict)
			}
		}
	}
}

func TestOnlyAScoredTryAddsToTheWeightOfARetry(t *testing.T) {
	p, owner := policy.Policy{Detector: told{margin: 1, correlation: 0.5}}, simulate.Owner(10)
	history, entry := enrolled(p, policy.Keyboard, owner, policy.EnrollmentSize), owner.Type()
	entry[0].Hold = 99.25
	for before, want := range map[policy.Streak]policy.Streak{
		{}:                    streakOf(1, 1, -0.75),
		{Rejections: 3}:       streakOf(4, 1, -0.75), // after three pastes
		streakOf(1, 1, -0.75): {},
		streakOf(4, 4, -2):    streakOf(5, 5, -2.75),
	} {
		if got := p.Judge(history, before, entry, policy.Keyboard).Streak; got != want {
			t.Errorf("%+v became %+v, want %+v", before, got, want)
		}
	}
}

func streakOf(rejections, scored int, total float64) (streak policy.Streak) {
	streak.Rejections, streak.Texts[policy.Password] = rejections, policy.Tally{Count: scored, Total: total, Script: total}
	return streak
}

func TestAScriptsScoreRefusesByItself(t *testing.T) {
	net := network.New() // it takes every entry for the owner's, and for a script's
	net.Out[network.Person][0], net.Out[network.Script][0] = -10, 10
	for _, strictness := range []policy.Strictness{policy.Lenient, policy.Balanced, policy.Strict} {
		p, owner := policy.Policy{Detector: detector.Learned{Model: &detector.Model{Network: net, Presses: detector.Shipped().Presses}}, Strictness: strictness}, simulate.Owner(10)
		assertLockedOut(t, p, enrolled(p, policy.Terminal, owner, policy.EnrollmentSize), policy.Terminal, owner)
	}
}

func samplesOf(text policy.Text, path policy.Path, entries ...rhythm.Entry) (samples []policy.Sample) {
	for _, entry := range entries {
		samples = append(samples, policy.Sample{Text: text, Path: path, Entry: entry})
	}
	return samples
}

func TestReplayEarnsAStreakNoCredit(t *testing.T) {
	p := standard()
	history := enrolled(p, policy.Keyboard, simulate.Owner(10), policy.EnrollmentSize)
	verdict := p.Judge(history, streakOf(1, 1, 2), history.Entries[3], policy.Keyboard)
	if verdict.Reason != policy.Replay || verdict.Streak != streakOf(2, 1, 2) {
		t.Errorf("%+v", verdict)
	}
}

func TestTooLittleEvidence(t *testing.T) {
	p, owner := standard(), simulate.Owner(10)
	history := enrolled(p, policy.Keyboard, owner, policy.EnrollmentSize)
	for name, verdict := range map[string]policy.Verdict{
		"empty history":  p.Judge(&policy.History{}, policy.Streak{}, owner.Type(), policy.Keyboard),
		"another length": p.Judge(history, policy.Streak{}, simulate.Owner(11).Type(), policy.Keyboard),
		"no entry":       p.Judge(history, policy.Streak{}, nil, policy.Keyboard),
		"all blank":      p.Judge(history, policy.Streak{}, rhythm.Blank(11), policy.Keyboard),
		"half the gaps":  p.Judge(history, policy.Streak{}, withoutGaps(owner.Type(), 0, 2, 4, 6, 8), policy.Keyboard),
		"no holds":       p.Judge(history, policy.Streak{}, owner.Type().PressesOnly(), policy.Keyboard),
	} {
		if verdict.Reason != policy.TooLittle || verdict.Streak.Rejections != 1 {
			t.Errorf("%s: %+v", name, verdict)
		}
	}
}

func TestKeyboardHistoryJudgesTerminalEntries(t *testing.T) {
	p, owner := standard(), simulate.Owner(12)
	history := enrolled(p, policy.Keyboard, owner, policy.EnrollmentSize)
	assertLockedOut(t, p, history, policy.Terminal, simulate.Impostor(12))
	entry := owner.Type()
	verdict := p.Judge(history, policy.Streak{}, entry.PressesOnly(), policy.Terminal)
	if !verdict.Accepted() {
		t.Errorf("%+v", verdict)
	}
	if withHolds := p.Judge(history, policy.Streak{}, entry, policy.Terminal); withHolds != verdict {
		t.Errorf("holds sent over a terminal changed %+v to %+v", verdict, withHolds)
	}
}

func anyEntry(positions int) *rapid.Generator[rhythm.Entry] {
	odd := []float32{0, -1, 1e-40, 1e30, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()), 100}
	time := rapid.OneOf(rapid.Float32Range(0, 600), rapid.SampledFrom(odd))
	return rapid.Custom(func(t *rapid.T) rhythm.Entry {
		entry := make(rhythm.Entry, positions)
		for i := range entry {
			entry[i] = rhythm.Key{Hold: rhythm.Millis(time.Draw(t, "hold")), Gap: rhythm.Millis(time.Draw(t, "gap"))}
		}
		return entry
	})
}

func finite(v policy.Verdict) bool {
	sum := v.Score + v.Threshold + v.Combined + v.Streak.Texts[policy.Password].Total
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

func TestAnyNumbersGiveAFiniteVerdictAndLeaveTheHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entries := anyEntry(rapid.IntRange(1, 12).Draw(t, "positions"))
		past, entry := rapid.SliceOfN(entries, 0, 12).Draw(t, "past"), entries.Draw(t, "entry")
		path := rapid.SampledFrom(paths).Draw(t, "path")
		for _, name := range detector.Names() {
			var history policy.History
			p := named(name)
			p.Learn(&history, path, past...)
			before := encode(t, &history)
			if verdict := p.Judge(&history, policy.Streak{}, entry, path); !finite(verdict) {
				t.Fatalf("%s: %+v", name, verdict)
			}
			if !slices.Equal(before, encode(t, &history)) {
				t.Fatalf("%s changed the history", name)
			}
		}
	})
}

// BenchmarkJudge times what a login waits for.
func BenchmarkJudge(b *testing.B) {
	for _, name := range detector.Names() {
		for _, length := range []int{8, 15, 64} {
			b.Run(fmt.Sprintf("%s/%d", name, length), func(b *testing.B) {
				p, owner := named(name), simulate.Owner(length)
				stored, entry := encode(b, enrolled(p, policy.Keyboard, owner, policy.MaxHistory)), owner.Type()
				b.ReportAllocs()
				for b.Loop() {
					p.Judge(decode(b, stored), policy.Streak{}, entry, policy.Keyboard)
				}
			})
		}
	}
}

// A network can do anything on inputs unlike its training, and an ssh client can send any.
func TestWildTimingsNeverPass(t *testing.T) {
	p := standard()
	time := rapid.SampledFrom([]rhythm.Millis{0, 0.3, 5, 21, 2000, 6000, 16_000, 1e9, rhythm.Missing()})
	rapid.Check(t, func(t *rapid.T) {
		length, path := rapid.IntRange(rhythm.MinLength, 20).Draw(t, "length"), rapid.SampledFrom(paths).Draw(t, "path")
		history := enrolled(p, path, simulate.Owner(length), rapid.IntRange(1, 40).Draw(t, "entries"))
		entry := make(rhythm.Entry, length+1)
		for i := range entry {
			entry[i] = rhythm.Key{Hold: time.Draw(t, "hold"), Gap: time.Draw(t, "gap")}
		}
		if verdict := p.Judge(history, policy.Streak{}, entry, path); verdict.Accepted() {
			t.Fatalf("%+v", verdict)
		}
	})
}
