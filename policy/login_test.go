package policy_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

const passwordLength, phraseLength = 12, 36

// person types both texts.
type person struct{ password, phrase *simulate.Typist }

func theOwner() person { return person{simulate.Owner(passwordLength), simulate.Owner(phraseLength)} }

func theThief() person {
	return person{simulate.Impostor(passwordLength), simulate.Impostor(phraseLength)}
}

func (p person) types(text policy.Text) policy.Evidence {
	typist := map[policy.Text]*simulate.Typist{policy.Password: p.password, policy.Phrase: p.phrase}[text]
	return policy.Evidence{Samples: samplesOf(text, policy.Keyboard, typist.Type())}
}

func standingOf(owner person, withPhrase bool) policy.Standing {
	s := policy.Standing{Profile: &policy.Profile{}, Streaks: &policy.Streaks{}, RightPassword: true}
	standard().Enroll(s.Profile, samplesOf(policy.Password, policy.Keyboard, typed(owner.password, policy.EnrollmentSize)...)...)
	if withPhrase {
		standard().Enroll(s.Profile, samplesOf(policy.Phrase, policy.Keyboard, typed(owner.phrase, policy.PhraseEnrollmentSize)...)...)
	}
	return s
}

// script answers a login's requests.
type script struct {
	standing policy.Standing
	evidence policy.Evidence
	answer   func(policy.Request) policy.Evidence
	asked    []policy.Request
}

func (s *script) Consider(decide func(policy.Standing, policy.Evidence) policy.Step) policy.Step {
	return decide(s.standing, s.evidence)
}

func (s *script) Ask(step policy.Step) {
	s.asked, s.evidence = append(s.asked, step.Request), s.answer(step.Request)
}

func (p person) answers(request policy.Request) policy.Evidence {
	switch request {
	case policy.ForPhrase:
		return p.types(policy.Phrase)
	case policy.ForPassword:
		return p.types(policy.Password)
	}
	return policy.Evidence{Missing: policy.Declined}
}

func atConsole() policy.Login { return policy.Login{Policy: standard(), CanAsk: true, CanTime: true} }

func run(login policy.Login, s policy.Standing, first policy.Evidence, who person) (policy.Step, []policy.Request) {
	conversation := script{standing: s, evidence: first, answer: who.answers}
	return login.Run(&conversation), conversation.asked
}

func TestThePhraseAnswersWhatThePasswordCannot(t *testing.T) {
	for name, first := range map[string]func(*policy.Standing) policy.Evidence{
		"a bad day": func(*policy.Standing) policy.Evidence { return theThief().types(policy.Password) },
		"a paste":   func(*policy.Standing) policy.Evidence { return policy.Evidence{Missing: policy.NoTyping} },
		"a changed password": func(s *policy.Standing) policy.Evidence {
			s.Profile[policy.Password], s.NoPassword = nil, policy.PasswordChanged
			return policy.Evidence{Missing: policy.NoTyping}
		},
	} {
		owner := theOwner()
		s := standingOf(owner, true)
		if step, asked := run(atConsole(), s, first(&s), owner); step.Action != policy.Accept || !slices.Equal(asked, []policy.Request{policy.ForPhrase}) {
			t.Errorf("%s: the owner met %+v after %v", name, step, asked)
		}
		s = standingOf(owner, true)
		if step, asked := run(atConsole(), s, first(&s), theThief()); step.Action != policy.Refuse || !s.Streaks[policy.Keyboard].Locked || asked[len(asked)-1] != policy.ForCode {
			t.Errorf("%s: the thief met %+v after %v", name, step, asked)
		}
	}
}

