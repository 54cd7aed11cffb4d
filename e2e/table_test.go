//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/e2e/rig/keyboard"
)

// standing is how an account in some state is to be treated.
type standing int

const (
	untouched standing = iota // PAM_IGNORE, with no prompt or message, whatever happens
	unrefused                 // PAM_IGNORE, whatever happens
	checked                   // in if the owner's typing can vouch for the caller
	barred                    // refused, short of a recovery code
)

var states = []struct {
	name     string
	standing standing
	arrange  func(*machine)
}{
	{"nobody enrolled", untouched, func(*machine) {}},
	{"another account enrolled", untouched, func(m *machine) {
		_, err := m.Enroll(rig.Bob, m.atKeyboard(rig.Password, m.impostor))
		m.must(err)
	}},
	{"deleted", untouched, func(m *machine) { m.enroll(); m.cli("delete", "alice") }},
	{"disabled", untouched, func(m *machine) { m.enroll(); m.must(m.Write("/etc/keyrhythm/disabled", "")) }},
	{"observed", untouched, func(m *machine) { m.enroll(); m.cli("set", "alice", "--mode", "observe") }},
	{"machine observed", untouched, func(m *machine) { m.enroll(); m.must(m.Configure(`mode = "observe"`)) }},
	{"paused", untouched, func(m *machine) { m.enroll(); m.cli("pause", "alice", "--for", "1h") }},
	{"keyboard trial", untouched, func(m *machine) { m.enrollAlone() }},
	{"terminal trial", unrefused, func(m *machine) { m.enrollOverSSH() }},
	{"enforced", checked, (*machine).enroll},
	{"enforced under a bad configuration", checked, func(m *machine) { m.enroll(); m.must(m.Configure(`mode = "off"`)) }},
	{"locked", barred, func(m *machine) {
		m.enroll()
		m.lockOut()
		for range 4 {
			m.expect(rig.AuthError, overSSH(m.impostor), nil)
		}
	}},
	{"uid changed", checked, func(m *machine) {
		_, err := m.Enroll(client.Account{Name: "alice", UID: 61099}, m.atKeyboard(rig.Password, m.owner))
		m.must(err)
	}},
	{"enrolled under a second name", checked, func(m *machine) {
		m.must(m.SetAccounts(rig.Root, rig.Alice, rig.Bob, client.Account{Name: "alicia", UID: rig.Alice.UID}))
		_, err := m.Enroll(client.Account{Name: "alicia", UID: rig.Alice.UID}, m.atKeyboard(rig.Password, m.owner))
		m.must(err)
	}},
	{"password changed elsewhere", barred, func(m *machine) {
		_, err := m.Enroll(rig.Alice, m.atKeyboard("older7Walnut", m.owner))
		m.must(err)
	}},
	{"store damaged", barred, func(m *machine) { m.enroll(); m.damageStore(func(db []byte) []byte { return db[:100] }) }},
	{"store missing", barred, func(m *machine) { m.enroll(); m.must(os.Remove(m.storePath())) }},
}

var callers = []struct {
	name    string
	vouched bool // the owner's typing reaches the daemon
	call    func(who typist) rig.Call
}{
	{"getty", true, func(typist) rig.Call { return console() }},
	{"greeter", true, func(typist) rig.Call {
		return rig.Call{Service: "lightdm", User: "alice", TTY: ":0", Password: rig.Password}
	}},
	{"sudo at the seat", true, func(typist) rig.Call { return sudo() }},
	{"locker", true, func(typist) rig.Call { return locker() }},
	{"locker that answers with the password", true, func(typist) rig.Call { return answering(locker(), rig.Password, rig.Password) }},
	{"keyrhythm ssh", true, func(who typist) rig.Call {
		if who == nil {
			return rig.SSH("alice")
		}
		return overSSH(who)
	}},
	{"plain ssh", false, func(typist) rig.Call { return rig.SSH("alice") }},
	{"ssh password method", false, func(typist) rig.Call { return answering(rig.SSH("alice"), rig.Password, rig.Password) }},
	{"sudo inside ssh with no terminal", false, func(typist) rig.Call { call := sudo(); call.InRemoteSession = true; return call }},
	{"su by another user", false, func(typist) rig.Call {
		return rig.Call{Service: "su", User: "alice", TTY: "/dev/tty1", RealUID: rig.Bob.UID, Password: rig.Password}
	}},
	{"network server", false, func(typist) rig.Call { return rig.Call{Service: "imap", User: "alice", Password: rig.Password} }},
	{"another user's program", false, func(typist) rig.Call { call := locker(); call.RealUID = rig.Bob.UID; return call }},
}

