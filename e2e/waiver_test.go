//go:build linux

package e2e

import (
	"strings"
	"testing"

	"keyrhythm/e2e/rig"
)

// waivers are the ways to let a visitor in whatever their rhythm.
var waivers = map[string]func(people, *visitor){
	"grant": func(p people, v *visitor) { v.code = p.grant()[0] },
	"code":  func(p people, v *visitor) { v.code = p.codes[8-p.status().CodesLeft] },
}

func TestAWaiverAdmitsOneLoginAndNobodyAfterIt(t *testing.T) {
	needRoot(t)
	for name, waive := range waivers {
		t.Run(name, func(t *testing.T) {
			p := peopleAt(enrolled(t))
			owner := p.theOwner(rig.Password)
			owner.hands = p.ownerHands.injured
			waive(p, owner)
			owner.mustGetIn(console())

			for _, call := range []rig.Call{console(), locker(), sudo(), rig.SSH("alice")} {
				p.theThief(rig.Password).mustBeRefused(call)
				p.cli("unlock", "alice")
			}
			if p.theThief(rig.Password).changesPassword(thiefsPassword) || p.theThief(rig.Password).runs(rig.Alice, "delete") {
				t.Fatal("the thief changed the password or deleted the profile")
			}
			p.cli("unlock", "alice")
			p.expectGuarded(rig.Password)
		})
	}
}

func TestATechnicianIsNotLearned(t *testing.T) {
	for name, waive := range waivers {
		t.Run(name, func(t *testing.T) {
			p := peopleAt(enrolled(t))
			for range 15 {
				p.theOwner(rig.Password).mustGetIn(console())
			}
			before := p.status().Entries
			technician := p.theThief(rig.Password)
			technician.trains, technician.takesPhrase = false, false
			for range 3 {
				technician.mustBeRefused(console())
			}
			waive(p, technician)
			technician.mustGetIn(console())
			if after := p.status().Entries; after != before {
				t.Errorf("%d entries became %d", before, after)
			}
			for range 3 {
				technician.mustBeRefused(console())
			}
			p.cli("unlock", "alice")
			p.expectGuarded(rig.Password)
		})
	}
}

func TestRetrainingKeepsTheOldRhythmToo(t *testing.T) {
	needRoot(t)
	for name, waive := range waivers {
		t.Run(name, func(t *testing.T) {
			p := peopleAt(enrolled(t))
			injured := p.theOwner(rig.Password)
			injured.hands, injured.trains = p.ownerHands.injured, true
			waive(p, injured)
			injured.mustGetIn(console())
			if injured.saw(`Run "keyrhythm setup"`); strings.Contains(injured.screen(), "Entry") {
				t.Fatalf("a login asked for entries:\n%s", injured.screen())
			}
			waive(p, injured)
			injured.retries = 0
			injured.mustSetUp()
			p.must(p.Restart())
			injured.mustGetIn(console())
			p.expectGuarded(rig.Password)
		})
	}
}

func TestACodeOnATerminalLeavesTheConsoleLocked(t *testing.T) {
	needRoot(t)
	p := peopleAt(enrolled(t))
	p.lockOut()
	// This sudo looks local, but is in a tmux attached over ssh: no keyboard here types for it.
	call := answering(sudo(), p.codes[0])
	p.forgetKeys()
	if outcome, err := p.RunOnTerminal(call); err != nil || outcome.Result != rig.Success {
		t.Fatalf("%+v, %v", outcome, err)
	}
	p.theThief(rig.Password).mustBeRefused(console())
	p.theOwner(rig.Password).mustBeRefused(console())
	p.theOwner(rig.Password).withCode(p.codes[1]).mustGetIn(console())
}
