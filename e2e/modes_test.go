//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyrhythm/cli/client"
	"keyrhythm/detector"
	"keyrhythm/e2e/rig"
	"keyrhythm/internal/wire"
)

// eventually waits for something that the module did not wait for.
func (m *machine) eventually(what string, holds func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatal("never happened: " + what)
		}
	}
}

// observe makes a call that the module does not wait on, and waits for its decision.
func (m *machine) observe(call rig.Call, who typist) {
	m.t.Helper()
	before := len(m.status().Recent)
	m.expect(rig.Ignored, call, who)
	m.eventually("a decision", func() bool { return len(m.status().Recent) > before })
}

func TestObserveScoresLearnsAndLogs(t *testing.T) {
	m := newMachine(t)
	m.must(m.Configure(observeAll))
	m.enroll()
	m.observe(console(), m.owner)
	for range 11 {
		m.observe(console(), m.impostor)
	}
	status := m.status()
	if status.State != "observed" || status.Entries != 11 || status.Judged != 12 || status.Rejected != 11 || status.Rejections != 0 {
		t.Errorf("status: %+v", status.Summary)
	}
	if shown := m.cli("status", "alice"); !strings.Contains(shown, "11 of the last 12") || !strings.Contains(m.Journal(), `verdict="would-reject"`) {
		t.Errorf("status:\n%s", shown)
	}
}

func TestAnAccountsModeBeatsTheMachines(t *testing.T) {
	m := enrolled(t)
	m.must(m.Configure(`mode = "observe"`))
	m.cli("set", "alice", "--mode", "enforce")
	m.expect(rig.AuthError, console(), m.impostor)
	m.cli("set", "alice", "--mode", "default")
	m.expect(rig.Ignored, console(), m.impostor)
}

func TestAPauseEndsByItself(t *testing.T) {
	m := enrolled(t)
	m.cli("pause", "alice", "--for", "3d")
	m.observe(console(), m.impostor)
	m.cli("pause", "alice", "--for", "2s")
	m.Stop(syscall.SIGTERM) // even with no daemon
	m.eventually("the pause's end", func() bool { return m.login(console(), nil).Result == rig.Unavailable })
	m.must(m.Start())
	m.expect(rig.AuthError, console(), m.impostor)
}

func TestAPauseIsNoPlaceToPractise(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.cli("pause", "alice", "--for", "3d")
	m.observe(console(), m.impostor)
	for _, command := range []string{"status", "log"} {
		shown, err := m.CLI(rig.Alice, command, "--json").Output()
		if m.must(err); strings.Contains(string(shown), `"score"`) || strings.Contains(string(shown), "would-") {
			t.Errorf("%s showed her:\n%s", command, shown)
		}
	}
	m.expectReason("mismatch")
}

func TestEnforcingRootTakesAFlag(t *testing.T) {
	m := newMachine(t)
	_, err := m.Enroll(rig.Root, m.atKeyboard(rig.Password, m.owner))
	m.must(err)
	m.expect(rig.Ignored, rig.Console("root"), nil)
	m.cliFails(rig.Root, "--enforce-root", "set", "root", "--mode", "enforce")
	m.cli("set", "root", "--mode", "enforce", "--enforce-root")
	m.expect(rig.AuthError, rig.Console("root"), m.impostor)
}

func TestReloadKeepsTheLastGoodConfiguration(t *testing.T) {
	m := enrolled(t)
	reload := func(text, logged string) {
		m.must(m.Write("/etc/keyrhythm/config.toml", text))
		m.must(m.Daemon.Process.Signal(syscall.SIGHUP))
		m.eventually(logged, func() bool { return strings.Contains(m.Journal(), logged) })
	}
	reload("remote = \"deny\"\nstrictness = \"strict\"\n", "configuration reloaded")
	reload("\nremote = \"allow\"\n", `config.toml:2: remote cannot be "allow"`)
	m.expect(rig.AuthError, overSSH(m.owner), nil, "may not use its password remotely")
	m.must(m.Restart())
	m.expect(rig.AuthError, overSSH(m.owner), nil, "may not use its password remotely")
	if health, _ := client.Health(m.Root); m.status().Strictness != "strict" || health.ConfigError == "" {
		t.Errorf("strictness %s, health %+v", m.status().Strictness, health)
	}
}

func TestEveryDetectorServesTheSameEnrollment(t *testing.T) {
	m := enrolled(t)
	for _, name := range detector.Names() {
		m.must(m.Configure(fmt.Sprintf("detector = %q", name)))
		m.expect(rig.Success, console(), m.owner)
		m.expect(rig.AuthError, console(), m.impostor)
		m.cli("unlock", "alice")
	}
}

func TestNoPasswordIsNotAPass(t *testing.T) {
	m := enrolled(t)
	m.must(m.Service("login", "auth required pam_permit.so\nauth required "+m.Module()))
	m.expect(rig.Success, console(), m.owner)
	m.expect(rig.AuthError, console(), m.impostor)
	m.expect(rig.AuthError, withPassword(console(), "ORBIT7Walnut"), m.owner)
	m.expect(rig.AuthError, withPassword(console(), ""), nil)

	m.must(m.Configure(`without_password = "skip"`))
	if outcome := m.expect(rig.Success, withPassword(console(), ""), nil); len(outcome.Asked) > 0 {
		t.Errorf("asked %q", outcome.Asked)
	}
	m.expectReason("without-password-skip")
	m.expect(rig.AuthError, overSSH(m.impostor), nil) // where there is a password, it is still checked
}

func TestKeyboardsAreOpenOnlyWhileSomeoneIsEnrolled(t *testing.T) {
	m := newMachine(t)
	keyboards := func() int {
		health, err := client.Health(m.Root)
		m.must(err)
		return len(health.Keyboards)
	}
	before := keyboards()
	m.enroll()
	during := keyboards()
	m.cli("delete", "alice")
	if after := keyboards(); before != 0 || during != 1 || after != 0 {
		t.Errorf("%d, %d and %d keyboards open, want 0, 1 and 0", before, during, after)
	}
}

func TestEveryAdministrativeActionIsLogged(t *testing.T) {
	m := enrolled(t)
	backup := m.Root.Join("/backup.txt")
	for _, args := range [][]string{
		{"pause", "alice", "--for", "1h"}, {"resume", "alice"}, {"unlock", "alice"}, {"grant", "alice"}, {"recovery", "alice"},
		{"set", "alice", "--strictness", "lenient"}, {"export", "-o", backup}, {"delete", "alice"}, {"import", backup},
	} {
		m.cli(args...)
		if want := fmt.Sprintf("real_uid=\"%d\" action=%q", os.Getuid(), args[0]); !strings.Contains(m.Journal(), want) {
			t.Errorf("the journal lacks %s", want)
		}
	}
	if !strings.Contains(m.Journal(), fmt.Sprintf("action=%q", wire.ActionEnroll)) {
		t.Error("the journal lacks the enrollment")
	}
}

func TestACallersTextStaysText(t *testing.T) {
	m := enrolled(t)
	call := overSSH(m.impostor)
	call.RemoteHost = "evil\n\x1b[2Jdecision verdict=\"accepted\""
	m.expect(rig.AuthError, call, nil)
	if shown := m.cli("log") + m.Journal(); strings.Contains(shown, "\x1b") || strings.Contains(shown, "evil\n") {
		t.Errorf("control characters got through:\n%q", shown)
	}
}
