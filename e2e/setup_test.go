//go:build linux

package e2e

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyrhythm/e2e/rig"
	"keyrhythm/internal/wire"
)

// once calls do at the first prompt that has the text.
func once(text string, do func()) func(prompt string) {
	done := false
	return func(prompt string) {
		if !done && strings.Contains(prompt, text) {
			done = true
			do()
		}
	}
}

func TestSetupEnrollsANewUserWithoutSudo(t *testing.T) {
	needRoot(t)
	p := peopleAt(newMachine(t))
	p.cliFails(rig.Alice, "no terminal", "setup")
	owner := p.theOwner(rig.Password).mustSetUp()
	owner.saw("on trial")
	again := p.theOwner(rig.Password).mustSetUp()
	if again.saw("keyrhythm enroll"); strings.Contains(again.screen(), "Password") {
		t.Errorf("a trial was asked for more:\n%s", again.screen())
	}
	p.theOwner(rig.Password).mustGetIn(console())
	p.onABadDay(rig.Password).mustGetIn(console())
	p.expectGuarded(rig.Password)
	p.theThief(rig.Password).withCode(owner.codes()[7]).mustGetIn(locker())
}

func TestOnlyRootLetsAnEnrollmentGoWithoutAPhrase(t *testing.T) {
	needRoot(t)
	p := peopleAt(newMachine(t))
	for args, want := range map[string]string{"enroll --no-phrase": "only root", "setup": "cannot be skipped"} {
		owner := p.theOwner(rig.Password)
		if owner.trains = true; owner.runs(rig.Alice, strings.Fields(args)...) {
			t.Errorf("%s succeeded", args)
		}
		owner.saw(want)
	}
}

func TestSetupEnrollsThePhraseAloneWhereThePasswordHasNoRhythm(t *testing.T) {
	needRoot(t)
	p := peopleAt(newMachine(t))
	p.must(p.SetPassword("alice", "tiny"))
	owner := p.theOwner("tiny")
	if owner.takesPhrase = true; !owner.runs(rig.Root, "setup", "alice") {
		t.Fatal(owner.screen())
	}
	p.expectGuarded("tiny")
}

func TestSetupWithNothingWantingChangesNothingUnlessAsked(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	owner := p.theOwner(rig.Password)
	if !owner.runs(rig.Alice, "setup") || len(owner.codes()) > 0 || p.status().Entries != 10 {
		t.Fatalf("%d entries after:\n%s", p.status().Entries, owner.screen())
	}
	owner.saw("Nothing was changed")
}

func TestAHurtHandGetsInByACodeAndRetrainsBothTexts(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	hurt := func(code string) *visitor {
		v := p.theOwner(rig.Password).withCode(code)
		v.hands, v.retries = p.ownerHands.injured, 1
		return v
	}
	hurt(p.codes[0]).mustGetIn(console())
	hurt(p.codes[1]).mustSetUp()
	after := hurt("")
	after.mustGetIn(console())
	after.saw("A recovery code was used at")
	after.saw("Another way of typing was added")
	if result := hurt("").pasting(console()); result != rig.Success {
		t.Errorf("her phrase, typed with the hurt hand: %d", result)
	}
	p.expectGuarded(rig.Password)
}

func TestSetupRenewsCodesThatRunLow(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	for _, code := range p.codes[:5] {
		p.expect(rig.Success, answering(console(), code), nil)
	}
	p.expect(rig.Success, answering(console(), p.codes[5]), nil, "to get new recovery codes")
	fresh := p.theOwner(rig.Password).mustSetUp().codes()
	if status := p.cli("status", "alice"); !strings.Contains(status, "Your recovery codes were replaced") {
		t.Errorf("status:\n%s", status)
	}
	p.expect(rig.AuthError, answering(console(), p.codes[7]), nil)
	p.expect(rig.Success, answering(console(), fresh[0]), nil, "Your recovery codes were replaced")
}

