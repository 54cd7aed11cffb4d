package doctor

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyrhythm/internal/paths"
)

// files maps a path under the root to its text.
type files map[string]string

// debian is a stock Debian's PAM set-up, once pam-auth-update has added our profile.
var debian = files{
	"etc/pam.d/common-auth": `# here are the per-package modules (the "Primary" block)
auth	[success=1 default=ignore]	pam_unix.so nullok
auth	requisite			pam_deny.so
auth	required			pam_permit.so
auth	required	pam_keyrhythm.so
auth	optional			pam_cap.so
`,
	"etc/pam.d/common-password": `password	[success=1 default=ignore]	pam_unix.so obscure yescrypt
password	requisite			pam_deny.so
password	required			pam_permit.so
password	required	pam_keyrhythm.so
password	optional	pam_gnome_keyring.so
`,
	"etc/pam.d/common-auth.pam-old": "auth required pam_unix.so\n",
	"etc/pam.d/chpasswd":            "@include common-password\n",
	"etc/pam.d/chsh":                "auth required pam_shells.so\nauth sufficient pam_rootok.so\n@include common-auth\n",
	"etc/pam.d/gdm-autologin":       "auth requisite pam_nologin.so\nauth required pam_permit.so\n@include common-password\n",
	"etc/pam.d/gdm-fingerprint":     "auth required pam_fprintd.so\npassword required pam_fprintd.so\n",
	"etc/pam.d/keyrhythm":           "#%PAM-1.0\n@include common-auth\n",
	"etc/pam.d/login": "auth optional pam_faildelay.so delay=3000000\nauth requisite pam_nologin.so\n" +
		"@include common-auth\nauth optional pam_group.so\n@include common-password\n",
	"etc/pam.d/other":        "@include common-auth\n@include common-password\n",
	"etc/pam.d/runuser":      "auth sufficient pam_rootok.so\n",
	"etc/pam.d/runuser-l":    "auth include runuser\n-session optional pam_systemd.so\n",
	"etc/pam.d/su":           "auth sufficient pam_rootok.so\n@include common-auth\n",
	"etc/pam.d/su-l":         "auth include su\npassword include su\n",
	"usr/lib/pam.d/polkit-1": "#%PAM-1.0\n@include common-auth\n@include common-password\n",

	"usr/lib/x86_64-linux-gnu/security/pam_permit.so":    "",
	"usr/lib/x86_64-linux-gnu/security/pam_keyrhythm.so": "",
}

// machine writes sets of files under a new root; later sets win.
func machine(t testing.TB, sets ...files) paths.Root {
	t.Helper()
	root, all := paths.Root(t.TempDir()), files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	for path, text := range all {
		check(t, os.MkdirAll(filepath.Dir(root.Join(path)), 0o755))
		check(t, os.WriteFile(root.Join(path), []byte(text), 0o644))
	}
	return root
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect wants one finding for each pattern, in order. A finding reads
// "severity: problem => fix", and "…" in a pattern stands for any text.
func expect(t *testing.T, root paths.Root, findings []Finding, patterns ...string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, strings.ReplaceAll(fmt.Sprintf("%s: %s => %s", f.Severity, f.Problem, f.Fix), string(root), ""))
	}
	matches := len(got) == len(patterns)
	for i := 0; matches && i < len(got); i++ {
		rest := got[i]
		for part := range strings.SplitSeq(patterns[i], "…") {
			var found bool
			_, rest, found = strings.Cut(rest, part)
			matches = matches && found
		}
	}
	if !matches {
		t.Errorf("got:\n  %s\nwant:\n  %s", strings.Join(got, "\n  "), strings.Join(patterns, "\n  "))
	}
}
