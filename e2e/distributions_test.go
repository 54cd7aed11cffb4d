//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keyrhythm/e2e/rig"
)

const mistyped = "orbit7Walnuy"

// authselectTemplate has the shape of authselect's sssd profile: features that add lines
// between the password modules, and conditions that jump over them.
const authselectTemplate = `auth required pam_env.so
auth required pam_faillock.so preauth silent {include if "with-faillock"}
auth sufficient pam_fprintd.so {include if "with-fingerprint"}
auth sufficient pam_u2f.so cue {include if "with-pam-u2f"}
auth [default=1 ignore=ignore success=ok] pam_localuser.so
auth sufficient pam_unix.so nullok
auth sufficient pam_systemd_home.so {include if "with-systemd-homed"}
auth [default=1 ignore=ignore success=ok] pam_usertype.so isregular
auth sufficient pam_sss.so forward_pass
auth required pam_faillock.so authfail {include if "with-faillock"}
auth required pam_deny.so

password sufficient pam_systemd_home.so {include if "with-systemd-homed"}
password requisite pam_pwquality.so
password requisite pam_pwhistory.so use_authtok {include if "with-pwhistory"}
password sufficient pam_unix.so use_authtok
password [success=1 default=ignore] pam_localuser.so
password sufficient pam_sss.so use_authtok
password required pam_deny.so
`

const allFeatures = "with-faillock with-fingerprint with-pam-u2f with-systemd-homed with-pwhistory"

func adaptTemplate(template string) ([]byte, error) {
	awk := exec.Command("awk", "-f", "../packaging/pam-examples/authselect.awk")
	awk.Stdin = strings.NewReader(template)
	return awk.CombinedOutput()
}

// fedora returns the adapted template as authselect would write it with these features.
func fedora(t *testing.T, features string) string {
	t.Helper()
	template, err := adaptTemplate(authselectTemplate)
	if err != nil {
		t.Fatalf("%v: %s", err, template)
	}
	conditional := regexp.MustCompile(`(.*)\{(in|ex)clude if "(.*)"\}\n`)
	return conditional.ReplaceAllStringFunc(string(template), func(line string) string {
		parts := conditional.FindStringSubmatch(line)
		if slices.Contains(strings.Fields(features), parts[3]) != (parts[2] == "in") {
			return ""
		}
		return parts[1] + "\n"
	})
}

func arch(t *testing.T) string {
	t.Helper()
	example, err := os.ReadFile("../packaging/pam-examples/arch")
	if err != nil {
		t.Fatal(err)
	}
	return string(example)
}

// useStack puts login and passwd on a distribution's lines. Of the modules that can let
// someone in, only the one named knows the account. pam_faillock is the real one.
func (m *machine) useStack(stack, knows string) {
	m.t.Helper()
	m.must(os.MkdirAll(m.Root.Join("/faillock"), 0o755))
	module := regexp.MustCompile(`pam_(\w+)\.so(.*)`)
	m.must(m.Service("system-auth", module.ReplaceAllStringFunc(stack, func(call string) string {
		parts := module.FindStringSubmatch(call)
		switch name := parts[1]; {
		case name == "keyrhythm":
			return m.Module()
		case name == "faillock":
			return "pam_faillock.so nodelay conf=/dev/null dir=" + m.Root.Join("/faillock") + parts[2]
		case name == knows && name != "fprintd" && name != "u2f":
			return m.PasswordModule()
		case name == "env":
			return call
		case name == knows, name == "localuser" && knows == "unix", slices.Contains([]string{"permit", "usertype", "pwquality", "pwhistory"}, name):
			return "pam_permit.so"
		}
		return "pam_deny.so"
	})))
	// Fedora's login uses substack, and most other services include.
	shared := m.Root.Join("/etc/pam.d/system-auth")
	m.must(m.Service("login", "auth substack "+shared+"\n"))
	m.must(m.Service("passwd", "password include "+shared+"\n"))
}

// onEachDistribution runs a test for a local account, with pam_faillock's default of three failures.
func onEachDistribution(t *testing.T, test func(*machine)) {
	needRoot(t)
	t.Parallel()
	for name, stack := range map[string]string{"fedora": fedora(t, "with-faillock"), "arch": arch(t)} {
		t.Run(name, func(t *testing.T) {
			m := enrolled(t)
			m.useStack(stack, "unix")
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
		m.expect(rig.Success, answering(console(), m.codes[0]), m.impostor, "Recovery code accepted")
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

func TestOtherAccountsAndFactorsKeepWorking(t *testing.T) {
	needRoot(t)
	t.Parallel()
	for name, c := range map[string]struct{ stack, module string }{
		"SSSD on Fedora":  {fedora(t, ""), "sss"},
		"homed on Fedora": {fedora(t, allFeatures), "systemd_home"},
		"homed on Arch":   {arch(t), "systemd_home"},
	} {
		t.Run(name, func(t *testing.T) {
			m := enrolled(t)
			m.useStack(c.stack, c.module)
			m.expect(rig.Success, console(), m.owner)
			m.expect(rig.Success, rig.Console("bob"), nil)
			m.expectSilentRefusal(withPassword(console(), mistyped))
			m.expect(rig.AuthError, console(), m.impostor)
			m.expect(rig.AuthError, m.passwd(newPassword, nil), m.impostor)
			m.expectPassword(rig.Password)
		})
	}
	t.Run("tokens on Fedora", func(t *testing.T) {
		m := enrolled(t)
		for _, token := range []string{"fprintd", "u2f"} {
			m.useStack(fedora(t, allFeatures), token)
			m.expect(rig.Success, withPassword(console(), ""), nil)
		}
	})
}

func TestDoctorAcceptsTheDistributionsStacks(t *testing.T) {
	m := newMachine(t)
	for _, stack := range []string{arch(t), fedora(t, ""), fedora(t, "with-faillock with-pwhistory"), fedora(t, allFeatures)} {
		m.must(m.Service("login", stack))
		if output := m.cli("doctor"); !strings.Contains(output, "Errors: 0. Warnings: 0.") {
			t.Errorf("%s\n%s", stack, output)
		}
	}
}

func TestATemplateOfAnotherShapeIsRefused(t *testing.T) {
	for _, template := range []string{
		"auth required pam_unix.so\n",
		strings.ReplaceAll(authselectTemplate, "auth required pam_deny.so\n", ""),
		authselectTemplate + "auth required pam_keyrhythm.so\n",
	} {
		if output, err := adaptTemplate(template); err == nil || !strings.Contains(string(output), "\nhint: ") {
			t.Errorf("%v:\n%s", err, output)
		}
	}
}
