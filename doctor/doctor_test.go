package doctor

import (
	"errors"
	"os"
	"testing"

	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
)

func TestWhatTheDaemonReports(t *testing.T) {
	root := machine(t, plain, files{"dev/input/event0": ""})
	given := func(health wire.Health, patterns ...string) {
		t.Helper()
		expect(t, root, allOf(Examine(root, health, nil)), patterns...)
	}
	given(wire.Health{})
	given(wire.Health{Capturing: true, Keyboards: []string{"AT keyboard"}})
	given(wire.Health{Capturing: true}, "warning no-keyboard: …group input")
	given(wire.Health{StoreError: "bad page"}, "error store-unusable: …bad page…keyrhythm import")
	given(wire.Health{Damaged: []string{"bob"}}, `error profile-damaged:bob: the profile of "bob" is damaged`)
	given(wire.Health{ConfigError: "line 2"}, "error config-stale: …line 2…systemctl reload")
	problems := []hint.Error{{Message: "a marker is damaged", Hint: "restart"}, {Message: "the disk is full", Hint: "free it"}}
	given(wire.Health{Problems: problems}, "error state: a marker is damaged => restart", "error state: the disk is full => free it")
	given(wire.Health{Problems: problems[:1], StoreError: "bad page"}, "error state", "error store-unusable")
	expect(t, root, allOf(Examine(root, wire.Health{}, errors.New("no answer"))), "error daemon-down: no answer…systemctl enable --now")

	root = machine(t, plain) // a server
	given(wire.Health{Capturing: true})
}

func TestTheDaemonMustStartAtBoot(t *testing.T) {
	root := machine(t, plain, files{"usr/lib/systemd/system/keyrhythmd.service": ""})
	expect(t, root, findings(root), "warning daemon-not-enabled: …systemctl enable")
	write(t, root.Join("etc/systemd/system/multi-user.target.wants/keyrhythmd.service"), "")
	expect(t, root, findings(root))
}

func TestTheDisabledFile(t *testing.T) {
	want := "error disabled: …no account's rhythm is checked"
	if os.Geteuid() != 0 {
		want = "warning disabled-ignored: …has no effect"
	}
	expectFixed(t, machine(t, plain, files{"etc/keyrhythm/disabled": ""}), want)
}

func TestSettingsThatHaveNoEffect(t *testing.T) {
	for text, want := range map[string][]string{
		"\nmode = \"enforced\"":                     {"error config-invalid: /etc/keyrhythm/config.toml:2: …use one of:"},
		"[remote_for.user]\nremote = \"deny\"":      {"error config-invalid: …:2: remote is below [remote_for.user]…above the first table"},
		"[remote_for.group]\nno-such = \"deny\"":    {`warning unknown-group:no-such: there is no group "no-such"`},
		"[mode_for.user]\nno-such = \"observe\"":    {"warning unknown-user:no-such"},
		`auto_enroll = ["@no-such", "root"]`:        {"warning unknown-group:no-such"},
		`require = ["tty", "@tty"]`:                 {`warning unknown-user:tty…write "@tty"`},
		`exempt = ["sudo", "polkit-1", "no-such"]`:  {"note unknown-service:no-such"},
		`strictness_for.service.no-such = "strict"`: {"note unknown-service:no-such"},
		`acknowledge = ["no-such"]`:                 {"note acknowledge-unused:no-such"},
	} {
		root := machine(t, plain, files{configFile: text})
		expect(t, root, findings(root), want...)
	}
}

func TestAcknowledging(t *testing.T) {
	const radius = "auth sufficient pam_radius_auth.so\n@include common-auth\n"
	root := machine(t, plain, files{login: radius,
		"etc/keyrhythm/conf.d/site.toml": `acknowledge = ["auth-skipped:login:pam_radius_auth", "daemon-down", "profile-damaged:bob"]`})
	expectErrors := func(want int, health wire.Health, unreachable error) {
		t.Helper()
		report := Examine(root, health, unreachable)
		listed := false
		for _, f := range allOf(report) {
			listed = listed || f.Acknowledged
		}
		if report.Errors != want || !listed {
			t.Errorf("want %d errors, and one finding acknowledged: %+v", want, report)
		}
	}
	expectErrors(0, wire.Health{}, nil)
	expectErrors(1, wire.Health{}, errors.New("no answer"))
	expectErrors(1, wire.Health{Damaged: []string{"bob"}}, nil)

	write(t, root.Join(login), "# The line moves, and keeps its id.\n"+radius)
	expectErrors(0, wire.Health{}, nil)
	write(t, root.Join("etc/pam.d/su"), radius)
	expectErrors(1, wire.Health{}, nil)
}

func TestPermissions(t *testing.T) {
	root := machine(t, plain, files{configFile: "", "etc/keyrhythm/conf.d/a.toml": "", "run/keyrhythm/socket": "",
		"var/lib/keyrhythm/profiles.db": "", "var/lib/keyrhythm/grants/a": "", "var/lib/keyrhythm/phrase-keys/a": ""})
	check(t, os.Chmod(root.Join("etc/keyrhythm"), 0o777))
	check(t, os.Chmod(root.Join("etc/keyrhythm/conf.d/a.toml"), 0o666))
	check(t, os.Chmod(root.State(), 0o700))
	expectFixed(t, root,
		"/etc/keyrhythm has mode 777, which opens it…chmod 755",
		"socket has mode 644, which shuts out…chmod 666",
		"/var/lib/keyrhythm has mode 700, which shuts out…chmod 711",
		"grants has mode 755, which opens it…chmod 700",
		"phrase-keys has mode 755, which opens it…chmod 700",
		"profiles.db has mode 644, which opens it…chmod 600",
		"error mode:/etc/keyrhythm/conf.d/a.toml: ")

	if os.Geteuid() == 0 {
		check(t, os.Chown(root.Config(), 1234, 0))
		expectFixed(t, root, "config.toml belongs to uid 1234, not 0")
	}
}
