package config

import (
	"bytes"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"keyrhythm/account"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
	"keyrhythm/policy"
)

const sample = `# Our machines.
strictness = "strict"
self_service = false

[remote_for.user]
Ansible = "skip"
`

func TestNoFileGivesTheDefaults(t *testing.T) {
	if got, err := Load(paths.Root(t.TempDir())); err != nil || !reflect.DeepEqual(got, Default()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheShippedFileShowsTheDefaults(t *testing.T) {
	text, err := os.ReadFile("../../packaging/config.toml")
	if err != nil {
		t.Fatal(err)
	}
	uncommented := regexp.MustCompile(`(?m)^# ?((detector|strictness|mode|self_service|without_password|remote|phrase|grace) = )`).ReplaceAll(text, []byte("$1"))
	if got, err := parse("config.toml", uncommented); err != nil || !reflect.DeepEqual(got, Default()) || len(uncommented) == len(text) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	want := Default()
	want.Strictness.Default, want.SelfService, want.Remote.User["Ansible"] = policy.Strict, false, Skip
	for _, text := range []string{
		sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n\r\n"), strings.TrimSpace(sample),
		strings.NewReplacer("strict", "STRICT", "remote_for.user", "Remote_For.User", `"skip"`, `' Skip'`, "false", `"False"`).Replace(sample),
		`strictness="strict"` + "\nself_service=false\nremote_for = {user = {Ansible = 'skip'}}",
	} {
		if got, err := parse("c", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheLineAndHaveAHint(t *testing.T) {
	for text, want := range map[string][2]string{
		"\nstrictnes = \"strict\"":                   {`c:2: unknown setting "strictnes"`, "strictness"},
		"# x\n\nmode = \"off\"":                      {`c:3: mode cannot be "off"`, "observe, enforce"},
		"self_service = 1":                           {`c:1: self_service cannot be "1"`, "true, false"},
		"mode = \"observe\"\nMode = \"enforce\"":     {`c:2: "mode" is set twice`, "remove one"},
		"\nmode = observe":                           {"c:2: ", "with the quotes"},
		"\nmode = \"observe":                         {"c:2: ", "with the quotes"},
		"[remote_for.user]\na = \"skip\"\nb = \"x\"": {`c:3: "remote_for.user.b" cannot be "x"`, "skip, verify, deny"},
		"[remote_for.user]\nmode = \"observe\"":      {`c:2: mode is below [remote_for.user]`, "move the line"},
		"[remote_for.user]\nremote = \"deny\"":       {`c:2: remote is below [remote_for.user]`, "in quotes"},
		`require = "alice, bob"`:                     {"c:1: require must be a list", `["one"`},
		`exempt = ["../cups"]`:                       {"c:1: \"../cups\" is not a PAM service", "/etc/pam.d"},
		`grace = 14`:                                 {`c:1: "14" is not a length of time`, "3d"},
		"[keyrhythm]\nmode = \"observe\"":            {`c:2: unknown setting "keyrhythm.mode"`, "the settings are"},
		"[remote_for.user]\nj.doe = \"skip\"":        {`c:2: unknown setting`, "quotes"},
	} {
		_, err := parse("c", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want[0]) || !strings.Contains(hint.Of(err, ""), want[1]) {
			t.Errorf("%q: got %v (%s), want %q", text, err, hint.Of(err, ""), want)
		}
	}
}

func TestUnknownGroupsNeverLoosenTheRule(t *testing.T) {
	for text, want := range map[string]Remote{
		`remote_for.group.robots = "skip"`:                      Verify,
		"remote = \"skip\"\nremote_for.group.admins = \"deny\"": Deny,
	} {
		if config, _ := parse("c", []byte(text)); config.Remote.ForUnknownGroups("alice", "sshd") != want {
			t.Errorf("%q: want %s", text, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("remote_for = {user = {a = 'skip'}}\n[[x]]\ny = [1]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		config, err := parse("c", text)
		if err != nil && (!regexp.MustCompile(`^c:\d+: `).MatchString(err.Error()) || hint.Of(err, "") == "") {
			t.Errorf("no line or no hint: %v", err)
		}
		if err != nil {
			return
		}
		if again, err := parse("saved", config.Format()); err != nil || !bytes.Equal(again.Format(), config.Format()) {
			t.Errorf("it does not survive being saved: %v\n%s", err, config.Format())
		}
	})
}

func parse(path string, text []byte) (Config, error) {
	config := Default()
	err := config.parse(path, text, false)
	return config, err
}

func TestLaterFilesOverrideValuesAndAddToLists(t *testing.T) {
	root := paths.Root(t.TempDir())
	if err := os.MkdirAll(root.ConfigFolder(), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"config.toml":          "mode = 'observe'\nrequire = ['@staff']\n[strictness_for.service]\nsudo = 'strict'",
		"conf.d/20-b.toml":     "mode_for.group.staff = 'enforce'\nrequire = 'bob'\ngrace = '1w'",
		"conf.d/10-a.toml":     "grace = '1d'\nstrictness_for.group = {staff = 'lenient', ops = 'balanced'}\nmode_for.service.SUDO = 'enforce'",
		"conf.d/30-c.toml.bak": "not read",
	} {
		if err := os.WriteFile(root.Join("/etc/keyrhythm/"+name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	config, err := Load(root)
	if err != nil {
		t.Fatal(err)
	}
	staff, other := config.For("alice", []string{"staff"}), config.For("carol", nil)
	if staff.Mode != account.ModeEnforce || !staff.Required || staff.Grace != 7*24*time.Hour || staff.Services != nil ||
		other.Mode != account.ModeObserve || other.Required || other.Services["sudo"] != account.ModeEnforce || !config.For("bob", nil).Required {
		t.Errorf("staff %+v, others %+v", staff, other)
	}
	for want, groups := range map[policy.Strictness][]string{policy.Strict: nil, policy.Lenient: {"staff"}, policy.Balanced: {"staff", "ops"}} {
		if got := config.Strictness.For("alice", groups, "sudo"); got != want {
			t.Errorf("in %q, sudo is %s", groups, got)
		}
	}
	if saved, err := parse("saved", config.Format()); err != nil || !reflect.DeepEqual(saved, config) {
		t.Errorf("saved as %+v, %v", saved, err)
	}
}
