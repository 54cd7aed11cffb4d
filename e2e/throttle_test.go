//go:build linux

package e2e

import (
	"strings"
	"sync"
	"syscall"
	"testing"

	"keyrhythm/e2e/rig"
)

func TestTheStreakHoldsAcrossServicesAndRestarts(t *testing.T) {
	m := enrolled(t)
	for range 5 {
		m.expect(rig.AuthError, console(), m.impostor)
		m.expect(rig.AuthError, overSSH(m.impostor), nil)
		m.Stop(syscall.SIGKILL)
		m.must(m.Start())
	}
	m.expect(rig.AuthError, console(), m.owner, "too many rejections")
	m.expect(rig.AuthError, overSSH(m.owner), nil, "too many rejections")
	m.cli("unlock", "alice")
	m.expect(rig.Success, console(), m.owner)
}

func TestParallelConnectionsGetTenTriesInAll(t *testing.T) {
	m := enrolled(t)
	const connections = 18
	// Every connection is past the first look at the streak before any answers.
	var done sync.WaitGroup
	prompted, goAhead := make(chan struct{}), make(chan struct{})
	for range connections {
		call := overSSH(always(m.impostor()))
		answer, once := call.Answer, sync.OnceFunc(func() { prompted <- struct{}{}; <-goAhead })
		call.Answer = func(prompt string) string { once(); return answer(prompt) }
		done.Go(func() {
			defer once()
			if outcome, err := m.Run(call); err != nil || outcome.Result == rig.Success {
				t.Errorf("%+v, %v", outcome, err)
			}
		})
		<-prompted // one derivation at a time, so that a busy machine times none out
	}
	close(goAhead)
	done.Wait()
	if status := m.status(); status.Judged != 10 || status.State != "locked" {
		t.Errorf("%d entries were judged, and the account is %s", status.Judged, status.State)
	}
}

func TestAPassClearsOnlyItsOwnPath(t *testing.T) {
	m := enrolled(t)
	for range 3 {
		m.expect(rig.AuthError, overSSH(m.impostor), nil)
	}
	m.expect(rig.Success, console(), m.owner)
	if rejections := m.status().Rejections; rejections != 3 {
		t.Errorf("%d rejections stand, want 3", rejections)
	}
}

func TestWrongPasswordsLockNobodyOut(t *testing.T) {
	m := enrolled(t)
	m.must(m.Service("sshd", "auth optional "+m.PasswordModule()+"\nauth required "+m.Module()))
	for range 25 {
		m.expect(rig.AuthError, withPassword(overSSH(m.impostor), "guess7Walnut"), nil)
	}
	m.expect(rig.Success, console(), m.owner)
}

func TestAnOwnerIsNeverSlowed(t *testing.T) {
	m := enrolled(t)
	for range 120 {
		if outcome := m.expect(rig.Success, console(), m.owner); len(outcome.Said) > 0 {
			t.Fatalf("said %q", outcome.Said)
		}
	}
}

func TestTriesWithNoTypingAreRateLimited(t *testing.T) {
	m := enrolled(t)
	for range 30 {
		m.expect(rig.AuthError, console(), nil)
	}
	if status := m.status(); status.Rejections != 0 || !strings.Contains(m.Journal(), "rate-limited") {
		t.Errorf("%d rejections, and the journal:\n%s", status.Rejections, m.Journal())
	}
	m.expect(rig.Success, overSSH(m.owner), nil)
	m.expect(rig.Success, answering(console(), m.codes[0]), nil)
}

func TestTheOwnerIsToldOfRejections(t *testing.T) {
	m := enrolled(t)
	m.expect(rig.AuthError, overSSH(m.impostor), nil)
	m.expect(rig.AuthError, overSSH(m.impostor), nil)
	m.expect(rig.Success, console(), m.owner, "correct password was rejected 2 times, most recently at 20", "(sshd)")
	if outcome := m.expect(rig.Success, console(), m.owner); len(outcome.Said) > 0 {
		t.Errorf("told again: %q", outcome.Said)
	}
	outcome := m.expect(rig.Success, answering(rig.SSH("alice"), m.codes[0]), nil)
	if strings.Contains(strings.Join(outcome.Said, ""), "was rejected") {
		t.Errorf("told of this very login: %q", outcome.Said)
	}
}
