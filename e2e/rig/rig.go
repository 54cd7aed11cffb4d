//go:build linux

// Package rig runs the real module under real libpam against the real daemon,
// all in a temporary folder. The demo, the tests and the benchmarks use it.
//
// What stands in for the machine: a FIFO for the keyboard, files for logind,
// nss_wrapper for the accounts, and a small module for pam_unix.
package rig

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig/keyboard"
	"keyrhythm/internal/paths"
)

// The accounts that a rig starts with.
var (
	Alice = client.Account{Name: "alice", UID: 61001}
	Bob   = client.Account{Name: "bob", UID: 61002}
	Root  = client.Account{Name: "root"}
)

// Password is every account's first password.
const Password = "orbit7Walnut"

// Phrase is a phrase for a simulated person to enroll.
const Phrase = "quiet river under seven green hills"

// Rig is one machine in a folder.
type Rig struct {
	Root     paths.Root
	Programs Programs
	Keyboard *keyboard.Keyboard
	Daemon   *exec.Cmd // nil while stopped

	// SystemAccounts leaves out nss_wrapper, whose look-ups cost what the C library's do not.
	SystemAccounts bool

	waiting    int      // connections that are open at a prompt
	writeLimit *uint64  // nil while the disk has room
	clock      *offsets // nil while the clock is the machine's
}

// New lays out a machine on which Alice has the seat, and starts its daemon.
func New(programs Programs) (*Rig, error) {
	folder, err := os.MkdirTemp("", "keyrhythm-")
	if err != nil {
		return nil, err
	}
	r := &Rig{Root: paths.Root(folder), Programs: programs}
	err = errors.Join(
		os.Chmod(folder, 0o755), os.MkdirAll(r.Root.Input(), 0o755),
		r.SetAccounts(Root, Alice, Bob), r.SetSeat(Alice.UID),
		r.Write("/etc/group", "root:x:0:\nusers:x:100:\nrobots:x:101:bob\n"),
		r.Write("/run/systemd/sessions/7", "REMOTE=1\n"),
		r.Service("other", fmt.Sprintf("auth requisite %[1]s neutral\nauth required %[2]s\npassword requisite %[1]s\npassword required %[2]s\n",
			r.PasswordModule(), r.Module())),
		r.Service(client.Service, fmt.Sprintf("auth requisite %s\nauth required %s\n", r.PasswordModule(), r.Module())),
	)
	for _, account := range []client.Account{Root, Alice, Bob} {
		err = errors.Join(err, r.SetPassword(account.Name, Password))
	}
	if err == nil {
		r.Keyboard, err = keyboard.Plug(filepath.Join(r.Root.Input(), "event0"))
	}
	if err == nil {
		err = r.Start()
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close stops the daemon and removes the folder.
func (r *Rig) Close() error {
	r.Stop(syscall.SIGKILL)
	if r.Keyboard != nil {
		_ = r.Keyboard.Unplug()
	}
	return errors.Join(r.AllowWrites(), os.RemoveAll(string(r.Root)))
}

// Write replaces a file under the root, in one step.
func (r *Rig) Write(path, text string) error {
	path = r.Root.Join(path)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+"~", []byte(text), 0o644), os.Rename(path+"~", path))
}

// Service writes a PAM service. One that is not written gets the stack of
// "other", whose result for a right password is the module's own.
func (r *Rig) Service(name, stack string) error { return r.Write("/etc/pam.d/"+name, stack) }

// Module is pam_keyrhythm with its argument, for a line of a stack.
func (r *Rig) Module() string { return r.Programs.Module() + " root=" + string(r.Root) }

// PasswordModule is the stand-in for pam_unix with its argument.
func (r *Rig) PasswordModule() string {
	return filepath.Join(r.Programs.helpers, "password.so") + " " + r.Root.Join("/etc/passwords")
}

// SetPassword changes a password behind PAM's back.
func (r *Rig) SetPassword(user, password string) error {
	return r.Write("/etc/passwords/"+user, password)
}

// SetAccounts replaces the list of accounts.
func (r *Rig) SetAccounts(accounts ...client.Account) error {
	if uid := os.Getuid(); uid != 0 { // the CLI looks up whoever runs it
		accounts = append(slices.Clip(accounts), client.Account{Name: "tester", UID: uint32(uid)})
	}
	var passwd strings.Builder
	for _, account := range accounts {
		fmt.Fprintf(&passwd, "%s:x:%d:100::/:/bin/sh\n", account.Name, account.UID)
	}
	return r.Write("/etc/passwd", passwd.String())
}

