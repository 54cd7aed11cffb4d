//go:build linux

package e2e

import (
	"strings"
	"testing"

	"keyrhythm/e2e/rig"
)

// unrelatedPassword shares no pair of characters with the first, so no statistics carry over.
const unrelatedPassword = "mixed3Cheeky"

func greeter() rig.Call { return rig.Call{Service: "gdm-password", User: "alice", TTY: "/dev/tty1"} }

// findsAWayBack has the owner log in at the console with a code at hand, and give any entries that are asked for.
func (p people) findsAWayBack(password string) {
	p.t.Helper()
	owner := p.theOwner(password).withCode(p.codes[0])
	owner.trains = true
	owner.admit(console())
	if strings.Contains(owner.screen(), "without corrections") {
		p.t.Errorf("the owner is blamed:\n%s", owner.screen())
	}
}

func TestAResetPasswordLeadsToAWorkingProfile(t *testing.T) {
	for name, login := range map[string]func(people){
		"greeter": func(p people) {
			owner := p.theOwner(unrelatedPassword)
			owner.trains = true
			owner.mustGetIn(greeter())
		},
		"greeter, skipping": func(p people) {
			p.theOwner(unrelatedPassword).mustGetIn(greeter())
			p.findsAWayBack(unrelatedPassword)
		},
		"plain ssh": func(p people) {
			p.expect(rig.Success, withPassword(rig.SSH("alice"), unrelatedPassword), nil)
			p.findsAWayBack(unrelatedPassword)
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := peopleAt(enrolled(t))
			p.must(p.SetPassword("alice", unrelatedPassword))
			p.cli("grant", "alice")
			login(p)
			p.must(p.Restart())
			p.expectGuarded(unrelatedPassword)
		})
	}
}

func TestAPasswordChangedAtAGreeterLeavesAWorkingProfile(t *testing.T) {
	p := peopleAt(enrolled(t))
	owner, call := p.theOwner(rig.Password), greeter()
	owner.newPassword, owner.trains, call.Words = unrelatedPassword, true, []string{"auth", "expired"}
	owner.mustGetIn(call)
	if entries := p.status().Entries; entries < 10 {
		t.Errorf("%d entries after:\n%s", entries, owner.screen())
	}
	p.expectGuarded(unrelatedPassword)
}

func TestAnObservedAccountLearnsAPasswordThatChangedElsewhere(t *testing.T) {
	p := peopleAt(enrolled(t))
	p.cli("set", "alice", "--mode", "observe")
	p.must(p.SetPassword("alice", unrelatedPassword))
	for range 15 {
		p.theOwner(unrelatedPassword).mustGetIn(console())
	}
	if status := p.status(); status.Judged == 0 || status.Problem != "" {
		t.Errorf("%d logins were scored; the problem is %q", status.Judged, status.Problem)
	}
	p.cli("set", "alice", "--mode", "enforce")
	p.expectGuarded(unrelatedPassword)
}
