// Package terminal reads a line from the terminal, with the time of each byte.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"keyrhythm/internal/hint"
	"keyrhythm/internal/keystroke"
	"keyrhythm/rhythm"
)

const (
	ctrlC         = 0x03
	ctrlD         = 0x04
	ctrlBackslash = 0x1c
)

// MaxBytes is the most that one line may take, with its corrections and Enter.
const MaxBytes = 1024

// The ways in which reading a line fails. ErrSignalled is an ErrInterrupted
// that came from another process and not from the keyboard.
var (
	ErrNoTerminal  = hint.New("there is no terminal to type on", "run this in a terminal; over ssh, add -t")
	ErrInterrupted = hint.New("interrupted", "run the command again to start over")
	ErrSignalled   = fmt.Errorf("%w by a signal", ErrInterrupted)
	ErrTimeout     = hint.New("nothing was typed in time", "try again, and type when the prompt appears")
	ErrTooLong     = hint.New(fmt.Sprintf("the line is longer than %d bytes", MaxBytes), "type it, and end it with Enter")
)

// Available reports whether the process has a terminal to prompt on.
func Available() bool {
	tty, err := open()
	return err == nil && tty.Close() == nil
}

// Read prompts on the controlling terminal with echo off, and times each byte
// up to and including Enter. Patience is the longest silence, or 0 for no
// limit. The caller should wipe the result.
func Read(prompt string, patience time.Duration) ([]keystroke.Keystroke, error) {
	return read(prompt, patience, func(*os.File, []keystroke.Keystroke) {})
}

// ReadEntry reads a line for as long as it takes, and replays it.
func ReadEntry(prompt string) (text []byte, entry rhythm.Entry, err error) {
	return replayed(Read(prompt, 0))
}

func replayed(keys []keystroke.Keystroke, err error) ([]byte, rhythm.Entry, error) {
	if err != nil {
		return nil, nil, err
	}
	defer clear(keys)
	text, entry := keystroke.Replay(keys)
	return text, entry, nil
}

// read calls typed with the line so far, after each byte.
func read(prompt string, patience time.Duration, typed func(tty *os.File, keys []keystroke.Keystroke)) (keys []keystroke.Keystroke, err error) {
	tty, err := open()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tty.Close()) }()
	fd := int(tty.Fd())

	// A signal must not end the process while the terminal is silent.
	signalled, release, err := watchSignals()
	if err != nil {
		return nil, err
	}
	defer release()

	saved, err := silence(fd)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoTerminal, err)
	}
	if _, err = tty.WriteString(prompt); err == nil {
		keys, err = readLine(fd, signalled, patience, func(keys []keystroke.Keystroke) { typed(tty, keys) })
	}
	// Neither step can fail unless the terminal has gone, and then neither matters.
	if err != nil {
		clear(keys)
		keys = nil
		_ = unix.IoctlSetTermios(fd, setAndFlush, saved) // keep the rest of a password from the shell
	} else {
		_ = unix.IoctlSetTermios(fd, set, saved)
	}
	_, _ = tty.WriteString("\n")
	return keys, err
}

func open() (*os.File, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, ErrNoTerminal
	}
	return tty, nil
}

// silence turns off echo and line editing, drops what was typed ahead, and
// returns the settings as they were.
func silence(fd int) (*unix.Termios, error) {
	saved, err := unix.IoctlGetTermios(fd, get)
	if err != nil {
		return nil, err
	}
	silent := *saved
	silent.Lflag &^= unix.ECHO | unix.ECHONL | unix.ICANON | unix.ISIG | unix.IEXTEN
	silent.Cc[unix.VMIN], silent.Cc[unix.VTIME] = 1, 0
	return saved, unix.IoctlSetTermios(fd, setAndFlush, &silent)
}

// watchSignals returns a descriptor that turns readable on a fatal signal.
func watchSignals() (fd int, release func(), err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT)
	context.AfterFunc(ctx, func() { _ = writer.Close() })
	return int(reader.Fd()), func() { stop(); _ = reader.Close() }, nil
}

// readLine takes a byte at a time, so that what follows Enter stays for the next reader.
func readLine(fd, signalled int, patience time.Duration, typed func([]keystroke.Keystroke)) ([]keystroke.Keystroke, error) {
	keys := make([]keystroke.Keystroke, 0, MaxBytes)
	start := time.Now()
	for len(keys) < MaxBytes {
		if err := await(fd, signalled, patience); err != nil {
			return keys, err
		}
		at := time.Since(start)
		var b [1]byte
		if n, _ := unix.Read(fd, b[:]); n < 1 {
			return keys, ErrNoTerminal // it hung up
		}
		if b[0] == ctrlC || b[0] == ctrlD || b[0] == ctrlBackslash {
			return keys, ErrInterrupted
		}
		keys = append(keys, keystroke.Keystroke{Byte: b[0], At: at})
		typed(keys)
		if b[0] == '\r' || b[0] == '\n' {
			return keys, nil
		}
	}
	return keys, ErrTooLong
}

// await uses select, because macOS can neither poll nor kqueue /dev/tty.
func await(fd, signalled int, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	for {
		var readable unix.FdSet
		readable.Set(fd)
		readable.Set(signalled)
		var timeout *unix.Timeval
		if patience > 0 {
			timeout = new(unix.NsecToTimeval(max(0, time.Until(deadline)).Nanoseconds()))
		}
		n, err := unix.Select(max(fd, signalled)+1, &readable, nil, nil, timeout)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return fmt.Errorf("waiting for the terminal: %w", err)
		case n == 0:
			return ErrTimeout
		case readable.IsSet(signalled):
			return ErrSignalled
		}
		return nil
	}
}
