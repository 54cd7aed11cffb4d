package doctor

import (
	"os"
	"strings"
	"testing"

	"keyrhythm/internal/config"
)

const (
	unixFirst = "auth requisite pam_unix.so\n"
	ours      = "auth required pam_keyrhythm.so\n"
	counting  = "auth requisite pam_faillock.so preauth\nauth [success=ok default=1] pam_unix.so\n" +
		"auth [success=1 ignore=1 default=ignore] pam_keyrhythm.so\nauth [default=die] pam_faillock.so authfail"
	finger = "auth [success=1 default=ignore] pam_fprintd.so\n" + unixFirst + "auth required pam_permit.so\n" + ours
)

func TestStockDebianIsQuiet(t *testing.T) {
	root := machine(t, debian)
	expect(t, root, checkPAM(root, config.Default()).Findings)
}

func TestStacks(t *testing.T) {
	for name, c := range map[string]struct {
		stack string
		more  files
		want  []string
	}{
		"sound":                {stack: unixFirst + ours},
		"an unknown primary":   {stack: "auth requisite pam_radius_auth.so\n" + ours},
		"a second factor":      {stack: "auth requisite pam_u2f.so\n" + unixFirst + ours},
		"a finger that's done": {stack: "auth sufficient pam_fprintd.so\n" + unixFirst + ours},
		"odd spelling": {stack: "  AUTH\tRequisite \\\n\n  pam_unix.so # note \\\n" +
			"-auth [ success = ok ignore=ignore  default=bad ] /lib/security/pam_keyrhythm.so"},
		"done ends only a substack": {stack: "auth substack inner-auth\n" + ours,
			more: files{"etc/pam.d/inner-auth": "auth sufficient pam_unix.so\nauth required pam_deny.so\n"},
			want: []string{"warning: …test:2: the module is called even after pam_unix.so fails"}},
		"done in an include ends all": {stack: "auth include /etc/pam.d/inner-auth\n" + ours,
			more: files{"etc/pam.d/inner-auth": "auth sufficient pam_unix.so\nauth requisite pam_deny.so\n"},
			want: []string{"error: /etc/pam.d/inner-auth:1: the module is skipped after pam_unix.so…(test)"}},
		"absent":        {stack: unixFirst, want: []string{"error: …not in the auth stack after /etc/pam.d/test:1…pam-auth-update"}},
		"commented out": {stack: unixFirst + "#" + ours, want: []string{"error: …not in the auth stack"}},
		"jumped over": {stack: unixFirst + "auth [success=1 default=ignore] pam_succeed_if.so user ingroup ops\n" + ours,
			want: []string{"error: …test:2: the module is skipped after pam_succeed_if.so"}},
		"optional": {stack: unixFirst + "auth optional pam_keyrhythm.so\n", want: []string{"error: …test:2: the module's refusal does not fail"}},
		"open when the daemon is down": {stack: unixFirst + "auth [success=ok ignore=ignore authinfo_unavail=ignore] pam_keyrhythm.so\n",
			want: []string{"error: …refusal does not fail"}},
		"primary": {stack: "auth [success=2 default=ignore] pam_unix.so\nauth [success=1 default=ignore] pam_keyrhythm.so\n" +
			"auth requisite pam_deny.so\nauth required pam_permit.so\n",
			want: []string{"error: …test:1: the module is skipped", "error: …test:2: the module could grant access alone"}},
		"alone":  {stack: ours, want: []string{"error: …test:1: the module could grant access alone"}},
		"before": {stack: ours + unixFirst, want: []string{"error: …test:1: the module comes before the password is checked at …test:2"}},
		"ignore is fatal": {stack: unixFirst + "auth [success=ok default=bad] pam_keyrhythm.so\n",
			want: []string{"error: …accounts that are not enrolled are refused"}},
		"a finger": {stack: finger, want: []string{`warning: …test:1: pam_fprintd.so needs no password…without_password = "skip"`}},

		"faillock counts":        {stack: counting, want: []string{"error: …test:4: …locks after 3 failures…before the recovery prompt"}},
		"faillock, deny=5":       {stack: counting + " deny=5", want: []string{"warning: …locks after 5 failures"}},
		"faillock, deny=0":       {stack: counting + " deny=0"},
		"faillock.conf":          {stack: counting, more: files{"etc/security/faillock.conf": "# deny = 2\r\n deny = 13\r\n"}},
		"faillock, another file": {stack: counting + " conf=/etc/f", more: files{"etc/f": "deny=2"}, want: []string{"error: …after 2 failures"}},
		"faillock has locked": {stack: "auth required pam_faillock.so preauth\n" + unixFirst + ours,
			want: []string{"warning: …test:3: the module is called while pam_faillock has the account locked"}},

		"passwd skips it": {stack: "password sufficient pam_unix.so\npassword requisite pam_deny.so\npassword required pam_keyrhythm.so\n",
			want: []string{"error: …test:1: the module is skipped…can change the password"}},

		"CRLF":            {stack: strings.ReplaceAll(unixFirst+ours, "\n", "\r\n"), want: []string{"error: …test:1: …carriage return"}},
		"byte-order mark": {stack: "\ufeff#%PAM-1.0\n" + unixFirst + ours, want: []string{"error: …test:1: …byte-order mark"}},
		"a bad control":   {stack: unixFirst + "auth needed pam_keyrhythm.so\n", want: []string{`error: …test:2: "needed" is not a control`}},
		"a missing file":  {stack: "auth include nowhere\n", want: []string{"error: …test:1: …/etc/pam.d/nowhere: no such file"}},
		"a circle":        {stack: "auth include test\n", want: []string{"error: …test:1: includes run in a circle"}},
		"no way to enroll": {more: files{"etc/pam.d/keyrhythm": "auth required pam_deny.so\n"},
			want: []string{"error: …nobody can enroll"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := machine(t, debian, files{"etc/pam.d/test": c.stack}, c.more)
			expect(t, root, checkPAM(root, config.Default()).Findings, c.want...)
		})
	}
}

