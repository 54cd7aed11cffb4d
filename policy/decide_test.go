package policy_test

import (
	"slices"
	"testing"
	"time"

	"keyrhythm/policy"
	"keyrhythm/rhythm/simulate"
)

// The table in docs/architecture.md.
func TestTheFourWaysToBeAccepted(t *testing.T) {
	owner := theOwner()
	enrolled := factsOf(owner, true)
	proof := func(reason policy.Reason) policy.Evidence { return policy.Evidence{OtherProof: reason} }
	for _, way := range []struct {
		evidence       policy.Evidence
		reason         policy.Reason
		clears, learns bool
		outcome        policy.Outcome
		whileLocked    bool
	}{
		{owner.types(policy.Password), policy.Match, true, true, policy.PassedAtOnce, false},
		{proof(policy.RecoveryCode), policy.RecoveryCode, true, false, policy.Recovered, true},
		{proof(policy.EscrowCode), policy.EscrowCode, true, false, policy.Recovered, true},
		{proof(policy.GrantCode), policy.GrantCode, true, false, policy.Recovered, true},
		{proof(policy.OtherFactor), policy.OtherFactor, true, false, policy.Recovered, true},
		{proof(policy.AlreadyPassed), policy.AlreadyPassed, false, false, "", true},
	} {
		t.Run(string(way.reason), func(t *testing.T) {
			accepts := func(change func(*policy.Login, *policy.Facts)) (policy.Decision, bool) {
				login, facts := atConsole(), enrolled
				facts.Streaks = policy.Streaks{{Rejections: 2}, {Rejections: 3}}
				change(&login, &facts)
				d := login.Decide(policy.Progress{}, facts, way.evidence)
				return d, d.Action == policy.Accept
			}
			d, ok := accepts(func(*policy.Login, *policy.Facts) {})
			if !ok || d.Reason != way.reason || d.Outcome != way.outcome || (len(d.Learn) > 0) != way.learns || d.Warn ||
				(d.Streaks[policy.Keyboard].Rejections == 0) != way.clears || d.Streaks[policy.Terminal].Rejections != 3 {
				t.Errorf("got %+v", d)
			}
			if _, ok := accepts(func(_ *policy.Login, f *policy.Facts) { f.Streaks[policy.Keyboard].Locked = true }); ok != way.whileLocked {
				t.Errorf("accepted on a locked path: %t", ok)
			}
			if _, ok := accepts(func(_ *policy.Login, f *policy.Facts) { f.SealOpened, f.PasswordClaimed = false, false }); ok != (way.reason == policy.AlreadyPassed) {
				t.Errorf("accepted with no sign of the right password: %t", ok)
			}
			if _, ok := accepts(func(l *policy.Login, _ *policy.Facts) { l.Denied = true }); ok {
				t.Error("accepted from a caller that is denied")
			}
			if _, ok := accepts(func(_ *policy.Login, f *policy.Facts) { f.Blocker = policy.Replaced }); ok {
				t.Error("accepted against another enrollment")
			}
		})
	}
	for _, reason := range []policy.Reason{policy.Match, policy.Exempt, policy.Declined, "root-grant"} {
		for _, e := range []policy.Evidence{proof(reason), {Missing: reason}} {
			if d := atConsole().Decide(policy.Progress{}, factsOf(owner, true), e); d.Action == policy.Accept {
				t.Errorf("%+v is a fifth way", e)
			}
		}
	}
}

