package doctor

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/internal/config"
)

const (
	mainFile  = "etc/ssh/sshd_config"
	dropIn    = "etc/ssh/sshd_config.d/10-local.conf"
	stockSSHD = "Include /etc/ssh/sshd_config.d/*.conf\n\nKbdInteractiveAuthentication no\nUsePAM yes\n"
	ready     = "UsePAM yes\n"
)

func TestSSHDForAlice(t *testing.T) {
	const turnOn = `with "KbdInteractiveAuthentication yes"`
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"not installed": {},
		"ready":         {files: files{mainFile: ready}},
		"stock Debian":  {files{mainFile: stockSSHD}, []string{"warning sshd-no-prompts: alice cannot log in…replace /etc/ssh/sshd_config:3 " + turnOn}},
		"first wins":    {files: files{mainFile: stockSSHD, dropIn: "KbdInteractiveAuthentication yes"}},
		"a hidden file": {files{mainFile: stockSSHD, "etc/ssh/sshd_config.d/.a.conf": "KbdInteractiveAuthentication yes"}, []string{"sshd_config:3"}},
		"the old name, oddly written": {
			files{mainFile: "include \"sshd_config.d/*\"\r\n" + ready, dropIn: "\r\n challengeresponseauthentication = \"No\" # why\r\n"},
			[]string{"10-local.conf:2 " + turnOn}},
		"keys only":     {files: files{mainFile: stockSSHD + "PasswordAuthentication no"}},
		"keys demanded": {files: files{mainFile: stockSSHD + "AuthenticationMethods publickey"}},
		"without PAM":   {files{mainFile: "Port 22\n"}, []string{`error sshd-no-pam: …without PAM…add "UsePAM yes" before /etc/ssh/sshd_config:1`}},
		"the password method demanded": {files{mainFile: ready + "AuthenticationMethods publickey,password"},
			[]string{`sshd_config:2 with "AuthenticationMethods publickey,keyboard-interactive"`}},
		"her Match":            {files{mainFile: ready + "Match User bob,al*\n KbdInteractiveAuthentication no"}, []string{"sshd_config:3 " + turnOn}},
		"another's Match":      {files: files{mainFile: ready + "Match User *,!alice\n KbdInteractiveAuthentication no"}},
		"Match beats the rest": {files: files{mainFile: stockSSHD + "Match User=alice\n KbdInteractiveAuthentication yes"}},
		"Match ends with its file": {files{mainFile: stockSSHD, dropIn: "Match User bob\n KbdInteractiveAuthentication yes"},
			[]string{"sshd_config:3 " + turnOn}},
		"from some addresses": {files{mainFile: ready + "Match Address 10.0.0.0/8\n Include sshd_config.d/*", dropIn: "KbdInteractiveAuthentication no"},
			[]string{`(under "Match Address 10.0.0.0/8", /etc/ssh/sshd_config:2)…10-local.conf:1`}},
		"exempt":              {files: files{mainFile: stockSSHD, configFile: `exempt = ["sshd"]`}},
		"acknowledged":        {files: files{mainFile: stockSSHD, configFile: `acknowledge = ["sshd-no-prompts"]`}},
		"under /usr":          {files{"usr/" + mainFile: stockSSHD}, []string{"copy /usr/etc/ssh/sshd_config to /etc/ssh/sshd_config; then replace /etc/ssh/sshd_config:3"}},
		"/etc overrides /usr": {files: files{"usr/" + mainFile: stockSSHD, mainFile: ready}},
		"settings elsewhere":  {files{"usr/sbin/sshd": ""}, []string{"sshd-unchecked: sshd is installed"}},
		"skipped":             {files: files{mainFile: stockSSHD, configFile: "[remote_for.user]\nalice = \"skip\""}},
		"denied":              {files{mainFile: ready, configFile: `remote = "deny"`}, []string{`"deny" will keep alice from`}},
		"a circle":            {files{mainFile: "Include sshd_config"}, []string{"not checked…circle"}},
		"byte-order mark":     {files{mainFile: "\ufeff" + ready}, []string{"sshd_config:1…byte-order mark"}},
		"a bad value":         {files{mainFile: "UsePAM maybe"}, []string{"sshd_config:1: UsePAM must be yes or no"}},
		"old Mac line ends":   {files{mainFile: "# note\rUsePAM yes\r"}, []string{"carriage returns alone"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := machine(t, c.files)
			found := EnrollWarnings(root, "alice")
			expect(t, root, found, c.want...)
			if len(found) > 0 && found[0].ID != "sshd-unchecked" {
				follow(t, root, found[0].Fix)
				expect(t, root, EnrollWarnings(root, "alice"))
			}
		})
	}
}

