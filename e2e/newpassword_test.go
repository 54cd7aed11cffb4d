//go:build linux

package e2e

import (
	"errors"
	"testing"

	"keyrhythm/e2e/rig"
)

// unrelatedPassword shares no pair of characters with the first, so no statistics carry over.
const unrelatedPassword = "mixed3Cheeky"

func greeter() rig.Call { return rig.Call{Service: "gdm-password", User: "alice", TTY: "/dev/tty1"} }

func TestAResetPasswordLeadsToAWorkingProfile(t *testing.T) {
	needRoot(t)
	for name, call := range map[string]rig.Call{"greeter": greeter(), "ssh": rig.SSH("alice")} {
		t.Run(name, func(t *testing.T) {
			p := peopleAt(enrolled(t))
			p.must(p.SetPassword("alice", unrelatedPassword))
			codes := p.grant()
			p.theOwner(unrelatedPassword).withCode(codes[0]).mustGetIn(call)
			if thief := p.theThief(unrelatedPassword); thief.setsUp() {
				t.Fatalf("the thief filled the empty seal:\n%s", thief.screen())
			}
			p.theOwner(unrelatedPassword).withCode(codes[1]).mustSetUp()
			p.must(p.Restart())
			p.expectGuarded(unrelatedPassword)
		})
	}
}

func TestAPasswordChangedAtAGreeterLeavesAWorkingProfile(t *testing.T) {
	p := withPhrase(t)
	owner, call := p.theOwner(rig.Password), greeter()
	owner.newPassword, owner.trains, call.Words = unrelatedPassword, true, []string{"auth", "expired"}
	if owner.mustGetIn(call); p.status().Entries != 2 {
		t.Errorf("%d entries after:\n%s", p.status().Entries, owner.screen())
	}
	p.expectGuarded(unrelatedPassword)
}

func TestAnObservedLoginWithANewPasswordLeavesSetupASealToFill(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	p.cli("set", "alice", "--mode", "observe")
	p.must(p.SetPassword("alice", unrelatedPassword))
	early := p.theOwner(unrelatedPassword)
	early.setsUp()
	early.saw("first log in with it")
	for range 15 {
		p.theThief(unrelatedPassword).mustGetIn(console())
	}
	p.expectReport("observed", "new password")
	p.theOwner(unrelatedPassword).mustSetUp()
	p.cli("set", "alice", "--mode", "enforce")
	p.expect(rig.Success, withPassword(console(), unrelatedPassword), always(p.ownerHands(unrelatedPassword)))
	p.expectGuarded(unrelatedPassword)
}

func TestAnImportedProfileWithAChangedPasswordAndThePhraseAlways(t *testing.T) {
	p := withPhrase(t)
	backup := p.backup()
	p.cli("delete", "alice")
	p.cli("import", backup)
	p.must(errors.Join(p.Configure(`phrase = "always"`), p.SetPassword("alice", newPassword)))
	owner := p.theOwner(newPassword)
	owner.oldPassword = rig.Password
	owner.mustGetIn(console())
	owner.saw(rig.Phrase)
	p.expectGuarded(newPassword)
}