func TestTheOwnersNameDoesNotMakeUpForAStrangersPassword(t *testing.T) {
	const nameLength = 8
	name := simulate.Owner(nameLength)
	facts, login := factsOf(theOwner(), true), atConsole()
	standard().Enroll(facts.Profile, samplesOf(policy.Name, policy.Keyboard, typed(name, 10)...)...)
	login.CanAsk = false
	thief := theThief()
	for range 9 { // a name before a paste is no try, and earns nothing
		e := policy.Evidence{Samples: samplesOf(policy.Name, policy.Keyboard, name.Type())}
		if d := login.Decide(policy.Progress{}, facts, e); d.Action == policy.Accept || d.Streaks != facts.Streaks {
			t.Fatalf("a name alone: %+v", d)
		}
	}
	for try := range policy.MaxRejections {
		e := policy.Evidence{Samples: append(samplesOf(policy.Name, policy.Keyboard, name.Type()), thief.types(policy.Password).Samples...)}
		d := login.Decide(policy.Progress{}, facts, e)
		if facts.Streaks = d.Streaks; d.Action == policy.Accept {
			t.Fatalf("try %d passed: %+v", try, d.Verdict)
		}
	}
}

func TestOnlyWhatWasTypedShortlyBeforeAPassIsLearned(t *testing.T) {
	for wait, want := range map[time.Duration]int{10 * time.Second: 2, time.Minute: 1} {
		owner, login := theOwner(), atConsole()
		facts := factsOf(owner, true)
		first := login.Decide(policy.Progress{}, facts, theThief().types(policy.Password))
		facts.Streaks, facts.Uptime = first.Streaks, wait
		if d := login.Decide(first.Progress, facts, owner.types(policy.Phrase)); d.Action != policy.Accept || len(d.Learn) != want {
			t.Errorf("after %v: %+v", wait, d)
		}
	}
}

func TestProofFromATerminalTakesBothTexts(t *testing.T) {
	for withPhrase, want := range map[bool]policy.Request{true: policy.ForPhrase, false: policy.ForPassword} {
		owner, login := theOwner(), atConsole()
		login.Authorizes = true
		facts := policy.Facts{Profile: &policy.Profile{}, SealOpened: true, CanTime: true}
		standard().Enroll(facts.Profile, samplesOf(policy.Password, policy.Terminal, typed(owner.password, 10)...)...)
		if withPhrase {
			standard().Enroll(facts.Profile, samplesOf(policy.Phrase, policy.Terminal, typed(owner.phrase, 5)...)...)
		}
		atTerminal := func(request policy.Request) policy.Evidence {
			e := owner.answers(request)
			e.Path, e.Samples[0].Path = policy.Terminal, policy.Terminal
			return e
		}
		c := script{facts: facts, evidence: atTerminal(policy.ForPassword), answer: atTerminal}
		if d := login.Run(&c); d.Action != policy.Accept || !slices.Equal(c.asked, []policy.Request{want}) {
			t.Errorf("with a phrase: %t; %+v after %v", withPhrase, d, c.asked)
		}
	}
}

func TestOnlyTypingThatFailedIsWarnedOf(t *testing.T) {
	login := atConsole()
	login.CanAsk = false
	for _, missing := range []policy.Reason{policy.NoTiming, policy.Unanswered, policy.Declined, policy.NoTyping, policy.WrongCode} {
		if d := login.Decide(policy.Progress{}, factsOf(theOwner(), true), policy.Evidence{Missing: missing}); d.Warn || d.Action != policy.Refuse {
			t.Errorf("%s: %+v", missing, d)
		}
	}
	if d := login.Decide(policy.Progress{}, factsOf(theOwner(), true), theThief().types(policy.Password)); !d.Warn {
		t.Errorf("a thief: %+v", d)
	}
}

func TestANearMissIsNotLearned(t *testing.T) {
	owner, login := theOwner(), atConsole()
	facts := factsOf(owner, false)
	first := login.Decide(policy.Progress{}, facts, theThief().types(policy.Password))
	facts.Streaks = first.Streaks
	if d := login.Decide(first.Progress, facts, owner.types(policy.Password)); first.Request != policy.ForPasswordOrCode || d.Action != policy.Accept || len(d.Learn) != 1 {
		t.Errorf("%+v, and then %+v", first, d)
	}
}
