//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"keyrhythm/e2e/rig"
	"keyrhythm/internal/remote"
)

// newPassword shares all but its end with the old one, and is typed much the same.
const newPassword = "orbit7Walrus"

// passwd is Alice changing her password at a console that cannot gather entries.
func (m *machine) passwd(to string, who typist) rig.Call {
	return rig.Call{
		Service: "passwd", User: "alice", TTY: "/dev/tty1", RealUID: rig.Alice.UID, Words: []string{"passwd"}, Password: rig.Password,
		Answer: func(prompt string) string {
			if !strings.Contains(strings.ToLower(prompt), "new password") {
				return ""
			}
			if who != nil {
				m.must(m.Keyboard.Type(to, who()))
			}
			return to
		},
	}
}

func (m *machine) expectPassword(want string) {
	m.t.Helper()
	if got, _ := os.ReadFile(m.Root.Join("/etc/passwords/alice")); string(got) != want {
		m.t.Fatalf("the password is %q, want %q", got, want)
	}
}

func (m *machine) expectFollowed() {
	m.t.Helper()
	m.must(m.Restart())
	call := withPassword(console(), newPassword)
	m.expect(rig.Success, call, m.owner)
	m.expectReason("match")
	m.expect(rig.AuthError, call, m.impostor)
}

func TestPasswdIsNoWayRound(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.expect(rig.AuthError, m.passwd(newPassword, nil), m.impostor)
	m.expect(rig.AuthError, m.passwd(newPassword, nil), nil)
	m.Stop(9)
	m.expect(rig.Unavailable, m.passwd(newPassword, nil), m.owner)
	m.expectPassword(rig.Password)
}

func TestAStackThatIgnoresTheVetoResealsNothing(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.Service("passwd", "password requisite "+m.PasswordModule()+"\npassword optional "+m.Module()))
	m.expect(rig.Success, m.passwd(newPassword, m.impostor), m.impostor)
	m.expect(rig.AuthError, withPassword(console(), newPassword), m.impostor, "password has changed")
}

func TestAChangeKeepsItsOwnTwoEntries(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.expect(rig.Success, m.passwd(newPassword, m.owner), m.owner)
	if entries := m.status().Entries; entries != 2 {
		t.Errorf("%d entries, want 2", entries)
	}
	m.expectFollowed()
}

func TestWithNoNewEntriesWhatCarriedOverIsJudged(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.expect(rig.Success, m.passwd(newPassword, nil), m.owner)
	m.expect(rig.AuthError, withPassword(console(), newPassword), m.impostor)
	m.cli("unlock", "alice")
	m.expectFollowed()
}

func TestPasswdAsksForNoEntriesAndSetupTakesThem(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	owner := p.theOwner(rig.Password)
	if !owner.changesPassword(unrelatedPassword) || strings.Contains(owner.screen(), "Entry") {
		t.Fatalf("passwd:\n%s", owner.screen())
	}
	owner.saw(`Run "keyrhythm setup" to teach it your new password`)
	p.theOwner(unrelatedPassword).mustSetUp().saw("Entry 10 of 10")
	p.expect(rig.Success, withPassword(console(), unrelatedPassword), always(p.ownerHands(unrelatedPassword)))
	p.expectGuarded(unrelatedPassword)
}

func TestAnExpiredPasswordAtLogin(t *testing.T) {
	m := enrolled(t)
	call := answering(console(), rig.Password, newPassword, newPassword)
	call.Words = []string{"expired"}
	m.expect(rig.AuthError, call, m.impostor) // login runs as root, and that excuses nothing
	m.cli("unlock", "alice")

	call = answering(console(), rig.Password, newPassword, newPassword)
	call.Words = []string{"auth", "expired"}
	m.expect(rig.Success, call, m.owner)
	m.expectFollowed()
}

func TestAChangeThatALaterModuleRefuses(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.Service("passwd", fmt.Sprintf(
		"password requisite %s\npassword required %s\npassword required pam_debug.so prechauthtok=success chauthtok=authtok_err",
		m.PasswordModule(), m.Module())))
	for _, attempted := range []string{newPassword, "orbit7Walker"} {
		if outcome := m.login(m.passwd(attempted, m.owner), m.owner); outcome.Result == rig.Success {
			t.Fatal("the change went through")
		}
		m.must(m.SetPassword("alice", rig.Password)) // as if the refusing module had been the one to write it
	}
	m.expect(rig.Success, console(), m.owner)
	if entries := m.status().Entries; entries != 13 {
		t.Errorf("%d entries, want the 10 enrolled and 3 since", entries)
	}
}

