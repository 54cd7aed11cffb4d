//go:build linux

package e2e

import (
	"strings"
	"testing"

	"keyrhythm/e2e/rig"
)

func TestATrialGivesNoRightToCodesOrAPause(t *testing.T) {
	needRoot(t)
	for _, args := range [][]string{{"recovery"}, {"pause", "--for", "90d"}, {"enroll", "--add"}} {
		t.Run(strings.Join(args, " "), func(t *testing.T) {
			p := peopleAt(newMachine(t))
			codes := p.theOwner(rig.Password).enrolls(rig.Alice)
			if thief := p.theThief(rig.Password); thief.runs(rig.Alice, args...) {
				t.Errorf("it succeeded:\n%s", thief.screen())
			}
			p.theOwner(rig.Password).mustGetIn(console())
			p.expectGuarded(rig.Password)
			p.theThief(rig.Password).withCode(codes[0]).mustGetIn(console())
		})
	}
}

func TestATrialMadeOverSSHCanBeConfirmedAfterAPause(t *testing.T) {
	p := peopleAt(newMachine(t))
	p.enrollOverSSH()
	p.cli("pause", "alice", "--for", "2s")
	p.eventually("a login that ends the trial", func() bool {
		p.theOwner(rig.Password).mustGetIn(rig.SSH("alice"))
		return p.status().State == "enforced"
	})
	p.theThief(rig.Password).mustBeRefused(rig.SSH("alice"))
}
