package doctor

import (
	"os"
	"strings"
	"testing"

	"keyrhythm/internal/config"
	"keyrhythm/internal/paths"
)

const (
	login    = "etc/pam.d/login"
	permit   = "auth required pam_permit.so\n"
	counting = "auth requisite pam_faillock.so preauth\nauth [success=ok default=1] pam_unix.so\n" +
		"auth [success=1 ignore=1 default=ignore] pam_keyrhythm.so\nauth [default=die] pam_faillock.so authfail"
	finger = "auth [success=1 default=ignore] pam_fprintd.so\n" + unixFirst + permit + ours
	face   = "auth [success=1 default=ignore] pam_face.so\n" + unixFirst + permit + ours

	fallback = "auth [success=2 ignore=2 cred_insufficient=ignore default=die] pam_keyrhythm.so fallback\n"
	factor   = "auth requisite pam_google_authenticator.so\n"
	report   = "auth requisite pam_keyrhythm.so factor_passed\n"
)

type stackCases map[string]struct {
	stack string
	more  files
	want  []string
}

// run examines each stack as the service login, and follows every fix.
func (cases stackCases) run(t *testing.T) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { expectFixed(t, machine(t, plain, files{login: c.stack}, c.more), c.want...) })
	}
}

func TestSoundStacks(t *testing.T) {
	stackCases{
		"plain":              {stack: unixFirst + ours},
		"an unknown primary": {stack: "auth requisite pam_radius_auth.so nullok\n" + ours},
		"a second factor":    {stack: "auth required pam_u2f.so nouserok\n" + unixFirst + ours},
		"a code as well":     {stack: "auth requisite pam_google_authenticator.so forward_pass\n" + unixFirst + ours},
		"unknown helpers":    {stack: "auth optional pam_greet.so\n" + unixFirst + ours + "auth optional pam_vault.so\n"},
		"odd spelling": {stack: "  AUTH\tRequisite \\\n\n  pam_unix.so # note \\\n" +
			"-auth [ success = ok ignore=ignore  default=die ] /lib/security/pam_keyrhythm.so"},
		"exempt": {stack: unixFirst, more: files{configFile: `exempt = ["login"]`}},
	}.run(t)
}

func TestWaysRound(t *testing.T) {
	stackCases{
		"absent":        {stack: unixFirst, want: []string{`error auth-missing:login:pam_unix: …add "auth requisite pam_keyrhythm.so" after /etc/pam.d/login:1`}},
		"commented out": {stack: unixFirst + "#" + ours, want: []string{"error auth-missing"}},
		"absent, after two sufficient lines": {
			stack: "auth [default=1 success=ok] pam_localuser.so\nauth sufficient pam_unix.so\nauth sufficient pam_sss.so forward_pass\nauth required pam_deny.so\n",
			want:  []string{`error auth-missing…replace /etc/pam.d/login:1 with "auth [success=ok default=4] pam_localuser.so"`}},
		"an unknown module ends the stack": {stack: "auth sufficient pam_unix_ng.so\n@include common-auth\n",
			want: []string{"error auth-skipped:login:pam_unix_ng: /etc/pam.d/login:1: the module can be skipped once pam_unix_ng.so succeeds…(login)…with the lines"}},
		"done in an include ends all": {stack: "auth include /etc/pam.d/inner-auth\n" + ours,
			more: files{"etc/pam.d/inner-auth": "auth sufficient pam_unix.so\nauth requisite pam_deny.so\n"},
			want: []string{"error auth-skipped:inner-auth:pam_unix"}},
		"jumped over": {stack: unixFirst + "auth [success=1 default=ignore] pam_succeed_if.so user ingroup ops\n" + ours,
			want: []string{"error auth-skipped:login:pam_succeed_if…=> remove /etc/pam.d/login:2"}},
		"optional": {stack: unixFirst + "auth optional pam_keyrhythm.so\n", want: []string{"error auth-refusal-ignored"}},
		"primary": {stack: "auth [success=2 default=ignore] pam_unix.so\nauth [success=1 default=ignore] pam_keyrhythm.so\nauth requisite pam_deny.so\n" + permit,
			want: []string{"error auth-skipped", "error auth-grants-alone"}},
		"a group needs no password": {stack: "auth sufficient pam_succeed_if.so user ingroup nopasswdlogin\n" + unixFirst + ours,
			want: []string{"warning auth-open:login:pam_succeed_if…=> remove /etc/pam.d/login:1"}},
		"anyone gets in":      {stack: "auth sufficient pam_permit.so\n" + unixFirst + ours, want: []string{"error auth-open:login:pam_permit"}},
		"a key is not needed": {stack: "auth sufficient pam_u2f.so nouserok\n" + unixFirst + ours, want: []string{`error auth-open…with "auth sufficient pam_u2f.so"`}},
		"a finger is enough":  {stack: "auth sufficient pam_fprintd.so\n" + unixFirst + ours, want: []string{"note no-password:pam_fprintd"}},
		"a card is enough": {stack: "auth [success=done ignore=ignore default=die] pam_sss.so require_cert_auth ignore_authinfo_unavail\n" + unixFirst + ours,
			want: []string{"note no-password:pam_sss"}},
		"a vendor's file": {more: files{"usr/etc/pam.d/kde": unixFirst},
			want: []string{"error auth-missing:kde…copy /usr/etc/pam.d/kde to /etc/pam.d/kde; then add"}},
		"/etc overrides a vendor's file": {stack: unixFirst + ours, more: files{"usr/lib/pam.d/login": unixFirst}},
	}.run(t)
}

