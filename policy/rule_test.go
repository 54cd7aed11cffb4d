package policy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/detector"
	"keyrhythm/detector/network"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// The tests through libpam and in the guest rely on this, at every strictness.
func TestSimulatedOwnerPassesFirstTimeWithAPhrase(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := policy.Policy{Detector: detector.Learned{}, Strictness: policy.Strict}
	lenient := policy.Policy{Detector: p.Detector, Strictness: policy.Lenient}
	for run := range 32 {
		i, spelled := run/2, [...]string{policy.Password: "Maple7wind" + strings.Repeat("orbit7Walnut", 5), policy.Phrase: "seven yellow kites drift above the quiet dunes"}
		lengths := [...]int{policy.Password: []int{8, 9, 10, 11, 12, 14, 21, 64}[i%8], policy.Phrase: 30 + i}
		for _, path := range paths {
			var profile policy.Profile
			var owner, thief [2]*simulate.Typist
			sample := func(text policy.Text, typist *simulate.Typist) policy.Sample {
				known := run % 2 * lengths[text]
				return policy.Sample{Text: text, Path: path, Entry: jittered(typist.Type(), 5, random), Characters: []rune(spelled[text][:known])}
			}
			for i, length := range lengths {
				text := policy.Text(i)
				owner[i], thief[i] = simulate.Owner(length), simulate.Impostor(length)
				for range text.EnrollmentSize() {
					p.Train(&profile, sample(text, owner[i]))
				}
			}
			forThief := profile.Clone()
			for range 10 {
				for name, verdict := range map[string]policy.Verdict{
					"password": p.JudgeAlone(&profile, sample(policy.Password, owner[0])),
					"phrase":   p.JudgeAlone(&profile, sample(policy.Phrase, owner[1])),
					"bad day":  p.JudgeAlone(&profile, sample(policy.Password, thief[0]), sample(policy.Phrase, owner[1])),
				} {
					if !verdict.Accepted() {
						t.Errorf("%v keys, path %d, %s: %+v", lengths, path, name, verdict)
					}
				}
				for text, typist := range thief {
					if verdict := lenient.JudgeAlone(forThief, sample(policy.Text(text), typist)); verdict.Score < verdict.Threshold+7 {
						t.Errorf("%v keys, path %d: the thief could be learned: %+v", lengths, path, verdict)
					}
				}
			}
		}
	}
}

// toldBoth is told, with the second hold less 100 ms as the script score.
type toldBoth struct{ told }

func (toldBoth) FitScript(detector.Past) detector.ScriptScorer {
	return func(entry rhythm.Entry, _ []rune) (person, script float64) {
		return float64(entry[0].Hold - 100), float64(entry[1].Hold - 100)
	}
}

// scripted is a profile of some texts, and a way to type them with chosen scores.
type scripted struct {
	policy.Policy
	profile policy.Profile
	typist  *simulate.Typist
}

func newScripted(texts ...policy.Text) *scripted {
	s := &scripted{Detector: toldBoth{}, typist: simulate.Owner(10)}
	for _, text := range texts {
		s.Enroll(&s.profile, samplesOf(text, policy.Keyboard, typed(s.typist, policy.EnrollmentSize)...)...)
	}
	return s
}

func (s *scripted) sample(text policy.Text, person, script float64) policy.Sample {
	entry := s.typist.Type()
	entry[0].Hold, entry[1].Hold = rhythm.Millis(100+person), rhythm.Millis(100+script)
	return policy.Sample{Text: text, Entry: entry}
}

func TestHowTextsAddUp(t *testing.T) {
	alone, both := newScripted(policy.Password), newScripted(policy.Password, policy.Phrase)
	alone.Detector, both.Detector = toldBoth{told{1, 0.5}}, toldBoth{told{1, 0.5}}
	password := func(person, script float64) policy.Sample { return both.sample(policy.Password, person, script) }
	phrase := func(person, script float64) policy.Sample { return both.sample(policy.Phrase, person, script) }
	for _, c := range []struct {
		name    string
		on      *scripted
		samples []policy.Sample
		excess  float64
	}{
		{"a close password, with no phrase to ask for", alone, []policy.Sample{password(-0.5, -9)}, 0.5},
		{"the same, with one", both, []policy.Sample{password(-0.5, -9)}, 0.5},
		{"a plain password", both, []policy.Sample{password(-2, -9)}, -1},
		{"a close phrase after a paste", both, []policy.Sample{phrase(-0.5, -9)}, 0.5},
		{"two close texts", both, []policy.Sample{password(-0.75, -9), phrase(-0.75, -9)}, -0.5},
		{"a second try counts for less than a second text", both, []policy.Sample{password(-0.75, -9), password(-0.75, -9)}, 0},
		{"a phrase makes up for a fumble", both, []policy.Sample{password(50, -9), phrase(-7, -9)}, -3},
		{"a lucky phrase does not", both, []policy.Sample{password(50, -9), phrase(-3, -9)}, 1},
		{"a stranger's phrase counts double", both, []policy.Sample{password(-5, -9), phrase(50, -9)}, 2},
		{"a perfect try is capped too", both, []policy.Sample{phrase(-50, -50)}, -11},
		{"a script", alone, []policy.Sample{password(-9, 0.5)}, 1.5},
		{"a script on the phrase", both, []policy.Sample{phrase(-9, 0.5)}, 1.5},
		{"each text is unlucky in one score", both, []policy.Sample{password(-6, 0), phrase(-1.5, -6)}, -0.5},
		{"each try is unlucky in one score", both, []policy.Sample{password(-3, 0), password(0, -3)}, -1},
		{"a script plays one text and a hand the other", both, []policy.Sample{password(-9, 3), phrase(3, -9)}, 7},
	} {
		if verdict := c.on.JudgeAlone(&c.on.profile, c.samples...); verdict.Combined-verdict.Threshold != c.excess || verdict.Accepted() != (c.excess <= 0) {
			t.Errorf("%s: %+v", c.name, verdict)
		}
	}
}