func TestTheHelpdesksCodeOnlyAddsAHistory(t *testing.T) {
	needRoot(t)
	p := peopleAt(enrolled(t))
	for _, code := range p.codes[:7] {
		p.expect(rig.Success, answering(console(), code), nil)
	}
	escrow := shownCode.FindAllString(p.cli("recovery", "alice", "--escrow"), -1)
	hurt := p.theOwner(rig.Password).withCode(escrow[0])
	hurt.hands = p.ownerHands.injured
	if hurt.mustSetUp(); len(hurt.codes()) > 0 || p.status().HasPhrase || p.status().Entries != 20 {
		t.Errorf("%+v after:\n%s", p.status(), hurt.screen())
	}
}

// overTheNetwork has Alice's commands come from a session that the keyboard does not type for.
func (p people) overTheNetwork(v *visitor, command wire.Command) error {
	p.must(p.SetSeat(rig.Bob.UID))
	v.remote = true
	return v.commands(rig.Alice, command)
}

var usersCommands = []wire.Command{
	{Action: wire.ActionTest}, {Action: wire.ActionRecovery}, {Action: wire.ActionPhrase}, {Action: wire.ActionSetup},
	{Action: wire.ActionAdd}, {Action: wire.ActionPause, Duration: time.Hour}, {Action: wire.ActionResume},
}

func TestCommandsWorkOverSSHForTheOwnerAlone(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	p.must(p.Configure(`remote = "skip"`)) // which waives no proof
	for _, command := range usersCommands {
		if thief := p.theThief(rig.Password); p.overTheNetwork(thief, command) == nil {
			t.Fatalf("the thief ran %s:\n%s", command.Action, thief.screen())
		}
		p.cli("unlock", "alice")
		owner := p.theOwner(rig.Password)
		if owner.trains, owner.takesPhrase = true, true; p.overTheNetwork(owner, command) != nil {
			t.Fatalf("the owner could not run %s:\n%s", command.Action, owner.screen())
		}
		if command.Action != wire.ActionTest {
			owner.saw("Phrase (or a recovery code)")
		}
	}
	p.must(p.Configure(`remote = "deny"`))
	denied := p.theOwner(rig.Password)
	_ = p.overTheNetwork(denied, usersCommands[1])
	denied.saw("may not use its password remotely")
}

func TestProofFromATerminalIsAtTheStrictestSettingOfAnyService(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	threshold := func(settings string) float64 {
		p.must(errors.Join(p.Configure(settings), p.overTheNetwork(p.theOwner(rig.Password), usersCommands[0])))
		return *p.lastDecision().Threshold
	}
	if some, all := threshold("strictness_for.service.sudo = 'strict'"), threshold("strictness = 'strict'"); some != all || threshold("") <= all {
		t.Errorf("the threshold is %v, and %v where all is strict", some, all)
	}
}

func TestASetupThatIsLeftOpenStoresNothing(t *testing.T) {
	needRoot(t)
	for name, meanwhile := range map[string]func(people){
		"the owner enrolls": func(p people) { p.theOwner(rig.Password).enrolls(rig.Alice) },
		"root enrolls her":  func(p people) { p.enroll() },
		"root imports her": func(p people) {
			other := p.another()
			other.enroll()
			p.cli("import", other.backup())
		},
	} {
		for _, prompt := range []string{"Entry 2 of", "Phrase 5 of"} {
			t.Run(name+" at "+prompt, func(t *testing.T) {
				p := peopleAt(newMachine(t))
				thief := p.theThief(rig.Password)
				if thief.meanwhile = once(prompt, func() { meanwhile(p) }); thief.setsUp() || len(thief.codes()) > 0 {
					t.Fatalf("the thief:\n%s", thief.screen())
				}
				p.theOwner(rig.Password).mustGetIn(console())
				p.expectGuarded(rig.Password)
			})
		}
	}
}