func TestASharedFaultIsReportedOnce(t *testing.T) {
	root := machine(t, debian, files{"etc/pam.d/common-auth": unixFirst})
	expect(t, root, checkPAM(root, config.Default()).Findings, "common-auth:1…(chsh, login, other, polkit-1, su, su-l)")
}

func TestAMissingModuleIsFound(t *testing.T) {
	root := machine(t, debian)
	check(t, os.Remove(modulePath(root)))
	expect(t, root, checkPAM(root, config.Default()).Findings, "error: …pam_keyrhythm.so is missing")
}

func TestOurExamplesAreQuiet(t *testing.T) {
	for _, name := range []string{"fedora", "arch"} {
		example, err := os.ReadFile("../packaging/pam-examples/" + name)
		check(t, err)
		root := machine(t, files{
			"etc/pam.d/system-auth": string(example),
			"etc/pam.d/login":       "auth substack system-auth\npassword substack system-auth\n",
			"etc/pam.d/sudo":        "auth include system-auth\npassword include system-auth\n",
		})
		expect(t, root, checkPAM(root, config.Default()).Findings)
	}
}

func TestEnrollPointsToWithoutPassword(t *testing.T) {
	stack := files{"etc/pam.d/common-auth": finger}
	root := machine(t, debian, stack)
	expect(t, root, EnrollWarnings(root, "alice"), "pam_fprintd.so…without_password")
	root = machine(t, debian, stack, files{"etc/keyrhythm/config.toml": `without_password = "skip"`})
	expect(t, root, EnrollWarnings(root, "alice"))
}

func FuzzPAM(f *testing.F) {
	f.Add(debian["etc/pam.d/common-auth"])
	f.Add(counting + " deny=5 \\\n\nauth substack test\n@include test")
	root := machine(f, files{"etc/pam.d/test": ""})
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "..") {
			t.Skip("it could name a file outside the root")
		}
		check(t, os.WriteFile(root.Join("etc/pam.d/test"), []byte(text), 0o644))
		for _, finding := range checkPAM(root, config.Default()).Findings {
			if finding.Problem == "" || finding.Fix == "" {
				t.Errorf("incomplete finding %+v", finding)
			}
		}
	})
}