func TestTheCharactersAreScoredAndNeverKept(t *testing.T) {
	p, entries := standard(), typed(simulate.Owner(8), policy.EnrollmentSize+1)
	play := func(text string) (policy.Verdict, string) {
		var profile policy.Profile
		samples := samplesOf(policy.Password, policy.Keyboard, entries...)
		for i := range samples {
			samples[i].Characters, samples[i].Presses = []rune(text), entries[i].PressesOnly()
		}
		p.Enroll(&profile, samples[1:]...)
		verdict := p.JudgeAlone(&profile, samples[0])
		p.Teach(&profile, samples[:1])
		return verdict, fmt.Sprint(profile)
	}
	first, firstProfile := play("password")
	if second, secondProfile := play("elephant"); first.Score == second.Score || firstProfile != secondProfile {
		t.Errorf("the scores are %v and %v, and the profiles are the same: %t", first.Score, second.Score, firstProfile == secondProfile)
	}
	sample := policy.Sample{Characters: []rune("ab")}
	if sample.Wipe(); string(sample.Characters) != "\x00\x00" {
		t.Errorf("%q is left", sample.Characters)
	}
}

func TestHidingTheNameGainsNothing(t *testing.T) {
	s := newScripted(policy.Password, policy.Name)
	rapid.Check(t, func(t *rapid.T) {
		draw := func(text policy.Text) policy.Sample {
			return s.sample(text, rapid.Float64Range(-9, 9).Draw(t, "person"), rapid.Float64Range(-9, 9).Draw(t, "script"))
		}
		name, password := draw(policy.Name), draw(policy.Password)
		if with, without := s.JudgeAlone(&s.profile, name, password), s.JudgeAlone(&s.profile, password); with.Combined > without.Combined {
			t.Fatalf("with the name %+v, and without %+v", with, without)
		}
	})
	if verdict := s.JudgeAlone(&s.profile, s.sample(policy.Name, -5, -5), s.sample(policy.Password, 1, 1)); !verdict.Accepted() {
		t.Errorf("the owner's name did not help: %+v", verdict)
	}
	if verdict := s.JudgeAlone(&s.profile, s.sample(policy.Name, -9, -9)); verdict.Accepted() {
		t.Errorf("a name passed by itself: %+v", verdict)
	}
	s = newScripted(policy.Password, policy.Name, policy.Phrase)
	if verdict := s.JudgeAlone(&s.profile, s.sample(policy.Name, -9, -9), s.sample(policy.Phrase, 1, 1)); verdict.Accepted() {
		t.Errorf("a name counted with no password: %+v", verdict)
	}
}

func TestAPassTeachesNoEntryThatIsPlainlyAnothers(t *testing.T) {
	for excess, want := range map[float64]string{4: "[104]", -4: "[96]", 6.5: "[]"} {
		s := newScripted(policy.Password, policy.Phrase)
		s.Teach(&s.profile, []policy.Sample{s.sample(policy.Password, excess, -9)})
		holds := []rhythm.Millis{}
		for _, entry := range s.profile[policy.Password][0].History.Entries[policy.EnrollmentSize:] {
			holds = append(holds, entry[0].Hold)
		}
		if fmt.Sprint(holds) != want {
			t.Errorf("an excess of %v taught %v", excess, holds)
		}
	}
}

// These are tallies as version 0.2 stores them, of three of a thief's tries and of two of a script's.
func TestAStoredStreakStillCountsAgainstALuckyTry(t *testing.T) {
	p, owner := policy.Policy{Detector: told{1, 0.5}}, simulate.Owner(10)
	history, lucky := enrolled(p, policy.Keyboard, owner, policy.EnrollmentSize), owner.Type()
	lucky[0].Hold = 97
	for _, stored := range []string{
		`{"rejections":3,"texts":[{"count":3,"total":9,"script":-2.5},{"count":0,"total":0},{"count":0,"total":0}]}`,
		`{"rejections":2,"texts":[{"count":2,"total":-4,"script":6},{"count":0,"total":0},{"count":0,"total":0}]}`,
	} {
		var streak policy.Streak
		if err := json.Unmarshal([]byte(stored), &streak); err != nil {
			t.Fatal(err)
		}
		if verdict := p.Judge(history, streak, lucky, policy.Keyboard); verdict.Accepted() || verdict.Streak.Rejections != streak.Rejections+1 {
			t.Errorf("after %s: %+v", stored, verdict)
		}
	}
}

func TestOnlyTypedEntriesAgeAHistory(t *testing.T) {
	p := policy.Policy{Detector: detector.Learned{Model: &detector.Model{Network: network.New(), Keyboard: detector.Calibration{Young: 30}}}}
	owner := simulate.Owner(8)
	history := enrolled(p, policy.Keyboard, owner, 30).CarryOver(password(8), password(8))
	p.Learn(&history, policy.Keyboard, typed(owner, 6)...)
	if verdict := p.Judge(&history, policy.Streak{}, owner.Type(), policy.Keyboard); verdict.Score != 5 {
		t.Errorf("with six entries and four that were carried over: %+v", verdict)
	}
}