func TestOrder(t *testing.T) {
	stackCases{
		"before the password": {stack: ours + unixFirst, want: []string{"error auth-unchecked"}},
		"wrong passwords": {stack: "auth required pam_unix.so\n" + ours,
			want: []string{`warning auth-wrong-passwords…that pam_unix.so refused…login:1 with "auth requisite pam_unix.so"`}},
		"wrong passwords, from an unknown module": {stack: "auth required pam_unix_ng.so\n" + ours, want: []string{"warning auth-wrong-passwords"}},
		"wrong passwords, with a key":             {stack: "auth required pam_unix.so\nauth requisite pam_u2f.so\n" + ours, want: []string{"warning auth-wrong-passwords"}},
		"a substack's failure goes on": {stack: "auth substack inner-auth\n" + ours,
			more: files{"etc/pam.d/inner-auth": "auth sufficient pam_unix.so\nauth required pam_deny.so\n"},
			want: []string{"warning auth-wrong-passwords"}},
		"ignore is fatal": {stack: unixFirst + "auth [success=ok default=bad] pam_keyrhythm.so\n", want: []string{"error auth-unenrolled-refused"}},
		"a jump is no success": {stack: "auth [success=1 default=ignore] pam_sss.so forward_pass\n" + unixFirst + ours,
			want: []string{`error auth-unenrolled-refused…add "auth required pam_permit.so" before`}},
		"required":           {stack: unixFirst + "auth required pam_keyrhythm.so\n", want: []string{`note auth-required…"auth requisite pam_keyrhythm.so"`}},
		"a finger":           {stack: finger, want: []string{`note asks-password:pam_fprintd: …without_password = "skip"`}},
		"a finger, skipping": {stack: finger, more: files{configFile: `without_password = "skip"`}},
	}.run(t)
}

func TestAnUnknownModuleMayLeaveNoPassword(t *testing.T) {
	root := machine(t, plain, files{login: face})
	expect(t, root, findings(root), "note may-ask-password:pam_face: pam_face.so may pass without a password")
	write(t, root.Join("etc/keyrhythm/conf.d/a.toml"), `without_password = "skip"`)
	expect(t, root, findings(root), `warning skips-check:pam_face…"ask" in /etc/keyrhythm/conf.d/a.toml`)
	follow(t, root, findings(root)[0].Fix)
	expect(t, root, findings(root), "note")

	// A module that changes passwords takes them too.
	write(t, root.Join("etc/pam.d/chpasswd"), "password requisite pam_face.so\npassword requisite pam_keyrhythm.so\n")
	expect(t, root, findings(root))
}

