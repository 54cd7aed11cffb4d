//go:build linux

package rig

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// terminal is a program on a pseudo-terminal of its own.
type terminal struct {
	*os.File
	program *exec.Cmd
}

func startOnTerminal(program *exec.Cmd) (terminal, error) {
	master, err := pty.StartWithAttrs(program, &pty.Winsize{Rows: 24, Cols: 80},
		&syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: syscall.Stderr})
	return terminal{master, program}, err
}

// read passes on each line and answers each prompt, until the program ends. A prompt is an
// unfinished line that ends in a colon while echo is off.
func (t terminal) read(line func(string), answer func(prompt string) string) error {
	defer func() { _ = t.Close() }()
	stuck := time.AfterFunc(time.Minute, func() { _ = t.program.Process.Kill() })
	defer stuck.Stop()
	var unfinished string
	for chunk := make([]byte, 4096); ; {
		n, err := t.Read(chunk)
		if err != nil { // EIO, once nothing has the terminal open
			return t.program.Wait()
		}
		lines := strings.Split(unfinished+string(chunk[:n]), "\r\n")
		for _, text := range lines[:len(lines)-1] {
			line(text)
		}
		if unfinished = lines[len(lines)-1]; strings.HasSuffix(unfinished, ": ") && t.echoIsOff() {
			_, _ = io.WriteString(t, answer(unfinished)+"\r")
			unfinished = ""
		}
	}
}

func (t terminal) echoIsOff() bool {
	settings, err := unix.IoctlGetTermios(int(t.Fd()), unix.TCGETS)
	return err == nil && settings.Lflag&unix.ECHO == 0
}

// Talk runs the CLI on a terminal, and reports whether it succeeded. Answers are pasted, so any
// rhythm must come from the keyboard.
func Talk(cli *exec.Cmd, hear func(line string), answer func(prompt string) string) (succeeded bool, err error) {
	t, err := startOnTerminal(cli)
	if err != nil {
		return false, err
	}
	err = t.read(hear, answer)
	if exit := new(exec.ExitError); errors.As(err, &exit) && exit.Exited() {
		return false, nil
	}
	return err == nil, err
}
