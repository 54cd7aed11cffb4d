package policy_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/detector"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// The tests through libpam and in the guest rely on this, at every strictness.
func TestSimulatedOwnerPassesFirstTimeWithAPhrase(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := policy.Policy{Detector: detector.Learned{}, Strictness: policy.Strict}
	lenient := policy.Policy{Detector: p.Detector, Strictness: policy.Lenient}
	for i := range 16 {
		lengths := [...]int{policy.Password: []int{8, 9, 10, 11, 12, 14, 21, 64}[i%8], policy.Phrase: 30 + i}
		for _, path := range paths {
			var profile policy.Profile
			var owner, thief [2]*simulate.Typist
			sample := func(text policy.Text, typist *simulate.Typist) policy.Sample {
				return policy.Sample{Text: text, Path: path, Entry: jittered(typist.Type(), 5, random)}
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
					if verdict := lenient.JudgeAlone(forThief, sample(policy.Text(text), typist)); verdict.Score < verdict.Threshold+10 {
						t.Errorf("%v keys, path %d: the thief could be learned: %+v", lengths, path, verdict)
					}
				}
			}
		}
	}
}

// toldBoth is told, with the second hold less 100 ms as the script score.
type toldBoth struct{ told }

func (toldBoth) FitScript(detector.Past) func(rhythm.Entry) (person, script float64) {
	return func(entry rhythm.Entry) (person, script float64) {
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
	password := func(person, script float64) policy.Sample { return both.sample(policy.Password, person, script) }
	phrase := func(person, script float64) policy.Sample { return both.sample(policy.Phrase, person, script) }
	for _, c := range []struct {
		name    string
		on      *scripted
		samples []policy.Sample
		passes  bool
	}{
		{"a close password, with no phrase to ask for", alone, []policy.Sample{password(-0.5, -9)}, true},
		{"the same, with one", both, []policy.Sample{password(-0.5, -9)}, false},
		{"a plain password", both, []policy.Sample{password(-2, -9)}, true},
		{"a close phrase after a paste", both, []policy.Sample{phrase(-0.5, -9)}, false},
		{"a phrase makes up for a fumble", both, []policy.Sample{password(50, -9), phrase(-7, -9)}, true},
		{"a lucky phrase does not", both, []policy.Sample{password(50, -9), phrase(-3, -9)}, false},
		{"a script", alone, []policy.Sample{password(-9, 0.5)}, false},
		{"each text is unlucky in one score", both, []policy.Sample{password(-6, 0), phrase(-1.5, -6)}, true},
		{"a script plays one text and a hand the other", both, []policy.Sample{password(-9, 3), phrase(3, -9)}, false},
	} {
		if verdict := c.on.JudgeAlone(&c.on.profile, c.samples...); verdict.Accepted() != c.passes {
			t.Errorf("%s: %+v", c.name, verdict)
		}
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
}

func TestAPassTeachesNoEntryThatIsPlainlyAnothers(t *testing.T) {
	for excess, want := range map[float64]string{4: "[104]", -4: "[96]", 10: "[]"} {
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

func TestALongPhraseWeighsMore(t *testing.T) {
	for length, passes := range map[int]bool{15: false, 36: true} {
		s := newScripted(policy.Password)
		password := s.sample(policy.Password, 50, -9)
		s.typist = simulate.Owner(length)
		s.Enroll(&s.profile, samplesOf(policy.Phrase, policy.Keyboard, typed(s.typist, policy.PhraseEnrollmentSize)...)...)
		if verdict := s.JudgeAlone(&s.profile, password, s.sample(policy.Phrase, -4.5, -9)); verdict.Accepted() != passes {
			t.Errorf("%d characters: %+v", length, verdict)
		}
	}
}