func TestTheOldPasswordOpensNothingAfterALogin(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.expect(rig.Success, m.passwd(newPassword, m.owner), m.owner)
	m.expectFollowed()
	m.must(m.SetPassword("alice", rig.Password))
	m.expect(rig.AuthError, console(), m.owner, "password has changed")
}

func TestRootSetsAPassword(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	chpasswd := func(password string) rig.Call {
		return answering(rig.Call{Service: "chpasswd", User: "alice", Words: []string{"passwd"}}, password, password)
	}
	if outcome := m.expect(rig.Success, chpasswd(rig.Password), nil); len(outcome.Said) > 0 {
		t.Errorf("setting the same password said %q", outcome.Said)
	}
	m.expect(rig.Success, console(), m.owner)

	m.expect(rig.Success, chpasswd(newPassword), nil, "keyrhythm grant alice")
	if problem := m.status().Problem; !strings.Contains(problem, "password has changed") {
		t.Errorf("status gives the problem as %q", problem)
	}
	m.expect(rig.AuthError, withPassword(console(), newPassword), m.owner) // a password alone never starts a profile

	m.Stop(9)
	m.expect(rig.Success, chpasswd("another7one"), nil)
}

func TestAChangeBehindPAMsBack(t *testing.T) {
	needRoot(t)
	call := withPassword(console(), newPassword)
	oldPassword := func(m *machine, who typist) rig.Call {
		call := call
		call.Answer = func(string) string { m.must(m.Keyboard.Type(rig.Password, who())); return rig.Password }
		return call
	}
	for name, reseal := range map[string]func(*machine){
		"old password": func(m *machine) {
			m.expect(rig.AuthError, oldPassword(m, m.impostor), m.impostor)
			m.expect(rig.AuthError, answering(call, "not the old one"), m.owner, "not what was asked for")
			m.cli("unlock", "alice")
			m.expect(rig.Success, oldPassword(m, m.owner), m.owner)
		},
		"code": func(m *machine) {
			m.expect(rig.Success, answering(call, m.codes[0]), m.owner, "keyrhythm setup")
			m.addsHistory(m.codes[1], m.atKeyboard(newPassword, m.owner))
		},
		"grant": func(m *machine) {
			codes := m.grant()
			m.expect(rig.Success, answering(call, codes[0]), m.owner)
			m.addsHistory(codes[1], m.atKeyboard(newPassword, m.owner))
		},
		"old password over ssh": func(m *machine) {
			call := withPassword(rig.SSH("alice"), newPassword)
			call.Answer = func(prompt string) string {
				request, _ := remote.ParsePrompt(prompt)
				answer := remote.Answer{Entry: m.owner().PressesOnly(), Text: []byte(newPassword)}
				if strings.Contains(prompt, "Previous password") {
					answer.Text = []byte(rig.Password)
				}
				return string(answer.Format(request.Nonce))
			}
			if outcome := m.expect(rig.Success, call, nil, "keyrhythm setup"); len(outcome.Asked) != 1 {
				m.t.Errorf("asked %q, want only the old password", outcome.Asked)
			}
			m.expect(rig.Success, withPassword(overSSH(m.owner), newPassword), nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := enrolled(t)
			m.must(m.SetPassword("alice", newPassword))
			reseal(m)
			m.expectFollowed()
		})
	}
}

func TestAnAccountThatWasOnlyEverObservedFollowsItsPassword(t *testing.T) {
	needRoot(t)
	m := newMachine(t)
	m.must(m.Configure(observeAll))
	m.enroll()
	m.expect(rig.Success, m.passwd(newPassword, nil), nil)
	m.eventually("the new seal", func() bool { return strings.Contains(m.Journal(), "reseal") })
	m.cli("set", "alice", "--mode", "enforce")
	m.expectFollowed()
}

func TestAPasswordThatCannotBeCheckedNeverSwitchesTheCheckOff(t *testing.T) {
	needRoot(t)
	for _, password := range []string{"tiny", strings.Repeat("long", 17), "with\ta7Tab", strings.Repeat("x", 5000)} {
		t.Run(fmt.Sprint(len(password)), func(t *testing.T) {
			m := enrolled(t)
			m.expect(rig.Success, m.passwd(password, nil), m.owner, "6 to 64 characters", "recovery code")
			call := withPassword(console(), password)
			m.expect(rig.AuthError, call, nil, "too short or too long")
			m.expect(rig.Success, answering(call, m.codes[0]), nil)
			if state := m.status().State; state != "enforced" {
				t.Errorf("the account is %s", state)
			}
		})
	}
}
