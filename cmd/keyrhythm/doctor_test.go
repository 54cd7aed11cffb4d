//go:build linux

package main

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	"keyrhythm/doctor"
	"keyrhythm/e2e/rig"
	"keyrhythm/rhythm/simulate"
)

func buildPrograms(t *testing.T) rig.Programs {
	t.Helper()
	programs, err := rig.Build("../..")
	t.Cleanup(func() { _ = programs.Remove() })
	if err != nil {
		t.Fatal(err)
	}
	return programs
}

func TestDoctorAgainstTheDaemon(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can enroll another user")
	}
	t.Parallel()
	machine, err := rig.New(buildPrograms(t))
	if err != nil {
		t.Fatal(err)
	}
	defer machine.Close()
	owner := rig.Person{Password: rig.Password, Next: simulate.Owner(len(rig.Password)).Type, Keyboard: machine.Keyboard}
	if _, err := machine.Enroll(rig.Alice, owner); err != nil {
		t.Fatal(err)
	}
	expect := func(status int, texts ...string) {
		t.Helper()
		command := machine.CLI(rig.Root, "doctor")
		output, _ := command.CombinedOutput()
		for _, text := range texts {
			if command.ProcessState.ExitCode() != status || !strings.Contains(string(output), text) || strings.Contains(string(output), "\x1b") {
				t.Fatalf("%v, want status %d and %q:\n%s", command.ProcessState, status, text, output)
			}
		}
	}
	expect(0, "ok      daemon", "ok      keyboards", "1 enrolled", "Errors: 0. Warnings: 0.")

	if err := machine.Write("/etc/ssh/sshd_config", "UsePAM yes\nMatch User \x1b[2J\nKbdInteractiveAuthentication no\n"); err != nil {
		t.Fatal(err)
	}
	expect(0, "warning sshd", "[sshd-no-prompts]", "fix: replace", "sshd_config:3", "Errors: 0. Warnings: 1.")

	if err := machine.Write("/etc/keyrhythm/conf.d/site.toml", `acknowledge = ["sshd-no-prompts"]`); err != nil {
		t.Fatal(err)
	}
	expect(0, "known   sshd", "Errors: 0. Warnings: 0.")

	machine.Stop(syscall.SIGTERM)
	expect(1, "error   daemon", "not answering")
	output, err := machine.CLI(rig.Root, "doctor", "--json").Output()
	var report doctor.Report
	if err == nil || json.Unmarshal(output, &report) != nil || report.Errors != 1 || report.Warnings != 0 ||
		report.Checks[0].Findings[0].ID != "daemon-down" || strings.Contains(string(output), "null") {
		t.Errorf("%v:\n%s", err, output)
	}
}
