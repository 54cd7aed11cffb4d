package doctor

import (
	"errors"
	"os"
	"testing"

	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

func findings(root paths.Root, health wire.Health, unreachable error) []Finding {
	var all []Finding
	for _, check := range Examine(root, health, unreachable).Checks {
		all = append(all, check.Findings...)
	}
	return all
}

func TestWhatTheDaemonReports(t *testing.T) {
	root := machine(t, debian, files{"dev/input/event0": ""})
	expect(t, root, findings(root, wire.Health{}, nil))
	expect(t, root, findings(root, wire.Health{Capturing: true, Keyboards: []string{"AT keyboard"}}, nil))
	expect(t, root, findings(root, wire.Health{}, errors.New("no answer")), "error: no answer…systemctl enable --now")
	expect(t, root, findings(root, wire.Health{Capturing: true}, nil), "warning: the daemon reads no keyboard…group input")
	expect(t, root, findings(root, wire.Health{StoreError: "bad page"}, nil), "error: …bad page…keyrhythm import")
	expect(t, root, findings(root, wire.Health{Damaged: []string{"bob"}}, nil), `error: the profile of "bob" is damaged`)
	expect(t, root, findings(root, wire.Health{ConfigError: "line 2"}, nil), "error: …line 2…systemctl reload")

	server := machine(t, debian)
	expect(t, server, findings(server, wire.Health{Capturing: true}, nil))
}

func TestTheDaemonMustStartAtBoot(t *testing.T) {
	installed := files{"usr/lib/systemd/system/keyrhythmd.service": ""}
	root := machine(t, debian, installed)
	expect(t, root, findings(root, wire.Health{}, nil), "warning: …not started at boot…systemctl enable")
	root = machine(t, debian, installed, files{"etc/systemd/system/multi-user.target.wants/keyrhythmd.service": ""})
	expect(t, root, findings(root, wire.Health{}, nil))
}

func TestConfigurationAndTheDisabledFile(t *testing.T) {
	root := machine(t, debian, files{"etc/keyrhythm/config.toml": "\nmode = \"enforced\"\n", "etc/keyrhythm/disabled": ""})
	disabled := "error: …no account's rhythm is checked…sudo rm"
	if os.Geteuid() != 0 {
		disabled = "warning: …has no effect"
	}
	expect(t, root, findings(root, wire.Health{}, nil), "error: /etc/keyrhythm/config.toml:2: …use one of: enforce, observe", disabled)
}

func TestPermissions(t *testing.T) {
	root := machine(t, files{"etc/keyrhythm/config.toml": "", "run/keyrhythm/socket": "", "var/lib/keyrhythm/profiles.db": ""})
	check(t, os.Chmod(root.Join("etc/keyrhythm"), 0o777))
	check(t, os.Chmod(root.State(), 0o700))
	expect(t, root, checkPermissions(root).Findings,
		"/etc/keyrhythm has mode 777, which opens it…chmod 755",
		"socket has mode 644, which shuts out…chmod 666",
		"/var/lib/keyrhythm has mode 700, which shuts out…chmod 711",
		"profiles.db has mode 644, which opens it…chmod 600")

	if root = machine(t, files{"etc/keyrhythm/config.toml": ""}); os.Geteuid() == 0 {
		check(t, os.Chown(root.Config(), 1234, 0))
		expect(t, root, checkPermissions(root).Findings, "config.toml belongs to uid 1234, not 0")
	}
}
