//go:build linux

// Package terminaltest runs a program in a real pseudo-terminal and types at it.
package terminaltest

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"keyrhythm/rhythm"
)

// patience is generous, since it is spent only when a test fails.
const patience = 20 * time.Second

// Session is a program with a terminal of its own.
type Session struct {
	t       testing.TB
	command *exec.Cmd
	master  *os.File
	output  chan string
	screen  string
	matched int // how much of the screen Expect has passed
}

// Start runs the command as a session leader. Streams that the command does
// not set go to the terminal.
func Start(t testing.TB, command *exec.Cmd) *Session {
	t.Helper()
	master, err := pty.StartWithAttrs(command, &pty.Winsize{Rows: 24, Cols: 80},
		&syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: syscall.Stderr})
	if err != nil {
		t.Fatal(err)
	}
	s := &Session{t: t, command: command, master: master, output: make(chan string, 4096)}
	go func() {
		defer close(s.output)
		for chunk := make([]byte, 4096); ; {
			n, err := master.Read(chunk)
			if err != nil {
				return
			}
			s.output <- strings.ReplaceAll(string(chunk[:n]), "\r", "")
		}
	}()
	t.Cleanup(func() {
		if command.ProcessState == nil {
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
			_ = command.Wait()
		}
		_ = master.Close()
	})
	return s
}

// Expect waits for text, and returns what was shown since the last call.
func (s *Session) Expect(text string) string {
	s.t.Helper()
	for !strings.Contains(s.screen[s.matched:], text) {
		if !s.more() {
			s.t.Fatalf("the program ended without showing %q:\n%s", text, s.screen)
		}
	}
	from := s.matched
	s.matched += strings.Index(s.screen[from:], text) + len(text)
	return s.screen[from:s.matched]
}

func (s *Session) more() bool {
	s.t.Helper()
	select {
	case chunk, open := <-s.output:
		s.screen += chunk
		return open
	case <-time.After(patience):
		s.t.Fatalf("the program is stuck:\n%s", s.screen)
		return false
	}
}

// Send types text all at once, as a paste does.
func (s *Session) Send(text string) {
	s.t.Helper()
	if _, err := io.WriteString(s.master, text); err != nil {
		s.t.Fatal(err)
	}
}

// Type types text and Enter in real time, with the entry's gaps.
func (s *Session) Type(text string, entry rhythm.Entry) {
	s.t.Helper()
	due := time.Now()
	for i, key := range []rune(text) {
		s.Send(string(key))
		due = due.Add(time.Duration(entry[i].Gap * rhythm.Millis(time.Millisecond)))
		time.Sleep(time.Until(due))
	}
	s.Send("\r")
}

// Wait waits until nothing has the terminal open, and returns all that was shown.
func (s *Session) Wait() (screen string, state *os.ProcessState) {
	s.t.Helper()
	for s.more() {
	}
	if err := s.command.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		s.t.Fatal(err)
	}
	return s.screen, s.command.ProcessState
}

// Restored reports whether echo, line editing and Ctrl-C are on.
func (s *Session) Restored() bool {
	s.t.Helper()
	settings, err := unix.IoctlGetTermios(int(s.master.Fd()), unix.TCGETS)
	if err != nil {
		s.t.Fatal(err)
	}
	const usual = unix.ECHO | unix.ICANON | unix.ISIG | unix.IEXTEN
	return settings.Lflag&usual == usual
}
