//go:build linux

package e2e

import (
	"strings"
	"testing"
	"time"

	"keyrhythm/e2e/rig"
)

func TestAGrantGoesToWhoeverIsToldItsCodes(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	p.lockOut()
	codes := p.grant()
	if list := p.cli("list"); len(codes) != 2 || !strings.Contains(list, "2 out until") {
		t.Fatalf("%d codes, and the list:\n%s", len(codes), list)
	}
	for _, call := range []rig.Call{rig.SSH("alice"), console(), locker()} {
		p.theThief(rig.Password).mustBeRefused(call)
	}
	owner := p.theOwner(rig.Password).withCode(codes[0])
	owner.mustGetIn(console())
	owner.saw("someone knows it")
	p.expect(rig.AuthError, answering(console(), codes[0]), nil, "not an unused")
	if status := p.status(); status.GrantCodes != 1 || status.CodesLeft != 8 {
		t.Errorf("%d codes of the grant are out, and %d of her own are left", status.GrantCodes, status.CodesLeft)
	}
	p.cliFails(rig.Alice, "only root can", "grant", "alice", "--revoke")
	p.cli("grant", "alice", "--revoke")
	p.expect(rig.AuthError, answering(console(), codes[1]), nil, "not an unused")
	if list := p.cli("list"); strings.Contains(list, "out until") {
		t.Errorf("the list:\n%s", list)
	}
}

func TestAGrantLastsADayWhateverTheClockDoes(t *testing.T) {
	for name, steps := range map[string][]time.Duration{
		"a day passes": {day}, "and the clock is set back": {day, -20 * time.Hour}, "it is set back first": {-30 * time.Minute, day},
		"it was ten years fast": {-3650 * day},
	} {
		t.Run(name, func(t *testing.T) {
			m := enrolled(t)
			m.must(m.StepClock(0))
			codes := m.grant()
			m.expect(rig.Success, answering(console(), codes[0]), nil)
			for _, by := range steps {
				m.must(m.StepClock(by))
			}
			m.expect(rig.AuthError, answering(console(), codes[1]), nil, "not an unused")
		})
	}
}

func TestRevokingAGrantEndsASetupThatItProved(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	thief := p.theThief(rig.Password).withCode(p.grant()[0])
	thief.retries, thief.meanwhile = 0, once("Entry 5", func() { p.cli("grant", "alice", "--revoke") })
	thief.setsUp()
	thief.saw("nothing was stored")
	p.expectGuarded(rig.Password)
}
