//go:build linux

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyrhythm/e2e/rig"
)

func TestBadRepliesNeverPass(t *testing.T) {
	m := enrolled(t)
	const pass, busy = "\x00\x00\x00\x03\x01\x07\x01", "\x00\x00\x00\x03\x01\x0b\x00"
	m.impersonate(pass)
	m.expect(rig.Success, console(), nil)
	for _, reply := range []string{
		"", pass[:6], busy, strings.Repeat(busy, 200) + pass, "\x00\x00\x00\x00", "\xff\xff\xff\xff" + pass,
		"\x00\x00\x00\x03\x01\x07\x00", "\x00\x00\x00\x03\x01\x07\x09", "\x00\x00\x00\x04\x01\x07\x01\x01",
		"\x00\x00\x00\x04\x01\x03\x1bc" + pass, strings.Repeat("\x00\x00\x00\x03\x01\x03x", 200) + pass,
	} {
		m.impersonate(reply)
		m.expect(rig.Unavailable, console(), nil)
	}
}

func TestASlowDaemonDoesNotRefuseTheOwner(t *testing.T) {
	m := enrolled(t)
	// The daemon looks for a grant when it is given a code, and opening a FIFO blocks as a slow disk would.
	grant := filepath.Join(m.Root.State(), "grant-codes", "name-alice")
	m.must(errors.Join(os.MkdirAll(filepath.Dir(grant), 0o700), syscall.Mkfifo(grant, 0o600)))
	const stall = 3 * time.Second
	time.AfterFunc(stall+500*time.Millisecond, func() {
		writer, _ := os.OpenFile(grant, os.O_RDWR, 0)
		_, _ = os.Remove(grant), writer.Close()
	})
	started := time.Now()
	if outcome := m.expect(rig.Success, answering(rig.SSH("alice"), m.codes[0]), nil); time.Since(started) < stall {
		t.Errorf("after %v: %+v", time.Since(started), outcome)
	}
}

func TestALateAnswerStillGetsTheDaemonsReason(t *testing.T) {
	m := enrolled(t)
	const ask, warn, refuse = "\x00\x00\x00\x03\x01\x05?", "\x00\x00\x00\x06\x01\x04late", "\x00\x00\x00\x03\x01\x07\x03"
	m.impersonate(ask + warn + refuse)
	call := console()
	call.Answer = func(string) string { m.must(m.Settle()); return "x" }
	m.expect(rig.AuthError, call, nil, "late")
}

func TestSetcredIsIgnored(t *testing.T) {
	m := enrolled(t)
	call := console()
	call.Words = []string{"setcred"}
	m.expect(rig.Ignored, call, nil)

	m.must(m.Service("login", "auth requisite "+m.PasswordModule()+"\nauth required "+m.Module()))
	call.Words = []string{"auth", "setcred"}
	m.expect(rig.Success, call, m.owner)
}

func TestPasswordIsLeftForTheKeyring(t *testing.T) {
	m := enrolled(t)
	m.must(m.Service("login", "auth requisite "+m.PasswordModule()+"\nauth required "+m.Module()+"\nauth required "+m.PasswordModule()))
	if outcome := m.expect(rig.Success, console(), m.owner); len(outcome.Asked) > 0 {
		t.Errorf("asked %q", outcome.Asked)
	}
}

func TestMarkersThatMakeNoSenseEnforce(t *testing.T) {
	m := enrolled(t)
	m.cli("set", "alice", "--mode", "observe")
	m.Stop(9)
	for _, text := range []string{"", "observe", "OBSERVE 0 61001 alice\n", "pause 5 61001 alice\n", "pause x", "\x00\x00"} {
		m.must(m.Write("/var/lib/keyrhythm/markers/name-alice", text))
		m.expect(rig.Unavailable, console(), nil)
	}
}

func TestOnlyRootsDisabledFileCounts(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.Write("/etc/keyrhythm/disabled", ""))
	m.expect(rig.Ignored, console(), m.impostor)
	m.must(os.Chown(m.Root.Disabled(), int(rig.Bob.UID), 100))
	m.expect(rig.AuthError, console(), m.impostor)
}

func TestUnknownUsersAreNotOurBusiness(t *testing.T) {
	m := enrolled(t)
	for _, name := range []string{"virtual", "../markers/name-alice", strings.Repeat("n", 300)} {
		m.must(m.Service("imap", "auth required "+m.Module()))
		m.expect(rig.Ignored, rig.Call{Service: "imap", User: name}, nil)
	}
}
