// Package client is the CLI's end of the daemon's socket.
package client

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"keyrhythm/internal/hint"
	"keyrhythm/internal/keystroke"
	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

// Service is the PAM service under which the CLI checks passwords and appears in the log.
const Service = "keyrhythm"

const (
	replyDeadline  = 10 * time.Second
	importDeadline = 10 * time.Minute
)

// Account is whom a request is about.
type Account struct {
	Name string
	UID  uint32
}

// Person is whoever sees the daemon's messages and answers its prompts.
type Person interface {
	Show(message string)
	Type(prompt string) ([]keystroke.Keystroke, error)
}

// Request is one command.
type Request struct {
	Root     paths.Root
	Account  Account
	Command  wire.Command
	Password []byte        // if it has been typed already
	Upload   []wire.Backup // for an import
	Person   Person        // may be nil if the command never speaks
	TTY      string        // the person's terminal, if they have one

	receipt bool // the daemon waits to hear that its data was used
}

// Health asks the daemon how it is.
func Health(root paths.Root) (wire.Health, error) {
	return One[wire.Health](Request{Root: root, Command: wire.Command{Action: wire.ActionHealth}})
}

// Do runs a command that sends nothing back.
func Do(request Request) error {
	return request.run(func(wire.Frame) error { return wire.ErrMalformed })
}

// One runs a command that sends one value back.
func One[T wire.Data](request Request) (value T, err error) {
	err = Each(request, func(received T) error {
		value = received
		return nil
	})
	return value, err
}

// Each runs a command, and passes on each value that it sends back.
func Each[T wire.Data](request Request, use func(T) error) error {
	return parsing(request, wire.ParseData[T], use)
}

// Rows runs a command that sends rows back in batches, and returns them all.
func Rows[Row wire.Row](request Request) ([]Row, error) {
	rows := []Row{}
	err := request.run(func(frame wire.Frame) error {
		some, err := wire.ParseRows[Row](frame)
		rows = append(rows, some...)
		return err
	})
	return rows, err
}

// Deliver runs a command that issues recovery codes. They replace the old ones only if write succeeds.
func Deliver(request Request, write func(wire.Codes) error) error {
	request.receipt = true
	return Each(request, write)
}

// Export runs an export, and passes on each account.
func Export(request Request, use func(wire.Backup) error) error {
	return parsing(request, wire.ParseBackup, use)
}

func parsing[T wire.Data | wire.Backup](request Request, parse func(wire.Frame) (T, error), use func(T) error) error {
	return request.run(func(frame wire.Frame) error {
		value, err := parse(frame)
		if err != nil {
			return err
		}
		return use(value)
	})
}

// ErrUnreachable reports a daemon that did not see a command through.
var ErrUnreachable = errors.New("keyrhythmd is not answering")

func unreachable(cause error) error {
	return hint.Wrap(fmt.Errorf("%w (%w)", ErrUnreachable, cause), `run "sudo systemctl restart keyrhythmd"`)
}

func (r *Request) run(use func(wire.Frame) error) error {
	conn, err := net.DialTimeout("unix", r.Root.Socket(), replyDeadline)
	if err != nil {
		return unreachable(err)
	}
	defer func() { _ = conn.Close() }()
	timeout := replyDeadline
	if len(r.Upload) > 0 {
		timeout = importDeadline
	}
	_ = conn.SetDeadline(time.Now().Add(timeout))
	// If the daemon hangs up early, its reason is waiting to be read.
	_ = r.send(conn)

	for replies := bufio.NewReaderSize(conn, 1<<16); ; {
		_ = conn.SetDeadline(time.Now().Add(timeout))
		frame, err := wire.Read(replies, wire.MaxData)
		if err != nil {
			return unreachable(err)
		}
		switch frame.Kind {
		case wire.KindDone, wire.KindFail:
			return outcome(frame)
		case wire.KindBusy:
		case wire.KindInfo, wire.KindWarn:
			r.Person.Show(string(frame.Body))
		case wire.KindAsk, wire.KindTime:
			err = r.answer(conn, frame)
		default:
			if err = use(frame); err == nil && r.receipt {
				_ = conn.SetDeadline(time.Now().Add(timeout))
				_ = wire.Write(conn, wire.KindAnswer, []byte{wire.Answered}) // the next read says why the daemon has gone
			}
		}
		if err != nil {
			return err
		}
	}
}

func (r *Request) send(conn io.Writer) error {
	hello := wire.Hello{
		Operation: wire.OpCommand, RealUID: uint32(os.Getuid()), UID: r.Account.UID, User: r.Account.Name,
		Service: Service, TTY: r.TTY, Requester: os.Getenv("SUDO_USER"), Password: r.Password, Flags: wire.Waits,
	}
	if r.TTY != "" {
		hello.Flags |= wire.HasTerminal
	}
	body := hello.Encode()
	defer clear(body)
	if err := wire.Write(conn, wire.KindHello, body); err != nil {
		return err
	}
	err := wire.WriteData(conn, r.Command)
	for i := 0; i < len(r.Upload) && err == nil; i++ {
		err = wire.WriteBackup(conn, r.Upload[i])
	}
	return err
}

func outcome(frame wire.Frame) error {
	if frame.Kind == wire.KindDone && string(frame.Body) == string([]byte{byte(wire.Pass)}) {
		return nil
	}
	var failure hint.Error
	if frame.Kind == wire.KindFail && json.Unmarshal(frame.Body, &failure) == nil {
		return &failure
	}
	return unreachable(wire.ErrMalformed)
}

func (r *Request) answer(conn net.Conn, question wire.Frame) error {
	prompt := question.Body
	if question.Kind == wire.KindTime && len(prompt) > 0 {
		prompt = prompt[1:] // the idle timeout is for scripts, and a person is running this
	}
	keys, err := r.Person.Type(string(prompt))
	if err != nil {
		return err
	}
	defer clear(keys)
	body := wire.EncodeKeystrokes(keys)
	defer clear(body)
	if question.Kind == wire.KindAsk {
		text, _ := keystroke.Replay(keys)
		defer clear(text)
		body = append(body[:1], text...)
	}
	_ = conn.SetDeadline(time.Now().Add(replyDeadline))
	_ = wire.Write(conn, wire.KindAnswer, body) // the next read says why the daemon has gone
	return nil
}
