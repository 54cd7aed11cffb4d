//go:build linux

package e2e

import (
	"errors"
	"testing"
	"time"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
)

// logInForDays has the owner log in ten times a day.
func (p people) logInForDays(password string, days int) {
	for range days {
		for range 10 {
			p.theOwner(password).getsIn(console())
		}
		p.must(p.StepClock(24 * time.Hour))
	}
}

func TestAnOverdueProfileThatCanJudgeCannotBeTakenOver(t *testing.T) {
	needRoot(t)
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
	owner.mustGetIn(console())
	owner.saw(`Run "keyrhythm setup" to finish enrolling`)
	owner.mustSetUp()
	p.expectGuarded(rig.Password)
}

func TestAnOverdueOwnerHasAWayInOnAFullDisk(t *testing.T) {
	for _, disk := range failingDisks {
		t.Run(disk.name, func(t *testing.T) {
			p := rollingOut(t, require)
			for _, by := range []time.Duration{11 * day, day} {
				p.theOwner(rig.Password).mustGetIn(console())
				p.must(p.StepClock(by))
			}
			p.must(disk.fail(p.Rig))
			p.expect(rig.AuthError, console(), p.owner, "keyrhythm grant")
			p.cli("grant", "alice")
			p.theOwner(rig.Password).mustGetIn(console())
		})
	}
}

func TestRejoiningRequireStartsANewGracePeriod(t *testing.T) {
	p := rollingOut(t, require+"\nauto_enroll = 'alice'")
	p.theOwner(rig.Password).mustGetIn(console())
	p.must(errors.Join(p.Write("/etc/keyrhythm/conf.d/10-rollout.toml", "auto_enroll = 'alice'"), p.Restart(), p.StepClock(100*day)))
	p.must(errors.Join(p.Write("/etc/keyrhythm/conf.d/10-rollout.toml", require), p.Restart()))
	p.theOwner(rig.Password).mustGetIn(console())
	p.expect(rig.Ignored, console(), nil, "Within 10 days")
}

func TestANewMemberOfRequireCannotPause(t *testing.T) {
	needRoot(t)
	p := peopleAt(enrolled(t))
	p.must(errors.Join(p.Write("/etc/group", "users:x:100:\nstaff:x:102:\n"), p.Configure(`require = "@staff"`)))
	time.Sleep(time.Second) // nss_wrapper reads a file again only if its time has changed by that
	p.must(p.Write("/etc/group", "users:x:100:\nstaff:x:102:alice\n"))
	p.cliFails(rig.Alice, "must stay enrolled", "pause", "--for", "1d")
}

func TestALearningAccountThatIsRenamedKeepsItsWayIn(t *testing.T) {
	p := rollingOut(t, `require = "@users"`)
	for range 3 {
		p.theOwner(rig.Password).mustGetIn(console())
	}
	p.renameAlice("alicia", rig.Password)
	p.theOwner(rig.Password).mustGetIn(rig.Console("alicia"))
	if status, err := p.Status(client.Account{Name: "alicia", UID: rig.Alice.UID}); err != nil || status.Entries != 3 {
		t.Errorf("%d entries, %v", status.Entries, err)
	}
}

func TestAnAccountWhoseMarkerCannotBeMadeIsNotReportedOverdue(t *testing.T) {
	p := rollingOut(t, require)
	p.must(p.RefuseNewFiles())
	p.theOwner(rig.Password).mustGetIn(console())
	p.must(p.StepClock(20 * day))
	p.expectState("observed")
	p.must(p.AllowWrites())
	p.expectState("overdue")
}
