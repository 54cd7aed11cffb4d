//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"keyrhythm/e2e/rig"
)

const thiefsPassword = "amber4Falcon"

func TestAPasswordThatCannotBeCheckedDoesNotOutlastAPause(t *testing.T) {
	needRoot(t)
	for _, unusable := range []string{"tiny", strings.Repeat("long7", 13)} {
		t.Run(fmt.Sprint(len(unusable), " characters"), func(t *testing.T) {
			p := peopleAt(enrolled(t))
			p.cli("pause", "alice", "--for", "1d")
			if !p.theThief(rig.Password).changesPassword(unusable) || !p.theThief(unusable).changesPassword(rig.Password) {
				t.Fatal("passwd was refused during a pause")
			}
			p.cli("resume", "alice")
			p.expectState("enforced")
			if thief := p.theThief(rig.Password); thief.runs(rig.Alice, "delete") {
				t.Fatalf("the thief deleted the profile:\n%s", thief.screen())
			}
			p.cli("unlock", "alice")
			p.expectGuarded(rig.Password)
		})
	}
}

func TestAPasswordChangedInAPauseLeavesTheProfileTheOwners(t *testing.T) {
	needRoot(t)
	for way, equip := range map[string]func(people, *visitor){
		"old password": func(_ people, owner *visitor) { owner.oldPassword = rig.Password },
		"code":         func(p people, owner *visitor) { owner.code = p.codes[0] },
	} {
		t.Run(way, func(t *testing.T) {
			p := peopleAt(enrolled(t))
			p.cli("pause", "alice", "--for", "1d")
			if !p.theThief(rig.Password).changesPassword(thiefsPassword) {
				t.Fatal("passwd was refused during a pause")
			}
			for range 12 {
				p.theThief(thiefsPassword).mustGetIn(console())
			}
			p.cli("resume", "alice")
			thief := p.theThief(thiefsPassword)
			thief.oldPassword = rig.Password
			thief.mustBeRefused(console())

			owner := p.theOwner(thiefsPassword)
			equip(p, owner)
			owner.mustGetIn(console())
			p.theOwner(thiefsPassword).withCode(p.codes[1]).mustSetUp()
			p.expectGuarded(thiefsPassword)
		})
	}
}

func TestNothingIsLearnedInAPause(t *testing.T) {
	p := peopleAt(enrolled(t))
	p.cli("pause", "alice", "--for", "1d")
	for range 3 {
		p.theOwner(rig.Password).mustGetIn(console())
		p.theThief(rig.Password).mustGetIn(console())
	}
	if entries := p.status().Entries; entries != 10 {
		t.Errorf("%d entries, want the 10 enrolled", entries)
	}
}

func TestSettingTheClockBackRevivesNoPause(t *testing.T) {
	p := peopleAt(enrolled(t))
	p.cli("pause", "alice", "--for", "1h")
	p.must(p.StepClock(0))
	p.must(p.StepClock(2 * time.Hour))
	p.expectState("enforced")
	p.must(p.StepClock(-2 * time.Hour))
	if list := p.cli("list"); !strings.Contains(list, "enforced") {
		t.Errorf("the list:\n%s", list)
	}
	p.expectGuarded(rig.Password)
}