func TestAlwaysPhraseTakesNoPasswordAlone(t *testing.T) {
	owner, login := theOwner(), atConsole()
	login.AlwaysPhrase = true
	s := standingOf(owner, true)
	if step, asked := run(login, s, owner.types(policy.Password), owner); step.Action != policy.Accept || len(asked) != 1 {
		t.Errorf("%+v after %v", step, asked)
	}
	// Nor does a phrase from an earlier conversation stand in.
	s.Streaks[policy.Keyboard].Texts[policy.Phrase] = policy.Tally{Count: 1, Total: -1}
	login.CanAsk = false
	if step, _ := run(login, s, owner.types(policy.Password), owner); step.Action != policy.Refuse || step.Reason != policy.PhraseNeeded {
		t.Errorf("with no phrase: %+v", step)
	}
	if step, _ := run(login, standingOf(owner, false), owner.types(policy.Password), owner); step.Action != policy.Accept {
		t.Errorf("an owner who has no phrase: %+v", step)
	}
}

func TestTrainingStartsAHistoryBesideTheOld(t *testing.T) {
	owner, hurt := theOwner(), theThief()
	s := standingOf(owner, false)
	passes := func(who person) bool {
		*s.Streaks = policy.Streaks{}
		step, _ := run(atConsole(), s, who.types(policy.Password), who)
		return step.Action == policy.Accept
	}
	for size := 1; size <= policy.EnrollmentSize; size++ {
		if got := standard().Train(s.Profile, hurt.types(policy.Password).Samples[0]); got != size || passes(hurt) != (size >= 5) {
			t.Fatalf("entry %d made a history of %d, which passes: %t", size, got, passes(hurt))
		}
	}
	if !passes(owner) || s.Profile[policy.Password][0].History.Len() != policy.EnrollmentSize {
		t.Error("the old history was harmed")
	}
}

func TestACodeUnlocksOnePath(t *testing.T) {
	var streaks policy.Streaks
	streaks.Set(policy.Terminal, policy.Streak{Rejections: 7})
	streaks.Set(policy.Keyboard, policy.Streak{Rejections: 3})
	streaks.Set(policy.Keyboard, policy.Streak{})
	if streaks[policy.Keyboard].Locked || !streaks[policy.Terminal].Locked || streaks.TriesLeft() != policy.MaxRejections {
		t.Errorf("%+v", streaks)
	}
}

// Whatever the caller, the account and the answers, a thief with no voucher is not accepted, and the conversation ends.
func TestNoConversationAcceptsAThief(t *testing.T) {
	owner, thief := theOwner(), theThief()
	standings := []policy.Standing{standingOf(owner, false), standingOf(owner, true)}
	rapid.Check(t, func(t *rapid.T) {
		either := func(name string) bool { return rapid.Bool().Draw(t, name) }
		oneOf := func(reasons ...policy.Reason) policy.Reason { return rapid.SampledFrom(reasons).Draw(t, "reason") }
		login := policy.Login{
			Policy: standard(), CanAsk: either("ask"), CanTime: either("time"), PasswordTimed: either("timed"),
			AlwaysPhrase: either("always"), Fallback: either("fallback"),
		}
		s := rapid.SampledFrom(standings).Draw(t, "standing")
		s.Streaks, s.RightPassword = &policy.Streaks{}, either("right")
		s.Obstacle, s.NoPassword = oneOf("", "", policy.Damaged, policy.TooFast), oneOf("", policy.PasswordChanged, policy.Uncheckable)
		answer := func(policy.Request) policy.Evidence {
			switch rapid.IntRange(0, 3).Draw(t, "answer") {
			case 0:
				return thief.types(policy.Password)
			case 1:
				return thief.types(policy.Phrase)
			case 2:
				return policy.Evidence{Samples: samplesOf(policy.Phrase, policy.Keyboard, rhythm.Blank(phraseLength+1))}
			}
			return policy.Evidence{Missing: oneOf(policy.NoTyping, policy.NotYetTimed, policy.WrongAnswer, policy.WrongCode, policy.Declined)}
		}
		conversation := script{standing: s, evidence: answer(0), answer: answer}
		step := login.Run(&conversation)
		if step.Action == policy.Accept || step.Action == policy.Waive || len(conversation.asked) > 2*policy.MaxRejections ||
			s.Streaks.Rejections() > policy.MaxRejections || !s.RightPassword && len(conversation.asked)+s.Streaks.Rejections() > 0 {
			t.Fatalf("%+v after %v, with %+v", step, conversation.asked, s.Streaks)
		}
	})
}
