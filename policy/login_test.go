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

func factsOf(owner person, withPhrase bool) policy.Facts {
	s := policy.Facts{Profile: &policy.Profile{}, SealOpened: true, PasswordClaimed: true, CanTime: true, Learns: true}
	standard().Enroll(s.Profile, samplesOf(policy.Password, policy.Keyboard, typed(owner.password, policy.EnrollmentSize)...)...)
	if withPhrase {
		standard().Enroll(s.Profile, samplesOf(policy.Phrase, policy.Keyboard, typed(owner.phrase, policy.PhraseEnrollmentSize)...)...)
	}
	return s
}

// script answers a login's requests.
type script struct {
	facts    policy.Facts
	evidence policy.Evidence
	answer   func(policy.Request) policy.Evidence
	asked    []policy.Request
}

func (s *script) Consider(decide func(policy.Facts, policy.Evidence) policy.Decision) policy.Decision {
	d := decide(s.facts, s.evidence)
	s.facts.Streaks = d.Streaks
	return d
}

func (s *script) Ask(step policy.Decision) {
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

func atConsole() policy.Login {
	return policy.Login{Policy: standard(), CanAsk: true, Privileged: true}
}

func run(login policy.Login, s policy.Facts, first policy.Evidence, who person) (policy.Decision, []policy.Request) {
	conversation := script{facts: s, evidence: first, answer: who.answers}
	return login.Run(&conversation), conversation.asked
}

func TestThePhraseAnswersWhatThePasswordCannot(t *testing.T) {
	for name, first := range map[string]func(*policy.Facts) policy.Evidence{
		"a bad day": func(*policy.Facts) policy.Evidence { return theThief().types(policy.Password) },
		"a paste":   func(*policy.Facts) policy.Evidence { return policy.Evidence{Missing: policy.NoTyping} },
		"a changed password": func(s *policy.Facts) policy.Evidence {
			s.Profile[policy.Password], s.NoPassword = nil, policy.PasswordChanged
			return policy.Evidence{Missing: policy.NoTyping}
		},
	} {
		owner := theOwner()
		s := factsOf(owner, true)
		if step, asked := run(atConsole(), s, first(&s), owner); step.Action != policy.Accept || !slices.Equal(asked, []policy.Request{policy.ForPhrase}) {
			t.Errorf("%s: the owner met %+v after %v", name, step, asked)
		}
		s = factsOf(owner, true)
		if step, asked := run(atConsole(), s, first(&s), theThief()); step.Action != policy.Refuse || !step.Streaks[policy.Keyboard].Locked || asked[len(asked)-1] != policy.ForCode {
			t.Errorf("%s: the thief met %+v after %v", name, step, asked)
		}
	}
}

func TestAlwaysPhraseTakesNoPasswordAlone(t *testing.T) {
	owner, login := theOwner(), atConsole()
	login.AlwaysPhrase = true
	s := factsOf(owner, true)
	if step, asked := run(login, s, owner.types(policy.Password), owner); step.Action != policy.Accept || len(asked) != 1 {
		t.Errorf("%+v after %v", step, asked)
	}
	// Nor does a phrase from an earlier conversation stand in.
	s.Streaks[policy.Keyboard].Texts[policy.Phrase] = policy.Tally{Count: 1, Total: -1}
	login.CanAsk = false
	if step, _ := run(login, s, owner.types(policy.Password), owner); step.Action != policy.Refuse || step.Reason != policy.PhraseNeeded {
		t.Errorf("with no phrase: %+v", step)
	}
	if step, _ := run(login, factsOf(owner, false), owner.types(policy.Password), owner); step.Action != policy.Accept {
		t.Errorf("an owner who has no phrase: %+v", step)
	}
}

func TestTrainingStartsAHistoryBesideTheOld(t *testing.T) {
	owner, hurt := theOwner(), theThief()
	s := factsOf(owner, false)
	passes := func(who person) bool {
		step, _ := run(atConsole(), s, who.types(policy.Password), who)
		return step.Action == policy.Accept
	}
	for size := 1; size <= policy.EnrollmentSize; size++ {
		if standard().Train(s.Profile, hurt.types(policy.Password).Samples[0]); s.Profile[policy.Password][1].History.Len() != size || passes(hurt) != (size >= 5) {
			t.Fatalf("after entry %d, it passes: %t", size, passes(hurt))
		}
	}
	if !passes(owner) || s.Profile[policy.Password][0].History.Len() != policy.EnrollmentSize {
		t.Error("the old history was harmed")
	}
}

func TestThePathsShareTheirTriesAndACodeClearsOne(t *testing.T) {
	owner, login := theOwner(), atConsole()
	login.CanAsk = false
	s := factsOf(owner, false)
	s.Streaks[policy.Terminal].Rejections = 9
	for tries := 1; tries <= 4; tries++ {
		d, _ := run(login, s, theThief().types(policy.Password), theThief())
		if s.Streaks = d.Streaks; d.Streaks[policy.Keyboard].Locked != (tries == 4) {
			t.Fatalf("after %d tries at the keyboard: %+v", tries, d.Streaks)
		}
	}
	d, _ := run(login, s, policy.Evidence{OtherProof: policy.RecoveryCode}, owner)
	if d.Streaks.TriesLeft(policy.Keyboard) != policy.MaxRejections || d.Streaks.TriesLeft(policy.Terminal) != 1 {
		t.Errorf("after a code at the keyboard: %+v", d.Streaks)
	}
}

// Whatever the caller, the account and the answers, a thief with no other proof is not accepted, and the conversation ends.
func TestNoConversationAcceptsAThief(t *testing.T) {
	owner, thief := theOwner(), theThief()
	accounts := []policy.Facts{factsOf(owner, false), factsOf(owner, true)}
	rapid.Check(t, func(t *rapid.T) {
		either := func(name string) bool { return rapid.Bool().Draw(t, name) }
		oneOf := func(reasons ...policy.Reason) policy.Reason { return rapid.SampledFrom(reasons).Draw(t, "reason") }
		login := policy.Login{
			Policy: standard(), CanAsk: either("ask"), Privileged: either("root"), Authorizes: either("command"), PasswordTimed: either("timed"),
			AlwaysPhrase: either("always"), Fallback: either("fallback"),
		}
		s := rapid.SampledFrom(accounts).Draw(t, "account")
		s.SealOpened, s.PasswordClaimed, s.CanTime = either("opened"), either("claimed"), either("time")
		s.Blocker, s.NoPassword = oneOf("", "", policy.Damaged, policy.TooFast), oneOf("", policy.PasswordChanged, policy.Uncheckable)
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
		conversation := script{facts: s, evidence: answer(0), answer: answer}
		step := login.Run(&conversation)
		if step.Action == policy.Accept || step.Action == policy.Waive || len(conversation.asked) > 2*policy.MaxRejections ||
			len(step.Learn) > 0 || step.Seal != policy.KeepSeal ||
			step.Streaks.Rejections() > policy.MaxRejections || !s.SealOpened && !s.PasswordClaimed && len(conversation.asked)+step.Streaks.Rejections() > 0 {
			t.Fatalf("%+v after %v, with %+v", step, conversation.asked, step.Streaks)
		}
	})
}
