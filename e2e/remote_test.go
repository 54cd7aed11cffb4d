//go:build linux

package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"keyrhythm/cli/terminal/terminaltest"
	"keyrhythm/e2e/rig"
	"keyrhythm/internal/remote"
)

func (m *machine) enrollOverSSH() {
	m.t.Helper()
	var err error
	m.codes, err = m.Enroll(rig.Alice, rig.Person{Password: rig.Password, Next: m.owner})
	m.must(err)
}

func TestAKeyboardProfileJudgesSSH(t *testing.T) {
	m := enrolled(t)
	m.expect(rig.Success, overSSH(m.owner), nil)
	m.expect(rig.AuthError, overSSH(m.impostor), nil)
}

func TestAnSSHAnswerServesOnce(t *testing.T) {
	m := enrolled(t)
	entry, recorded := m.owner(), ""
	call := overSSH(always(entry))
	answer := call.Answer
	call.Answer = func(prompt string) string { recorded = answer(prompt); return recorded }
	m.expect(rig.Success, call, nil)

	m.expect(rig.AuthError, answering(rig.SSH("alice"), recorded), nil, "does not belong to this login")
	m.expect(rig.AuthError, overSSH(always(entry)), nil)
	m.expectReason("replay")
	m.expect(rig.AuthError, overSSH(always(entry[3:])), nil)
}

func TestTerminalEntriesNeverTrainTheKeyboard(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.SetSeat(rig.Bob.UID))
	m.addsHistory(m.codes[0], rig.Person{Password: rig.Password, Next: m.impostor})
	for range 10 {
		m.expect(rig.Success, overSSH(m.impostor), nil)
	}
	m.expect(rig.Success, console(), m.owner)
	m.expect(rig.AuthError, console(), m.impostor)
}

func TestEnrollmentOverSSH(t *testing.T) {
	m := newMachine(t)
	m.enrollOverSSH()
	m.expect(rig.Ignored, overSSH(m.impostor), nil)
	m.expect(rig.Ignored, overSSH(m.owner), nil)
	if status := m.status(); status.State != "enforced" || len(status.Keyboards) > 0 {
		t.Fatalf("status: %+v", status)
	}
	m.expect(rig.Success, overSSH(m.owner), nil)
	m.expect(rig.AuthError, overSSH(m.impostor), nil)
	m.cli("unlock", "alice")
	m.expect(rig.Success, console(), m.owner) // its presses serve at the keyboard too
	m.expect(rig.AuthError, console(), m.impostor)
}

func TestRemoteRules(t *testing.T) {
	m := enrolled(t)
	m.must(m.Write("/etc/group", "users:x:100:\nrobots:x:101:alice\n"))
	for config, want := range map[string]rig.Result{
		`remote = "skip"`:                                             rig.Ignored,
		`remote = "deny"`:                                             rig.AuthError,
		`remote_for.service.sshd = "skip"`:                            rig.Ignored,
		`remote_for.service.ftp = "skip"`:                             rig.Success,
		`remote_for = {group.robots = "skip", service.sshd = "deny"}`: rig.Ignored,
		`remote_for.group = {robots = "skip", users = "deny"}`:        rig.AuthError,
		"remote = \"deny\"\nremote_for = {user.alice = \"verify\", group.robots = \"deny\"}": rig.Success,
	} {
		m.must(m.Configure(config))
		skips := strings.Count(m.Journal(), "remote-skip")
		m.expect(want, overSSH(m.owner), nil)
		if want == rig.Ignored {
			m.eventually("the skip's line", func() bool { return strings.Count(m.Journal(), "remote-skip") > skips })
		}
		// Looking less than local is no way to be skipped.
		m.expect(rig.AuthError, rig.Call{Service: "su", User: "alice", Password: rig.Password}, nil)
	}
}

func TestTheRateLimitIsNoWayRoundDeny(t *testing.T) {
	m := enrolled(t)
	m.must(m.Configure(`remote = "deny"`))
	for range 30 {
		m.expect(rig.AuthError, answering(rig.SSH("alice"), m.codes[0]), nil, "may not use its password remotely")
	}
	if problem := m.status().Problem; problem != "" {
		t.Errorf("status gives a problem: %s", problem)
	}
}

func TestAPressesOnlyProfileIsRetrainedAtTheKeyboard(t *testing.T) {
	needRoot(t)
	m := newMachine(t)
	m.enrollOverSSH()
	m.expect(rig.Ignored, overSSH(m.owner), nil)
	m.expect(rig.AuthError, console(), m.impostor)
	m.expect(rig.AuthError, console(), m.impostor)
	m.addsHistory(m.codes[0], m.atKeyboard(rig.Password, m.impostor))
	m.expect(rig.Success, console(), m.impostor)
}