func TestPasswordChanges(t *testing.T) {
	const (
		quality = "password requisite pam_pwquality.so\n"
		early   = "password requisite pam_keyrhythm.so early\n"
		writers = "password sufficient pam_unix.so\npassword sufficient pam_sss.so\npassword required pam_deny.so\n"
	)
	stackCases{
		"early":           {stack: quality + early + writers},
		"absent":          {stack: quality + writers, want: []string{"error password-missing…can change the password"}},
		"exempt":          {stack: quality + writers, more: files{configFile: `exempt = ["login"]`}, want: []string{"error password-missing"}},
		"early, required": {stack: quality + strings.Replace(early, "requisite", "required", 1) + writers, want: []string{"error password-written-anyway"}},
		"early, too late": {stack: "password requisite pam_unix.so\n" + early, want: []string{"error password-skipped"}},
		"skipped": {stack: "password sufficient pam_unix.so\npassword requisite pam_deny.so\npassword requisite pam_keyrhythm.so\n",
			want: []string{"error password-skipped:login:pam_unix"}},
	}.run(t)
}

func TestFallback(t *testing.T) {
	with := func(old, new string) string { return unixFirst + strings.Replace(fallback+factor+report, old, new, 1) }
	two := func(first string) string {
		return unixFirst + strings.ReplaceAll(fallback, "=2", "=3") + first + factor + report
	}
	const repaired = "…with \"auth [success=2 ignore=2 cred_insufficient=ignore default=die] pam_keyrhythm.so fallback\""
	stackCases{
		"as in the manual":       {stack: with("", "")},
		"with lines after it":    {stack: with("", "") + "auth optional pam_gnome_keyring.so\n"},
		"an unknown factor":      {stack: with("google_authenticator", "privacyidea")},
		"either of two factors":  {stack: two("auth [success=1 default=ignore] pam_u2f.so cue\n")},
		"a short jump":           {stack: with("success=2", "success=1"), want: []string{"error auth-fallback-jumps" + repaired}},
		"a long jump":            {stack: with("success=2", "success=3") + "auth optional pam_group.so\n", want: []string{"error auth-fallback-jumps" + repaired}},
		"the unenrolled go on":   {stack: with("ignore=2", "ignore=ignore"), want: []string{"error auth-fallback-jumps" + repaired}},
		"it never hands over":    {stack: with("cred_insufficient=ignore ", ""), want: []string{"error auth-fallback-jumps…doubtful" + repaired}},
		"a refusal goes on":      {stack: with("default=die", "default=bad"), want: []string{"error auth-fallback-refusal" + repaired}},
		"a refusal is ignored":   {stack: with("default=die", "default=ignore"), want: []string{"error auth-fallback-refusal" + repaired}},
		"nullok":                 {stack: with("cator.so", "cator.so nullok"), want: []string{`error auth-fallback-open…with "auth requisite pam_google_authenticator.so"`}},
		"nullok, unknown":        {stack: with("google_authenticator.so", "privacyidea.so nullok"), want: []string{"error auth-fallback-open"}},
		"nouserok":               {stack: with("google_authenticator.so", "u2f.so cue nouserok"), want: []string{`error auth-fallback-open…pam_u2f.so cue"`}},
		"a card may be ignored":  {stack: with("google_authenticator.so", "sss.so try_cert_auth ignore_unknown_user"), want: []string{"error auth-fallback-open"}},
		"pam_permit":             {stack: with("google_authenticator", "permit"), want: []string{"error auth-fallback-open"}},
		"being root":             {stack: with("google_authenticator", "rootok"), want: []string{"error auth-fallback-open"}},
		"the password again":     {stack: with("google_authenticator", "unix"), want: []string{"error auth-fallback-open"}},
		"an optional factor":     {stack: with("requisite", "optional"), want: []string{"error auth-fallback-open…requisite pam_google"}},
		"a sufficient factor":    {stack: with("requisite", "sufficient"), want: []string{"error auth-fallback-open…requisite pam_google"}},
		"a required factor":      {stack: with("requisite", "required"), want: []string{"error auth-fallback-unproven…requisite pam_google"}},
		"a factor ends it":       {stack: two("auth sufficient pam_u2f.so\n"), want: []string{`warning auth-fallback-unreported…"auth [success=1 default=ignore] pam_u2f.so"`}},
		"after a plain line":     {stack: with(fallback, ours+fallback), want: []string{"warning auth-fallback-overruled…remove /etc/pam.d/login:2"}},
		"before a plain line":    {stack: with(report, report+ours), want: []string{"warning auth-fallback-overruled…remove /etc/pam.d/login:5"}},
		"no report":              {stack: with(report, ""), want: []string{"error auth-fallback-unreported…factor_passed\" after"}},
		"a report alone":         {stack: unixFirst + ours + report, want: []string{"error auth-fallback-unproven…remove"}},
		"a jump onto the report": {stack: with(fallback, "auth [success=2 default=ignore] pam_succeed_if.so uid > 0\n"+fallback), want: []string{"error auth-fallback-unproven"}},
		"after a wrong password": {stack: strings.Replace(with("", ""), "requisite", "required", 1), want: []string{"warning auth-wrong-passwords"}},
	}.run(t)
}

