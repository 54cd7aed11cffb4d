//go:build linux

package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyrhythm/e2e/rig"
	"keyrhythm/e2e/rig/keyboard"
	"keyrhythm/rhythm"
)

// withPhrase returns a machine on which Alice is enforced, and has a phrase.
func withPhrase(t *testing.T) people {
	t.Helper()
	p := peopleAt(newMachine(t))
	person := p.atKeyboard(rig.Password, p.owner)
	person.Phrase, person.NextPhrase = rig.Phrase, func() rhythm.Entry { return p.ownerHands(rig.Phrase) }
	var err error
	p.codes, err = p.Enroll(rig.Alice, person)
	p.must(err)
	return p
}

// onABadDay is the owner, whose password does not look like hers today.
func (p people) onABadDay(password string) *visitor {
	v := p.theOwner(password)
	v.hands = func(text string) rhythm.Entry {
		if text == password {
			return p.ownerHands.injured(text)
		}
		return p.ownerHands(text)
	}
	return v
}

// pasting makes the call with no keys for the password.
func (v *visitor) pasting(call rig.Call) rig.Result {
	call = v.prepare(call)
	v.m.forgetKeys()
	return v.m.login(call, nil).Result
}

func TestThePhraseLetsTheOwnerInAndNotTheThief(t *testing.T) {
	needRoot(t)
	for name, call := range map[string]rig.Call{"getty": console(), "locker": locker(), "ssh": rig.SSH("alice")} {
		t.Run(name, func(t *testing.T) {
			p := withPhrase(t)
			steady := p.theOwner(rig.Password)
			if steady.mustGetIn(call); strings.Contains(steady.screen(), rig.Phrase) {
				t.Errorf("the phrase was asked for with no doubt:\n%s", steady.screen())
			}
			owner := p.onABadDay(rig.Password)
			if owner.mustGetIn(call); !strings.Contains(owner.screen(), rig.Phrase) || p.status().Rejections != 0 {
				t.Errorf("%d rejections stand after:\n%s", p.status().Rejections, owner.screen())
			}
			thief := p.theThief(rig.Password)
			thief.retries = 30
			if thief.mustBeRefused(call); p.status().State != "locked" || p.status().Rejections != 10 {
				t.Errorf("%+v after:\n%s", p.status().Summary, thief.screen())
			}
			p.theOwner(rig.Password).withCode(p.codes[0]).mustGetIn(call)
		})
	}
}

func TestARejectionOutlastsAKillAtThePrompt(t *testing.T) {
	p := withPhrase(t)
	call := console()
	call.Answer = func(string) string {
		p.eventually("the write", func() bool { return strings.Contains(string(p.readStore()), `"rejections":1`) })
		p.status() // waits for the account's lock, and so for the commit to end
		p.Stop(syscall.SIGKILL)
		return ""
	}
	p.expect(rig.Unavailable, call, p.impostor)
	if p.must(p.Start()); p.status().Rejections != 1 {
		t.Errorf("%d rejections stand", p.status().Rejections)
	}
}

func TestNobodySeesThePhraseWithoutThePassword(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	p.must(p.Service("gate", "auth required pam_permit.so\nauth required "+p.Module()))
	unchecked := console()
	unchecked.Service = "gate"
	p.must(p.SetPassword("alice", "guess7Walnut")) // as if the locker's own stack passed anything
	for _, call := range []rig.Call{unchecked, locker()} {
		thief := p.theThief("guess7Walnut")
		if thief.mustBeRefused(call); strings.Contains(thief.screen(), rig.Phrase) || p.status().Rejections != 0 {
			t.Errorf("%s:\n%s", call.Service, thief.screen())
		}
	}
	if kept := string(p.onDisk()) + p.Journal() + p.cli("export") + p.cli("status", "alice", "--json"); strings.Contains(kept, rig.Phrase[:11]) {
		t.Error("the phrase is kept or shown in clear")
	}
}

func TestThePhraseAnswersAPaste(t *testing.T) {
	p := withPhrase(t)
	if owner := p.theOwner(rig.Password); owner.pasting(console()) != rig.Success {
		t.Errorf("the owner:\n%s", owner.screen())
	}
	thief := p.theThief(rig.Password)
	if thief.retries = 30; thief.pasting(console()) != rig.AuthError || p.status().State != "locked" {
		t.Errorf("the thief:\n%s", thief.screen())
	}
}