// SetSeat gives the active seat to a user.
func (r *Rig) SetSeat(uid uint32) error {
	return r.Write("/run/systemd/seats/seat0", fmt.Sprintf("ACTIVE=1\nACTIVE_UID=%d\n", uid))
}

// Environment makes a program see the rig's accounts and daemon.
func (r *Rig) Environment() []string {
	environment := []string{"PATH=" + os.Getenv("PATH"), "KEYRHYTHM_ROOT=" + string(r.Root), "GORACE=" + os.Getenv("GORACE")}
	if r.SystemAccounts {
		return environment
	}
	return append(environment, "LD_PRELOAD=libnss_wrapper.so",
		"NSS_WRAPPER_PASSWD="+r.Root.Join("/etc/passwd"), "NSS_WRAPPER_GROUP="+r.Root.Join("/etc/group"))
}

// Start starts the daemon, and waits for the notice that it would give systemd.
func (r *Rig) Start() error {
	address := &net.UnixAddr{Net: "unixgram", Name: r.Root.Join("/notify")}
	_ = os.Remove(address.Name)
	notices, err := net.ListenUnixgram(address.Net, address)
	if err != nil {
		return err
	}
	defer func() { _ = notices.Close() }()
	journal, err := os.OpenFile(r.Root.Join("/journal"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = journal.Close() }()

	program, err := r.daemonPath()
	if err != nil {
		return err
	}
	daemon := r.confined(program, "--root", string(r.Root))
	daemon.Env, daemon.Stderr = append(r.Environment(), "NOTIFY_SOCKET="+address.Name), journal
	daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := daemon.Start(); err != nil {
		return err
	}
	r.Daemon = daemon
	_ = notices.SetDeadline(time.Now().Add(time.Minute))
	go func() {
		_ = unix.Waitid(unix.P_PID, daemon.Process.Pid, nil, unix.WEXITED|unix.WNOWAIT, nil)
		_ = notices.Close() // so that a daemon that has died is not waited for
	}()
	if _, err := notices.Read(make([]byte, 64)); err != nil {
		return fmt.Errorf("the daemon did not start: %w\n%s", err, r.Journal())
	}
	return nil
}

// Stop signals the daemon and waits for it to end.
func (r *Rig) Stop(signal syscall.Signal) {
	if r.Daemon != nil {
		_ = r.Daemon.Process.Signal(signal)
		_ = r.Daemon.Wait() // a signal is the expected end
		r.Daemon, r.waiting = nil, 0
	}
}

// Freeze stops the daemon where it is, as if it hung. SIGCONT lets it go on.
func (r *Rig) Freeze() error {
	return errors.Join(r.Daemon.Process.Signal(syscall.SIGSTOP), unix.Waitid(unix.P_PID, r.Daemon.Process.Pid, nil, unix.WSTOPPED, nil))
}

// Settle waits until the daemon has finished with every caller, including those that did not wait for it.
func (r *Rig) Settle() error {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if open, err := r.connections(); err != nil || open <= r.waiting {
			return err
		}
	}
	return errors.New("the daemon keeps a connection open")
}

func (r *Rig) connections() (int, error) {
	// The daemon's end of each connection, accepted or not, is listed under the listener's path.
	sockets, err := os.ReadFile("/proc/net/unix")
	return max(strings.Count(string(sockets), " "+r.Root.Socket()+"\n")-1, 0), err
}

// Meanwhile runs do while a conversation waits at a prompt, so that Settle does not wait for that one.
func (r *Rig) Meanwhile(do func()) (err error) {
	before, daemon := r.waiting, r.Daemon
	r.waiting, err = r.connections()
	if do(); r.Daemon == daemon {
		r.waiting = before
	}
	return err
}

// Restart stops the daemon in good order and starts it again.
func (r *Rig) Restart() error {
	r.Stop(syscall.SIGTERM)
	return r.Start()
}

// Configure writes the configuration and restarts the daemon.
func (r *Rig) Configure(text string) error {
	return errors.Join(r.Write("/etc/keyrhythm/config.toml", text), r.Restart())
}

// Journal returns all that the daemon has logged.
func (r *Rig) Journal() string {
	text, _ := os.ReadFile(r.Root.Join("/journal"))
	return string(text)
}

// CLI returns the CLI's command, to be run by an account.
func (r *Rig) CLI(as client.Account, args ...string) *exec.Cmd {
	command := exec.Command(r.Programs.CLI(), args...)
	if as.UID != 0 {
		command = exec.Command("setpriv", append([]string{fmt.Sprint("--reuid=", as.UID), "--regid=100", "--clear-groups"}, command.Args...)...)
	}
	command.Env, command.SysProcAttr = r.Environment(), &syscall.SysProcAttr{Setsid: true}
	return command
}