func TestFaillock(t *testing.T) {
	stackCases{
		"it counts":     {stack: counting, want: []string{"error auth-faillock-counts…login:4: …locks after 3 failures, before an owner is offered"}},
		"deny=5":        {stack: counting + " deny=5", want: []string{"warning auth-faillock-counts…locks after 5 failures"}},
		"deny=0":        {stack: counting + " deny=0"},
		"faillock.conf": {stack: counting, more: files{"etc/security/faillock.conf": "# deny = 2\r\n deny = 13\r\n"}},
		"under /usr":    {stack: counting, more: files{"usr/etc/security/faillock.conf": "deny = 4"}, want: []string{"warning…after 4 failures"}},
		"another file":  {stack: counting + " conf=/etc/f", more: files{"etc/f": "deny=2"}, want: []string{"error…after 2 failures"}},
		"it has locked": {stack: "auth required pam_faillock.so preauth\n" + unixFirst + ours, want: []string{"warning auth-faillock-locked"}},
	}.run(t)
}

func TestServices(t *testing.T) {
	const shared = "@include common-auth\n"
	stackCases{
		"from the network": {more: files{"etc/pam.d/dovecot": shared}, want: []string{`warning no-rhythm:dovecot…exempt = ["dovecot"]`}},
		"unknown":          {more: files{"etc/pam.d/wiki": shared}, want: []string{`note no-rhythm:wiki…exempt = ["wiki"]`}},
		"with a rule":      {more: files{"etc/pam.d/dovecot": shared, configFile: `remote_for.service.dovecot = "deny"`}},
		"no way to enroll": {more: files{"etc/pam.d/keyrhythm": "auth required pam_deny.so\n"}, want: []string{"error own-service…nobody can enroll"}},
		"a shared fault": {stack: shared, more: files{"etc/pam.d/common-auth": unixFirst},
			want: []string{"error auth-missing:common-auth:pam_unix…(login, polkit-1, sudo)"}},
	}.run(t)
}

func TestNoServiceCallsTheModule(t *testing.T) {
	expectFixed(t, machine(t, files{login: "auth sufficient pam_unix_ng.so\nauth required pam_deny.so\n"}), "error auth-missing:login:pam_unix_ng")
	root := machine(t, files{login: "auth required pam_u2f.so\n"})
	expect(t, root, findings(root), "note no-password:pam_u2f", "error pam-unused")
}

