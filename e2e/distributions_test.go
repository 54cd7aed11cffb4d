//go:build linux

package e2e

import (
	"os"
	"regexp"
	"testing"

	"keyrhythm/e2e/rig"
)

const mistyped = "orbit7Walnuy"

// onEachDistribution runs a test with login and passwd on the lines in packaging/pam-examples.
// pam_faillock is the real one, with its default of three failures.
func onEachDistribution(t *testing.T, test func(*machine)) {
	needRoot(t)
	t.Parallel()
	for _, name := range []string{"fedora", "arch"} {
		t.Run(name, func(t *testing.T) {
			m := enrolled(t)
			example, err := os.ReadFile("../packaging/pam-examples/" + name)
			m.must(err)
			m.must(os.Mkdir(m.Root.Join("/faillock"), 0o755))
			stack := string(example)
			for module, here := range map[string]string{
				`pam_unix\.so.*`:       m.PasswordModule(),
				`pam_keyrhythm\.so`:    m.Module(),
				`pam_faillock\.so`:     "pam_faillock.so nodelay conf=/dev/null dir=" + m.Root.Join("/faillock"),
				`pam_faildelay\.so.*`:  "pam_faildelay.so delay=0",
				`pam_pwquality\.so`:    "pam_permit.so",
				`pam_systemd_home\.so`: "pam_deny.so", // as for an account that is not systemd-homed's
			} {
				stack = regexp.MustCompile(module).ReplaceAllLiteralString(stack, here)
			}
			m.must(m.Service("system-auth", stack))
			// Fedora's login uses substack, and most other services include.
			shared := m.Root.Join("/etc/pam.d/system-auth")
			m.must(m.Service("login", "auth substack "+shared+"\n"))
			m.must(m.Service("passwd", "password include "+shared+"\n"))
			test(m)
		})
	}
}

// expectSilentRefusal checks that a login fails, and that our module had no say in it.
func (m *machine) expectSilentRefusal(call rig.Call) {
	m.t.Helper()
	before := len(m.status().Recent)
	if outcome := m.login(call, m.owner); outcome.Result == rig.Success || len(outcome.Asked) > 0 || len(m.status().Recent) != before {
		m.t.Fatalf("got %+v, want a refusal before the module", outcome)
	}
}

func TestDistributionsAcceptTheOwnerAndTheUnenrolled(t *testing.T) {
	onEachDistribution(t, func(m *machine) {
		for user, who := range map[string]typist{"alice": m.owner, "bob": nil} {
			call := rig.Console(user)
			call.Words = []string{"auth", "setcred"}
			m.expect(rig.Success, call, who)
			m.expectSilentRefusal(withPassword(call, mistyped))
		}
		m.expect(rig.AuthError, console(), m.impostor)
	})
}

func TestFaillockDoesNotStandBetweenAnOwnerAndACode(t *testing.T) {
	onEachDistribution(t, func(m *machine) {
		m.expectSilentRefusal(withPassword(console(), mistyped))
		m.lockOut()
		m.expect(rig.Success, answering(console(), m.codes[0]), m.impostor, "recovery code accepted")
	})
}

func TestFaillockStillLocksAfterWrongPasswords(t *testing.T) {
	onEachDistribution(t, func(m *machine) {
		for range 3 {
			m.expectSilentRefusal(withPassword(console(), mistyped))
		}
		m.expectSilentRefusal(answering(console(), m.codes[0]))
	})
}

func TestDistributionsGuardAPasswordChange(t *testing.T) {
	onEachDistribution(t, func(m *machine) {
		m.expectSilentRefusal(withPassword(m.passwd(newPassword, nil), mistyped))
		m.expect(rig.AuthError, m.passwd(newPassword, nil), m.impostor)
		m.expectPassword(rig.Password)
		m.cli("unlock", "alice")
		m.expect(rig.Success, m.passwd(newPassword, m.owner), m.owner)
		m.expectFollowed()
	})
}
