//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"keyrhythm/e2e/rig"
	"keyrhythm/rhythm/simulate"
)

// useSufficientStack gives passwd the shape that it has on Debian with SSSD. The first
// line asks for the new password, as pam_pwquality does, and writes it where nothing reads it.
func (m *machine) useSufficientStack() {
	m.t.Helper()
	m.must(m.Write("/etc/passwords-unread/alice", rig.Password))
	m.must(m.Service("passwd", fmt.Sprintf(`
		password requisite %[1]s-unread
		password requisite %[2]s early
		password sufficient %[1]s
		password requisite pam_deny.so
		password requisite %[2]s
	`, m.PasswordModule(), m.Module())))
}

// typedChange is passwd with every password typed while it runs.
func (m *machine) typedChange(current string, who typist) rig.Call {
	call := m.passwd(newPassword, who)
	answerRest := call.Answer
	call.Password, call.Answer = "", func(prompt string) string {
		if !strings.HasPrefix(prompt, "Current password") {
			return answerRest(prompt)
		}
		m.must(m.Keyboard.Type(current, who()))
		return current
	}
	return call
}

func TestAnEarlyLineRefusesAThiefBeforeTheWrite(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.useSufficientStack()
	m.expect(rig.AuthError, m.typedChange(rig.Password, m.impostor), nil)
	m.expectPassword(rig.Password)

	m.useSufficientStack()
	m.Stop(9)
	m.expect(rig.Unavailable, m.typedChange(rig.Password, m.owner), nil)
	m.expectPassword(rig.Password)
}

func TestAnEarlyLineFollowsTheOwnersChange(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.useSufficientStack()
	call := m.typedChange(rig.Password, m.owner)
	// The rig's lines overlap in time, so the daemon cannot find the first, and asks for it again.
	answerRest := call.Answer
	call.Answer = func(prompt string) string {
		if strings.Contains(prompt, "ecovery code") {
			return answerRest("Current password")
		}
		return answerRest(prompt)
	}
	m.expect(rig.Success, call, nil)
	m.expectPassword(newPassword)
	m.expectFollowed()
}

func TestAnEarlyLineLeavesAChangeToAPlainOne(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.Service("passwd", fmt.Sprintf("password requisite %[2]s early\npassword requisite %[1]s\npassword requisite %[2]s\n",
		m.PasswordModule(), m.Module())))
	m.expect(rig.Success, m.passwd(newPassword, m.owner), m.owner)
	m.expectFollowed()
}

// The module's line comes first here, so it finds no current password, as after pam_systemd_home.
func TestACurrentPasswordThatNoModuleHasChecked(t *testing.T) {
	needRoot(t)
	m := newMachine(t)
	person := m.atKeyboard(rig.Password, m.owner)
	person.Phrase, person.NextPhrase = rig.Phrase, simulate.Owner(len(rig.Phrase)).Type
	_, err := m.Enroll(rig.Alice, person)
	m.must(err)
	m.must(m.Service("passwd", "password requisite "+m.Module()+"\npassword requisite "+m.PasswordModule()))

	if wrong := m.expect(rig.AuthError, m.typedChange("orbit7Wallet", m.owner), nil); len(wrong.Asked) != 1 ||
		strings.Contains(strings.Join(wrong.Said, ""), rig.Phrase) {
		t.Errorf("a wrong password was asked %q, and told %q", wrong.Asked, wrong.Said)
	}
	m.expect(rig.AuthError, m.typedChange(rig.Password, m.impostor), nil, rig.Phrase)
	m.expectPassword(rig.Password)

	m.cli("unlock", "alice")
	asked := m.expect(rig.Success, m.typedChange(rig.Password, m.owner), nil).Asked
	if want := []string{"Current password: ", "New password: ", "Retype new password: "}; !slices.Equal(asked, want) {
		t.Errorf("asked %q, want %q", asked, want)
	}
}