func TestFilesThatOtherToolsGenerate(t *testing.T) {
	const header, stock = "# Generated by authselect\n", "auth sufficient pam_unix.so\nauth required pam_deny.so\n"
	root := machine(t, plain, files{"etc/pam.d/common-auth": header + stock})
	expect(t, root, findings(root), `error auth-missing…=> run "sudo sh /usr/share/doc/keyrhythm/examples/fedora"`)

	const template = unixFirst + "auth     required     pam_keyrhythm.so\n"
	root = machine(t, plain, files{"etc/pam.d/common-auth": header + template,
		"etc/authselect/authselect.conf": "custom/site\nwith-faillock\n", "etc/authselect/custom/site/common-auth": template})
	expect(t, root, findings(root), `note auth-required…=> change "required pam_keyrhythm.so" to "requisite pam_keyrhythm.so" `+
		`in the auth lines of /etc/authselect/custom/site/common-auth; then run "sudo authselect apply-changes"`)

	root = machine(t, plain, files{"etc/pam.d/common-auth-pc": "# This file is autogenerated by pam-config.\nauth required pam_unix.so\n"})
	check(t, os.Remove(root.Join("etc/pam.d/common-auth")))
	check(t, os.Symlink("common-auth-pc", root.Join("etc/pam.d/common-auth")))
	expectFixed(t, root, "error auth-missing:common-auth…replace the link")
}

func TestLinesThatLibpamRejects(t *testing.T) {
	for stack, want := range map[string]string{
		strings.ReplaceAll(unixFirst+ours, "\n", "\r\n"):      "login:1: …carriage return",
		"\ufeff#%PAM-1.0\n" + unixFirst + ours:                "login:1: …byte-order mark",
		unixFirst + "auth needed pam_keyrhythm.so\n":          `login:2: "needed" is not a control`,
		unixFirst + "auth [success=0] pam_keyrhythm.so\n":     `login:2: "[success=0]" is not a control`,
		"auth sufficient pam_unix.so\nauth required\n" + ours: "login:2: the line names no module",
		"auth include nowhere\n":                              "login:1: …/etc/pam.d/nowhere: no such file",
		"auth include login\n":                                "login:1: includes run in a circle",
	} {
		root := machine(t, plain, files{login: stack})
		expect(t, root, findings(root), "error pam-syntax:login: …"+want)
	}
}

func TestAStackWithTooManyPathsIsNotCalledSound(t *testing.T) {
	root := machine(t, plain, files{login: strings.Repeat("auth [success=ok default=ignore] pam_a.so\nauth optional pam_u2f.so\n", 100) + ours})
	expect(t, root, findings(root), "warning pam-too-complex:login")
}

func TestAMissingModuleIsFound(t *testing.T) {
	root := machine(t, plain)
	check(t, os.Remove(modulePath(root)))
	expect(t, root, findings(root), "error module-absent: …pam_keyrhythm.so is missing")
}

func TestEnrollPointsToWithoutPassword(t *testing.T) {
	root := machine(t, plain, files{login: finger})
	expect(t, root, EnrollWarnings(root, "alice"), "pam_fprintd.so…without_password")
	follow(t, root, EnrollWarnings(root, "alice")[0].Fix)
	expect(t, root, EnrollWarnings(root, "alice"))
}

func FuzzPAM(f *testing.F) {
	f.Add(finger)
	f.Add(unixFirst + fallback + factor + report)
	f.Add(counting + " deny=5 \\\n\nauth substack common-auth\n@include login")
	root := machine(f, plain)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "..") {
			t.Skip("it could name a file outside the root")
		}
		write(t, root.Join(login), text)
		for _, finding := range checkPAM(root, config.Default()).Findings {
			if finding.ID == "" || finding.Problem == "" || finding.Fix == "" && finding.Severity != Note {
				t.Errorf("incomplete finding %+v", finding)
			}
		}
	})
}

func TestTheRootArgumentIsOnlyForTests(t *testing.T) {
	root := machine(t, plain, files{login: unixFirst + "auth requisite pam_keyrhythm.so root=/tmp\n"})
	services, _ := loadServices(root)
	expect(t, root, pamSetup{paths.System, config.Default(), services}.checkStacks(),
		`error auth-root-argument…login:2 with "auth requisite pam_keyrhythm.so"`)
}
