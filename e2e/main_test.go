//go:build linux

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/internal/remote"
	"keyrhythm/internal/wire"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

var programs rig.Programs

func TestMain(m *testing.M) {
	if socket := os.Getenv(floodVariable); socket != "" {
		flood(socket)
		return
	}
	var err error
	status := 1
	if programs, err = rig.Build(".."); err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = programs.Remove()
	os.Exit(status)
}

// typist gives the next entry.
type typist func() rhythm.Entry

// machine is a rig that fails the test on any error, with an owner and an impostor for Alice.
type machine struct {
	*rig.Rig
	t               testing.TB
	owner, impostor typist
	codes           []string
}

func newMachine(t testing.TB) *machine {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	r, err := rig.New(programs)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		journal := r.Journal()
		if strings.Contains(journal, "internal error") {
			t.Error("the daemon panicked")
		}
		if t.Failed() {
			t.Log("journal:\n" + journal[max(0, len(journal)-3000):])
		}
		_ = r.Close()
	})
	return machineOn(r, t)
}

func machineOn(r *rig.Rig, t testing.TB) *machine {
	length := len(rig.Password)
	return &machine{Rig: r, t: t, owner: simulate.Owner(length).Type, impostor: simulate.Impostor(length).Type}
}

// enrolled returns a machine on which Alice is enforced.
func enrolled(t testing.TB) *machine {
	t.Helper()
	m := newMachine(t)
	m.enroll()
	return m
}

func needRoot(t testing.TB) {
	t.Helper()
	if os.Getuid() != 0 {
		t.Skip("only root can play other users")
	}
}

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) atKeyboard(password string, next typist) rig.Person {
	return rig.Person{Password: password, Next: next, Keyboard: m.Keyboard}
}

func (m *machine) enroll() {
	m.t.Helper()
	var err error
	m.codes, err = m.Enroll(rig.Alice, m.atKeyboard(rig.Password, m.owner))
	m.must(err)
}

// login types the call's password at the keyboard, unless who is nil, and makes the call.
func (m *machine) login(call rig.Call, who typist) rig.Outcome {
	m.t.Helper()
	if who != nil {
		m.must(m.Keyboard.Type(call.Password, who()))
	}
	outcome, err := m.Run(call)
	m.must(err)
	return outcome
}

// expect is login, and checks the result and that each of said was shown.
func (m *machine) expect(want rig.Result, call rig.Call, who typist, said ...string) rig.Outcome {
	m.t.Helper()
	outcome := m.login(call, who)
	if outcome.Result != want {
		m.t.Fatalf("%s: result %d, want %d; said %q, asked %q", call.Service, outcome.Result, want, outcome.Said, outcome.Asked)
	}
	for _, text := range said {
		if !strings.Contains(strings.ToLower(strings.Join(outcome.Said, "\n")), strings.ToLower(text)) {
			m.t.Fatalf("%s: said %q, want %q", call.Service, outcome.Said, text)
		}
	}
	return outcome
}

// cli runs the CLI as root, and returns its output.
func (m *machine) cli(args ...string) string {
	m.t.Helper()
	output, err := m.CLI(rig.Root, args...).CombinedOutput()
	if err != nil {
		m.t.Fatalf("keyrhythm %q: %v\n%s", args, err, output)
	}
	return string(output)
}

// cliFails runs the CLI, and checks that it fails with a hint, saying want.
func (m *machine) cliFails(as client.Account, want string, args ...string) string {
	m.t.Helper()
	output, err := m.CLI(as, args...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), want) || !strings.Contains(string(output), "\nhint: ") {
		m.t.Fatalf("keyrhythm %q: %v, want a failure saying %q:\n%s", args, err, want, output)
	}
	return string(output)
}

func (m *machine) status() wire.Status {
	m.t.Helper()
	status, err := m.Status(rig.Alice)
	m.must(err)
	return status
}

func (m *machine) lastReason() string {
	m.t.Helper()
	recent := m.status().Recent
	return recent[len(recent)-1].Reason
}

func (m *machine) expectReason(want string) {
	m.t.Helper()
	if got := m.lastReason(); got != want {
		m.t.Fatalf("the last decision's reason is %q, want %q", got, want)
	}
}

// forgetKeys spoils whatever was typed and not used.
func (m *machine) forgetKeys() { m.must(m.Keyboard.Overflow()) }

func (m *machine) lockOut() {
	m.t.Helper()
	for range 10 {
		m.expect(rig.AuthError, console(), m.impostor)
	}
}

func console() rig.Call { return rig.Console("alice") }

func locker() rig.Call {
	return rig.Call{Service: "vlock", User: "alice", RealUID: rig.Alice.UID, Unprivileged: true, Password: rig.Password}
}

func sudo() rig.Call {
	return rig.Call{
		Service: "sudo", User: "alice", TTY: "/dev/pts/3", RealUID: rig.Alice.UID,
		Password: rig.Password, Words: []string{"silent", "auth"},
	}
}

// answering gives each of answers in turn, and then empty lines.
func answering(call rig.Call, answers ...string) rig.Call {
	call.Answer = func(string) (answer string) {
		if len(answers) > 0 {
			answer, answers = answers[0], answers[1:]
		}
		return answer
	}
	return call
}

// grant has root issue two codes for Alice.
func (m *machine) grant() []string {
	m.t.Helper()
	return shownCode.FindAllString(m.cli("grant", "alice"), -1)
}

// addsHistory runs "enroll --add" as Alice, with a code for proof.
func (m *machine) addsHistory(code string, person rig.Person) {
	m.t.Helper()
	person.Code = code
	m.must(rig.As(rig.Alice, func() error { return client.Do(m.Request(rig.Alice, wire.Command{Action: wire.ActionAdd}, person)) }))
}

func withPassword(call rig.Call, password string) rig.Call {
	call.Password = password
	return call
}

// overSSH answers the rhythm prompt as "keyrhythm ssh" does.
func overSSH(who typist) rig.Call {
	call := rig.SSH("alice")
	call.Answer = func(prompt string) string {
		request, ok := remote.ParsePrompt(prompt)
		if !ok || request.Line {
			return ""
		}
		return string(remote.Answer{Entry: who().PressesOnly()}.Format(request.Nonce))
	}
	return call
}

// always repeats one entry.
func always(entry rhythm.Entry) typist { return func() rhythm.Entry { return slices.Clone(entry) } }