func TestThePhraseAnswersAPasswordThatChangedElsewhere(t *testing.T) {
	for name, password := range map[string]string{"ordinary": "maple9Harbour", "short": "tiny", "long": strings.Repeat("longer-", 10)} {
		for _, call := range []rig.Call{console(), rig.SSH("alice")} {
			t.Run(name+" "+call.Service, func(t *testing.T) {
				p := withPhrase(t)
				p.must(p.SetPassword("alice", password))
				p.theThief(password).mustBeRefused(call)
				p.cli("unlock", "alice")
				asked := 0
				for range 8 {
					owner := p.theOwner(password)
					owner.mustGetIn(call)
					asked += strings.Count(owner.screen(), rig.Phrase)
				}
				want := 5 // entries, after which a password is relied on
				if name != "ordinary" {
					want = 8
				}
				if asked != want {
					t.Errorf("the phrase was asked for %d times, want %d", asked, want)
				}
				p.theThief(password).mustBeRefused(call)
			})
		}
	}
}

func TestThePhraseAnswersAnUnknownLayout(t *testing.T) {
	p := withPhrase(t)
	// Each letter is on the next one's key.
	shifted := func(text string) string {
		return strings.Map(func(r rune) rune {
			if 'a' <= r && r <= 'z' {
				return 'a' + (r-'a'+1)%26
			}
			return r
		}, text)
	}
	logIn := func(who hands) (outcome rig.Outcome) {
		call := console()
		call.Answer = func(prompt string) string {
			if !strings.HasPrefix(prompt, "Phrase") {
				return ""
			}
			p.must(p.Keyboard.Type(shifted(rig.Phrase), who(rig.Phrase)))
			return rig.Phrase
		}
		p.must(p.Keyboard.Type(shifted(rig.Password), who(rig.Password)))
		return p.login(call, nil)
	}
	for i := range 6 {
		if outcome := logIn(p.ownerHands); outcome.Result != rig.Success || (len(outcome.Asked) == 0) != (i == 5) {
			t.Fatalf("login %d: %+v", i+1, outcome)
		}
	}
	p.theOwner(rig.Password).mustGetIn(console())
	if outcome := logIn(p.thiefHands); outcome.Result != rig.AuthError {
		t.Errorf("the thief: %+v", outcome)
	}
}

func TestTyposInThePhraseAreForgiven(t *testing.T) {
	p := withPhrase(t)
	const answer = "quiet rivet under seven green hills"
	call := console()
	call.Answer = func(string) string {
		entry := slices.Insert(p.ownerHands(rig.Phrase), 20, rhythm.Key{Hold: 60, Gap: 200}, rhythm.Key{Hold: 60, Gap: 200})
		p.must(p.Keyboard.Type(answer[:20]+"x\b"+answer[20:], entry))
		return answer
	}
	if outcome := p.expect(rig.Success, call, nil); len(outcome.Asked) != 1 {
		t.Errorf("asked %q", outcome.Asked)
	}
}

func TestALockerThatCannotAskTakesThePhraseFirst(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	call := locker()
	call.Service = "swaylock"
	unlock := func(want rig.Result, phrase hands, password rhythm.Entry) {
		t.Helper()
		p.must(p.Keyboard.Send(keyboard.Events(rig.Phrase+"\n", phrase(rig.Phrase)), 6*time.Second))
		if outcome := p.expect(want, call, always(password)); len(outcome.Asked) > 0 {
			t.Errorf("asked %q", outcome.Asked)
		}
	}
	p.expect(rig.AuthError, call, always(p.ownerHands.injured(rig.Password)), "Type your phrase and Enter")
	unlock(rig.Success, p.ownerHands, p.ownerHands.injured(rig.Password))
	unlock(rig.AuthError, p.thiefHands, p.thiefHands(rig.Password))
}

func TestSudoInsideSSHAsksForThePhrase(t *testing.T) {
	p := withPhrase(t)
	session, _ := p.serial(serialLogin())
	session.Expect(rig.Phrase)
	session.Expect("Phrase (or a recovery code): ")
	session.Send(rig.Phrase + "\r")
	session.Expect("too fast")
	p.expectReason("paste")
}

