package terminal

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyrhythm/cli/terminal/terminaltest"
	"keyrhythm/rhythm"
)

// TestMain lets the test binary stand in for a program that reads two lines:
// one as a shell would, to show what was left, and one timed before it.
func TestMain(m *testing.M) {
	patience, err := time.ParseDuration(os.Getenv("READ_PATIENCE"))
	if err != nil {
		os.Exit(m.Run())
	}
	if delay, err := time.ParseDuration(os.Getenv("READ_AFTER")); err == nil {
		time.Sleep(delay)
	}
	text, entry, err := replayed(Read("Secret: ", patience))
	if err != nil {
		fmt.Printf("failed: %v; interrupted: %t\n", err, errors.Is(err, ErrInterrupted))
	} else {
		fmt.Printf("read %x; slow: %t\n", text, len(entry) > 2 && entry[1].Gap > entry[0].Gap+100)
	}
	next, _ := Ask("Next: ")
	fmt.Printf("next %q\n", next)
}

func reader(patience string) *exec.Cmd {
	command := exec.Command(os.Args[0])
	command.Env = append(os.Environ(), "READ_PATIENCE="+patience)
	return command
}

func TestReadTimesWithoutEcho(t *testing.T) {
	session := terminaltest.Start(t, reader("0s"))
	session.Expect("Secret: ")
	session.Type("qz", rhythm.Entry{{Gap: 20}, {Gap: 600}})
	if shown := session.Expect("read 717a; slow: true"); strings.Contains(shown, "q") {
		t.Errorf("the line was echoed: %q", shown)
	}
	if !session.Restored() {
		t.Error("the terminal was not restored")
	}
}

func TestReadDropsTypeAhead(t *testing.T) {
	command := reader("0s")
	command.Env = append(command.Env, "READ_AFTER=500ms")
	session := terminaltest.Start(t, command)
	session.Send("early\r")
	session.Expect("Secret: ")
	session.Send("a\r")
	session.Expect("read 61;")
}

func TestFailureRestoresTheTerminalAndLeavesNothingForTheShell(t *testing.T) {
	const signalled = "interrupted by a signal; interrupted: true"
	for name, c := range map[string]struct {
		patience, keys string
		signal         syscall.Signal
		want           string
	}{
		"Ctrl-C":   {"0s", "sec\x03ret", 0, "interrupted; interrupted: true"},
		"Ctrl-D":   {"0s", "\x04", 0, "interrupted; interrupted: true"},
		"silence":  {"300ms", "", 0, "nothing was typed in time"},
		"too long": {"0s", strings.Repeat("x", MaxBytes+50), 0, "the line is longer than 1024 bytes"},
		"SIGTERM":  {"0s", "", syscall.SIGTERM, signalled},
		"SIGINT":   {"0s", "", syscall.SIGINT, signalled},
		"SIGHUP":   {"0s", "", syscall.SIGHUP, signalled},
	} {
		t.Run(name, func(t *testing.T) {
			command := reader(c.patience)
			session := terminaltest.Start(t, command)
			session.Expect("Secret: ")
			session.Send(c.keys)
			if err := command.Process.Signal(c.signal); err != nil {
				t.Fatal(err)
			}
			session.Expect("failed: " + c.want)
			session.Expect("Next: ")
			if !session.Restored() {
				t.Error("the terminal was not restored")
			}
			session.Send("ls\r")
			session.Expect(`next "ls"`)
		})
	}
}

func TestReadWithoutATerminal(t *testing.T) {
	command := reader("0s")
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if output, err := command.Output(); err != nil || !strings.Contains(string(output), ErrNoTerminal.Error()) {
		t.Errorf("got %q, %v", output, err)
	}
}