func TestALoginThatIsLeftOpenIsNotJudgedByALaterEnrollment(t *testing.T) {
	p := withPhrase(t)
	owner := p.onABadDay(rig.Password)
	owner.meanwhile = once("Phrase", func() { p.theOwner(rig.Password).enrolls(rig.Root) })
	owner.mustBeRefused(console())
	owner.saw("replaced while you typed")
}

func TestAProofLapses(t *testing.T) {
	needRoot(t)
	for name, meanwhile := range map[string]func(people){
		"after two idle minutes": func(p people) { p.must(p.StepClock(121 * time.Second)) },
		"when the codes change":  func(p people) { p.cli("recovery", "alice") },
		"when the password changes": func(p people) {
			p.expect(rig.Success, answering(rig.Call{Service: "chpasswd", User: "alice", Words: []string{"passwd"}}, newPassword, newPassword), nil)
			p.must(p.SetPassword("alice", rig.Password))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := withPhrase(t)
			p.must(p.StepClock(0))
			v := p.theOwner(rig.Password)
			v.meanwhile = once("Entry 1 of", func() { meanwhile(p); v.hands = p.thiefHands })
			v.setsUp()
			v.saw("nothing was stored")
			p.expectGuarded(rig.Password)
		})
	}
}

func TestASetupThatIsCutShortLeavesTheOldProfileAndCodes(t *testing.T) {
	needRoot(t)
	cuts := map[string]func(people){"a killed daemon": func(p people) { p.Stop(syscall.SIGKILL) }}
	for _, disk := range failingDisks {
		cuts["a disk with "+disk.name] = func(p people) { p.must(disk.fail(p.Rig)) }
	}
	for name, cut := range cuts {
		t.Run(name, func(t *testing.T) {
			p := withPhrase(t)
			v := p.theOwner(rig.Password)
			v.trains, v.takesPhrase = true, true
			v.meanwhile = func(prompt string) {
				if strings.Contains(prompt, "Entry 1 of") {
					v.hands = p.thiefHands
				} else if strings.Contains(prompt, "Phrase 5 of") {
					cut(p)
				}
			}
			if v.runs(rig.Alice, "enroll") {
				t.Fatalf("it succeeded:\n%s", v.screen())
			}
			v.saw("still")
			p.must(errors.Join(p.AllowWrites(), p.Restart()))
			p.expectOldCodesWork()
			p.expectGuarded(rig.Password)
		})
	}
	t.Run("Ctrl-C", func(t *testing.T) {
		p := withPhrase(t)
		s := p.sit(rig.Alice, "setup")
		s.enter("Password for alice: ", rig.Password, p.owner)
		s.enter("Entry 1 of 10: ", rig.Password, p.impostor)
		s.Expect("Entry 2 of 10: ")
		s.Send("\x03")
		s.ends(false, "nothing was changed")
		p.expectOldCodesWork()
	})
}

func TestASpellOfObserveGivesAThiefNothing(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	p.cli("set", "alice", "--mode", "observe")
	for _, command := range []string{"enroll --add", "setup", "recovery", "phrase", "enroll", "delete"} {
		if thief := p.theThief(rig.Password); thief.runs(rig.Alice, strings.Fields(command)...) {
			t.Fatalf("%s succeeded:\n%s", command, thief.screen())
		}
		p.cli("unlock", "alice")
	}
	if p.theOwner(rig.Password).mustGetIn(console()); p.status().Entries != 10 {
		t.Error("a profile that has been enforced learned while it was observed")
	}
	p.cli("set", "alice", "--mode", "default")
	p.expectGuarded(rig.Password)
}

func TestASingleStepOfRootsDoesNotFinishAnEnrollment(t *testing.T) {
	p := rollingOut(t, `auto_enroll = "alice"`)
	p.theOwner(rig.Password).mustGetIn(console())
	p.learn()
	owner := p.theOwner(rig.Password)
	if owner.takesPhrase = true; !owner.runs(rig.Root, "phrase", "alice") {
		t.Fatal(owner.screen())
	}
	p.expectState("ready")
}