func TestThePhraseCanBeRequiredAtEveryLogin(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	p.must(p.Configure("[phrase_for.service]\ngdm-password = 'always'"))
	asks := func(call rig.Call) bool {
		owner := p.theOwner(rig.Password)
		owner.mustGetIn(call)
		return strings.Contains(owner.screen(), rig.Phrase)
	}
	greeter := console()
	greeter.Service = "gdm-password"
	if asks(console()) || !asks(greeter) {
		t.Error("the service's setting was not followed")
	}
	if first, second := p.cli("set", "alice", "--phrase", "always"), p.cli("set", "alice", "--phrase", "ALWAYS"); !strings.HasSuffix(first, "\nchanged\n") || !strings.HasSuffix(second, "\nunchanged\n") {
		t.Errorf("set said %q and then %q", first, second)
	}
	p.expect(rig.AuthError, console(), p.owner)
	if !asks(console()) || !asks(locker()) || !asks(rig.SSH("alice")) {
		t.Error("the account's setting was not followed")
	}
}

func TestSettingAPhraseTakesFullProofEvenInAPause(t *testing.T) {
	needRoot(t)
	p := peopleAt(enrolled(t))
	p.cli("pause", "alice", "--for", "1d")
	if thief := p.theThief(rig.Password); thief.runs(rig.Alice, "phrase") || p.status().HasPhrase {
		t.Fatalf("the thief:\n%s", thief.screen())
	}
	p.cli("unlock", "alice")
	owner := p.theOwner(rig.Password)
	if owner.takesPhrase = true; !owner.runs(rig.Alice, "phrase") || !p.status().HasPhrase {
		t.Fatalf("the owner:\n%s", owner.screen())
	}
	p.cli("resume", "alice")
	p.onABadDay(rig.Password).mustGetIn(console())
}

func TestAPhraseMayNotGiveThePasswordAway(t *testing.T) {
	p := peopleAt(enrolled(t))
	s := p.sit(rig.Root, "phrase", "alice")
	s.enter("Password for alice: ", rig.Password, nil)
	s.enter("Phrase 1 of 5: ", "a WALNUT tree grows by the old gate", nil)
	s.Expect("That cannot be used")
	s.enter("Phrase 1 of 5: ", "", nil)
	s.ends(false, "nothing was stored")
}

func TestAnOwnerIsToldIfANewPasswordIsInThePhrase(t *testing.T) {
	p := withPhrase(t)
	p.must(p.SetPassword("alice", "Green7hillside"))
	owner := p.theOwner("Green7hillside")
	if owner.mustGetIn(console()); !strings.Contains(owner.screen(), "gives away") {
		t.Errorf("she saw:\n%s", owner.screen())
	}
}

func TestAMissingPhraseIsSomethingToDoWhereItIsAlwaysAsked(t *testing.T) {
	needRoot(t)
	p := peopleAt(enrolled(t))
	if outcome := p.expect(rig.Success, console(), p.owner); len(outcome.Said) > 0 {
		t.Errorf("root let her go without one, and she is told %q", outcome.Said)
	}
	p.must(p.Configure("phrase_for.service.sudo = 'always'"))
	p.expect(rig.Success, console(), p.owner, `Run "keyrhythm setup" to add a phrase`)
	p.expectReport("enforced", "add a phrase")
	p.theOwner(rig.Password).mustSetUp()
	p.onABadDay(rig.Password).mustGetIn(console())
}

func TestAnImportedPhraseNeedsOneLoginToOutlastAPasswordChange(t *testing.T) {
	p := withPhrase(t)
	backup := p.backup()
	p.cli("delete", "alice")
	p.expectImport(backup, "1 changed")
	p.must(p.SetPassword("alice", newPassword))
	p.theOwner(newPassword).mustBeRefused(console())

	p.must(p.SetPassword("alice", rig.Password))
	p.theOwner(rig.Password).mustGetIn(console())
	p.must(p.SetPassword("alice", newPassword))
	p.theOwner(newPassword).mustGetIn(console())
}

func TestTheLoginNameIsLearnedWhereItIsTyped(t *testing.T) {
	p := peopleAt(enrolled(t))
	size := func() int { return len(p.sealOf("alice")) }
	logIn := func(want rig.Result, who hands, withName bool) {
		t.Helper()
		if withName {
			p.must(p.Keyboard.Send(keyboard.Events("alice\n", who("alice")), 6*time.Second))
		}
		p.expect(want, console(), always(who(rig.Password)))
		p.must(p.Settle())
	}
	start := size()
	logIn(rig.Success, p.ownerHands, false)
	without := size() - start
	if logIn(rig.Success, p.ownerHands, true); size()-start <= 2*without {
		t.Error("the name was not learned")
	}
	for range 6 {
		logIn(rig.Success, p.ownerHands, true)
	}
	logIn(rig.Success, p.ownerHands, false)
	logIn(rig.AuthError, p.thiefHands, true)
	logIn(rig.AuthError, p.thiefHands, false)
}