// serial starts a login on a terminal that no keyboard of this machine types on.
func (m *machine) serial(call rig.Call) (*terminaltest.Session, *os.Process) {
	host := m.Command(call)
	session := terminaltest.Start(m.t, host)
	session.Send("\r")
	return session, host.Process
}

func serialLogin() rig.Call {
	return rig.Call{Service: "login", User: "alice", TTY: "/dev/ttyS0", Password: rig.Password}
}

const again = "Password again (for its rhythm): "

func giveUp(s *terminaltest.Session) {
	s.Expect("Recovery code (Enter to skip): ")
	s.Send("\r")
}

func TestTheTerminalIsTimed(t *testing.T) {
	m := enrolled(t)
	result := func(answer func(*terminaltest.Session)) string {
		session, _ := m.serial(serialLogin())
		session.Expect(again)
		answer(session)
		session.Expect("RESULT ")
		status := session.Expect(" ")
		if screen, _ := session.Wait(); strings.Contains(screen, "Walnut") || !session.Restored() {
			t.Fatalf("the password was echoed, or the terminal was left raw:\n%s", screen)
		}
		return strings.TrimSpace(status)
	}
	// This typing is in real time, so a busy machine can cost the owner a try.
	for try := 1; result(func(s *terminaltest.Session) {
		s.Type(rig.Password, m.owner())
		if m.eventually("a decision", func() bool { return m.status().Judged >= try }); m.lastReason() != "match" {
			giveUp(s)
		}
	}) != "0"; try++ {
		if m.cli("unlock", "alice"); try == 4 {
			t.Fatal("the owner was rejected four times")
		}
	}
	for reason, answer := range map[string]func(*terminaltest.Session){
		"mismatch":            func(s *terminaltest.Session) { s.Type(rig.Password, m.impostor()); giveUp(s) },
		"paste":               func(s *terminaltest.Session) { s.Send(rig.Password + "\r"); giveUp(s) },
		"retyped-differently": func(s *terminaltest.Session) { s.Send("orbit7Walnuts\r") },
	} {
		if status := result(answer); status != "7" {
			t.Errorf("%s: result %s", reason, status)
		}
		m.expectReason(reason)
	}
	if status := result(func(s *terminaltest.Session) { s.Send("orb\x03") }); status != "7" {
		t.Errorf("Ctrl-C: result %s", status)
	}
	if status := result(func(s *terminaltest.Session) { s.Send(m.codes[0] + "\r") }); status != "0" {
		t.Errorf("a recovery code: result %s", status)
	}
	if status := result(func(*terminaltest.Session) {}); status != "7" {
		t.Errorf("silence: result %s", status)
	}
}

func TestASignalStrikesAfterTheTerminalIsRestored(t *testing.T) {
	m := enrolled(t)
	session, process := m.serial(serialLogin())
	session.Expect(again)
	m.must(process.Signal(syscall.SIGTERM))
	if _, state := session.Wait(); state.ExitCode() != -1 || !session.Restored() {
		t.Errorf("%v; restored: %t", state, session.Restored())
	}
}

func TestARejectedKeyboardEntryNeverFallsBack(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.Keyboard.Type(rig.Password, m.impostor()))
	session, _ := m.serial(sudo())
	giveUp(session)
	if screen, _ := session.Wait(); strings.Contains(screen, again) || !strings.Contains(screen, "RESULT 7") {
		t.Errorf("screen:\n%s", screen)
	}
	session, _ = m.serial(sudo()) // with no keys at all, it may be a tmux attached over ssh
	session.Expect(again)
}

func TestSudoWithNoTerminalIsRefusedWithoutAPrompt(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	call := sudo()
	call.InRemoteSession = true
	if outcome := m.expect(rig.AuthError, call, nil, "no foreground terminal"); len(outcome.Asked) > 0 {
		t.Errorf("asked %q", outcome.Asked)
	}
}

func TestThePasswordCanBeTypedAgainOverSSHWhereThereIsNoPhrase(t *testing.T) {
	m := enrolled(t)
	call := overSSH(m.impostor)
	first := call.Answer
	call.Answer = func(prompt string) string {
		if request, _ := remote.ParsePrompt(prompt); request.Line {
			return string(remote.Answer{Entry: m.owner().PressesOnly(), Text: []byte(rig.Password)}.Format(request.Nonce))
		}
		return first(prompt)
	}
	if m.login(call, nil); m.status().Judged != 2 {
		t.Errorf("%d entries were judged, want both", m.status().Judged)
	}
}
