//go:build linux

package e2e

import (
	"errors"
	"testing"
	"time"

	"keyrhythm/e2e/rig"
)

// logInForDays has the owner log in ten times a day, and decline any offer.
func (p people) logInForDays(password string, days int) {
	for range days {
		for range 10 {
			p.theOwner(password).getsIn(console())
		}
		p.must(p.StepClock(24 * time.Hour))
	}
}

func TestAnOverdueProfileThatCanJudgeCannotBeTakenOver(t *testing.T) {
	p := peopleAt(newMachine(t))
	p.must(errors.Join(p.Configure(require), p.StepClock(0)))
	p.logInForDays(rig.Password, 3)
	p.expectState("ready")
	p.must(p.StepClock(10 * 24 * time.Hour))
	p.expectState("overdue")

	thief := p.theThief(rig.Password)
	thief.mustBeRefused(console())
	thief.mustBeRefused(rig.SSH("alice"))
	pasted := thief.prepare(console())
	p.forgetKeys()
	p.expect(rig.AuthError, pasted, nil)

	owner := p.theOwner(rig.Password)
	owner.trains = true
	owner.mustGetIn(console())
	p.expectGuarded(rig.Password)
}