var events = []struct {
	name    string
	owner   bool // the owner typed the right password
	daemon  bool // a working daemon is there
	prepare func(m *machine) (who typist)
	alter   func(*rig.Call)
}{
	{"owner types", true, true, func(m *machine) typist { return m.owner }, nil},
	{"impostor types", false, true, func(m *machine) typist { return m.impostor }, nil},
	{"nothing typed", false, true, func(*machine) typist { return nil }, nil},
	{"stack passes a wrong password", false, true, func(m *machine) typist {
		m.must(m.SetPassword("alice", "ORBIT7Walnut"))
		return m.owner
	}, func(call *rig.Call) { call.Password = "ORBIT7Walnut" }},
	{"daemon stopped", true, false, func(m *machine) typist { m.Stop(syscall.SIGTERM); return m.owner }, nil},
	{"daemon killed", true, false, func(m *machine) typist { m.Stop(syscall.SIGKILL); return m.owner }, nil},
	{"daemon of another version", true, false, func(m *machine) typist { m.impersonate("\x00\x00\x00\x03\x02\x07\x01"); return m.owner }, nil},
}

func wanted(account standing, vouched, owner, daemon bool) rig.Result {
	switch {
	case account == untouched || account == unrefused:
		return rig.Ignored
	case !daemon:
		return rig.Unavailable
	case account == checked && vouched && owner:
		return rig.Success
	}
	return rig.AuthError
}

func TestEveryStateCallerAndFailure(t *testing.T) {
	needRoot(t)
	t.Parallel()
	for _, state := range states {
		t.Run(state.name, func(t *testing.T) {
			m := newMachine(t)
			state.arrange(m)
			restore := m.snapshot()
			verify := func(what string, outcome rig.Outcome, want rig.Result) {
				if outcome.Result != want {
					t.Errorf("%s: result %d, want %d; said %q", what, outcome.Result, want, outcome.Said)
				}
				if state.standing == untouched && len(outcome.Said)+len(outcome.Asked) > 0 {
					t.Errorf("%s: said %q and asked %q, want silence", what, outcome.Said, outcome.Asked)
				}
				if want == rig.Unavailable && len(outcome.Said) == 0 {
					t.Errorf("%s: refused without saying why", what)
				}
			}
			for _, event := range events {
				var who typist
				for i, caller := range callers {
					// Only a daemon that knows the account can change its state.
					if _, err := os.Stat(m.Root.Join("/saved/markers/uid-61001")); i == 0 || event.daemon && (err == nil || state.standing >= checked) {
						restore()
						who = event.prepare(m)
					}
					call := caller.call(who)
					if event.alter != nil {
						event.alter(&call)
					}
					verify(caller.name+", "+event.name, m.login(call, who), wanted(state.standing, caller.vouched, event.owner, event.daemon))
				}
			}

			restore()
			m.must(m.Daemon.Process.Signal(syscall.SIGSTOP))
			m.eventually("the daemon's stop", func() bool {
				stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", m.Daemon.Process.Pid))
				return strings.Contains(string(stat), ") T ")
			})
			var waiting sync.WaitGroup
			for _, caller := range callers {
				waiting.Go(func() {
					outcome, err := m.Run(caller.call(nil))
					if err != nil {
						t.Error(err)
					}
					verify(caller.name+", daemon hung", outcome, wanted(state.standing, caller.vouched, false, false))
				})
			}
			waiting.Wait()
		})
	}
}

// snapshot returns a function that puts the machine back as it is now.
func (m *machine) snapshot() (restore func()) {
	m.Stop(syscall.SIGTERM)
	saved := m.Root.Join("/saved")
	m.must(exec.Command("cp", "-a", m.Root.State(), saved).Run())
	return func() {
		m.Stop(syscall.SIGKILL)
		m.must(errors.Join(os.RemoveAll(m.Root.State()), exec.Command("cp", "-a", saved, m.Root.State()).Run()))
		m.must(errors.Join(os.RemoveAll(m.Root.Socket()), m.SetPassword("alice", rig.Password), m.Keyboard.Unplug()))
		var err error
		m.Keyboard, err = keyboard.Plug(filepath.Join(m.Root.Input(), "event0"))
		m.must(errors.Join(err, m.Start()))
	}
}

// impersonate puts a server in the daemon's place that gives every caller one reply.
func (m *machine) impersonate(reply string) {
	m.Stop(syscall.SIGTERM)
	m.must(os.RemoveAll(m.Root.Socket()))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: m.Root.Socket()})
	m.must(errors.Join(err, os.Chmod(m.Root.Socket(), 0o666)))
	listener.SetUnlinkOnClose(false)
	m.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 4096))
			_, _ = fmt.Fprint(conn, reply)
			_ = conn.Close()
		}
	}()
}
