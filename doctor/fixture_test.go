package doctor

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

// files maps a path under the root to its text.
type files map[string]string

// plain is a small, sound set-up that no tool manages.
var plain = files{
	"etc/pam.d/common-auth":     unixFirst + ours,
	"etc/pam.d/common-password": "password requisite pam_unix.so\npassword requisite pam_keyrhythm.so\n",
	"etc/pam.d/common-auth.bak": "auth required pam_unix.so\n",
	"etc/pam.d/keyrhythm":       "@include common-auth\n",
	"etc/pam.d/passwd":          "@include common-password\n",
	"etc/pam.d/sudo":            "@include common-auth\n",
	"usr/lib/pam.d/polkit-1":    "@include common-auth\n",

	"usr/lib/x86_64-linux-gnu/security/pam_permit.so":    "",
	"usr/lib/x86_64-linux-gnu/security/pam_keyrhythm.so": "",
}

const (
	unixFirst  = "auth requisite pam_unix.so\n"
	ours       = "auth requisite pam_keyrhythm.so\n"
	configFile = "etc/keyrhythm/config.toml"
)

// findings is all that doctor finds, with a healthy daemon.
func findings(root paths.Root) []Finding { return allOf(Examine(root, wire.Health{}, nil)) }

func allOf(report Report) []Finding {
	var all []Finding
	for _, check := range report.Checks {
		all = append(all, check.Findings...)
	}
	return all
}

// machine writes sets of files under a new root; later sets win.
func machine(t testing.TB, sets ...files) paths.Root {
	t.Helper()
	root, all := paths.Root(t.TempDir()), files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	for path, text := range all {
		write(t, root.Join(path), text)
	}
	return root
}

func write(t testing.TB, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect wants one finding for each pattern, in order. A finding reads
// "severity id: problem => fix", and "…" in a pattern stands for any text.
func expect(t *testing.T, root paths.Root, findings []Finding, patterns ...string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, strings.ReplaceAll(fmt.Sprintf("%s %s: %s => %s", f.Severity, f.ID, f.Problem, f.Fix), string(root), ""))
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