func TestSSHDForRoot(t *testing.T) {
	root := machine(t, files{mainFile: stockSSHD})
	expect(t, root, EnrollWarnings(root, "root"))
	root = machine(t, files{mainFile: stockSSHD + "Match Group root,wheel\n PermitRootLogin yes"})
	expect(t, root, EnrollWarnings(root, "root"), "root cannot log in…"+turnOnAtLine3)
}

const turnOnAtLine3 = "replace /etc/ssh/sshd_config:3"

func TestSSHDForAnyone(t *testing.T) {
	root := machine(t, files{mainFile: ready + "Match User bob\n KbdInteractiveAuthentication no"})
	expect(t, root, checkSSHD(root, config.Default(), nil).Findings, `enforced accounts cannot…"Match User bob"…`+turnOnAtLine3)
}

// "sshd -T" prints the settings that it would use, and opens no socket.
func TestSettingsAgreeWithSSHD(t *testing.T) {
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		t.Skip("sshd is not installed")
	}
	root := machine(t, files{mainFile: "", dropIn: ""})
	check(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root.Join("key")).Run())
	effective := func() ([]byte, error) {
		return exec.Command(sshd, "-T", "-h", root.Join("key"), "-f", root.Join("real"), "-C", "user=alice,host=h,addr=127.0.0.1").CombinedOutput()
	}
	check(t, os.WriteFile(root.Join("real"), nil, 0o644))
	if output, err := effective(); err != nil {
		t.Skipf("sshd -T does not run here: %s", output)
	}
	lines := []string{
		"Match User alice", "Match User bob", "Match all", "Match User a*,!bob", "Match User !alice,*",
		"PasswordAuthentication no", "passwordauthentication=yes", "KbdInteractiveAuthentication no", `KbdInteractiveAuthentication "yes" # on`,
	}
	rapid.Check(t, func(r *rapid.T) {
		main := strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(lines, "Include /"+dropIn)), 0, 6).Draw(r, "main"), "\n") + "\n"
		included := strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 0, 4).Draw(r, "included"), "\n") + "\n"
		for path, text := range (files{mainFile: main, dropIn: included, "real": strings.ReplaceAll(main, "/"+dropIn, root.Join(dropIn))}) {
			check(t, os.WriteFile(root.Join(path), []byte(text), 0o644))
		}
		output, err := effective()
		settings, readErr := readSSHD(root)
		if err != nil || readErr != nil {
			r.Fatal(string(output), readErr)
		}
		for _, keyword := range []string{passwordMethod, kbdInteractive} {
			value := connections(settings, lookUp("alice"))[0].get(keyword, "yes").values[0]
			if !strings.Contains(string(output), fmt.Sprintf("\n%s %s\n", keyword, value)) {
				r.Fatalf("sshd does not have %s %s", keyword, value)
			}
		}
	})
}

func FuzzSSHD(f *testing.F) {
	f.Add(stockSSHD + "Match User=a*,!b Address 10.0.0.0/8\n AuthenticationMethods \"password\"")
	root := machine(f, files{mainFile: ""})
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "..") {
			t.Skip("it could name a file outside the root")
		}
		check(t, os.WriteFile(root.Join(mainFile), []byte(text), 0o644))
		if got := checkSSHD(root, config.Default(), lookUp("root")); got.Summary == "" && len(got.Findings) == 0 {
			t.Error("there is neither a summary nor a finding")
		}
	})
}
