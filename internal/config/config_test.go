package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"keyrhythm/internal/hint"
	"keyrhythm/policy"
)

const sample = `# Our machines.
strictness = "strict"
self_service = false

[remote_for.user]
Ansible = "skip"
`

func TestNoFileGivesTheDefaults(t *testing.T) {
	if got, err := Load(filepath.Join(t.TempDir(), "absent.toml")); err != nil || !reflect.DeepEqual(got, Default()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheShippedFileShowsTheDefaults(t *testing.T) {
	text, err := os.ReadFile("../../packaging/config.toml")
	if err != nil {
		t.Fatal(err)
	}
	uncommented := regexp.MustCompile(`(?m)^# ?((detector|strictness|mode|self_service|without_password|remote) = )`).ReplaceAll(text, []byte("$1"))
	if got, err := Parse("config.toml", uncommented); err != nil || !reflect.DeepEqual(got, Default()) || len(uncommented) == len(text) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	want := Default()
	want.Strictness, want.SelfService, want.RemoteFor.User["Ansible"] = policy.Strict, false, Skip
	for _, text := range []string{
		sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n\r\n"), strings.TrimSpace(sample),
		strings.NewReplacer("strict", "STRICT", "remote_for.user", "Remote_For.User", `"skip"`, `' Skip'`, "false", `"False"`).Replace(sample),
		`strictness="strict"` + "\nself_service=false\nremote_for = {user = {Ansible = 'skip'}}",
	} {
		if got, err := Parse("c", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheLineAndHaveAHint(t *testing.T) {
	for text, want := range map[string][2]string{
		"\nstrictnes = \"strict\"":                   {`c:2: unknown setting "strictnes"`, "strictness"},
		"# x\n\nmode = \"off\"":                      {`c:3: mode cannot be "off"`, "enforce, observe"},
		"self_service = 1":                           {`c:1: self_service cannot be "1"`, "true, false"},
		"mode = \"observe\"\nMode = \"enforce\"":     {`c:2: "mode" is set twice`, "remove one"},
		"\nmode = observe":                           {"c:2: ", "with the quotes"},
		"\nmode = \"observe":                         {"c:2: ", "with the quotes"},
		"[remote_for.user]\na = \"skip\"\nb = \"x\"": {`c:3: "remote_for.user.b" cannot be "x"`, "skip, verify, deny"},
		"[remote_for.user]\nmode = \"observe\"":      {`c:2: "remote_for.user.mode" cannot be`, "skip"},
		"[keyrhythm]\nmode = \"observe\"":            {`c:2: unknown setting "keyrhythm.mode"`, "the settings are"},
		"[remote_for.user]\nj.doe = \"skip\"":        {`c:2: unknown setting`, "quotes"},
	} {
		_, err := Parse("c", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want[0]) || !strings.Contains(hint.Of(err, ""), want[1]) {
			t.Errorf("%q: got %v (%s), want %q", text, err, hint.Of(err, ""), want)
		}
	}
}

func TestUnknownGroupsNeverLoosenTheRule(t *testing.T) {
	failing := func() ([]string, error) { return nil, errors.New("the directory is down") }
	for text, want := range map[string]Remote{
		`remote_for.group.robots = "skip"`:                      Verify,
		"remote = \"skip\"\nremote_for.group.admins = \"deny\"": Deny,
	} {
		if config, _ := Parse("c", []byte(text)); config.RemoteRule("alice", "sshd", failing) != want {
			t.Errorf("%q: want %s", text, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("remote_for = {user = {a = 'skip'}}\n[[x]]\ny = [1]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		config, err := Parse("c", text)
		if err != nil && (!regexp.MustCompile(`^c:\d+: `).MatchString(err.Error()) || hint.Of(err, "") == "") {
			t.Errorf("no line or no hint: %v", err)
		}
		if err == nil && (config.Mode == "" || config.Remote == "" || config.Detector == "") {
			t.Errorf("a setting is empty: %+v", config)
		}
	})
}
