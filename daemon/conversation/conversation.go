// Package conversation is the daemon's end of one connection: messages,
// questions, timed lines and the result.
package conversation

import (
	"crypto/rand"
	"errors"
	"net"
	"os"
	"time"

	"keyrhythm/account"
	"keyrhythm/capture"
	"keyrhythm/daemon/caller"
	"keyrhythm/internal/keystroke"
	"keyrhythm/internal/remote"
	"keyrhythm/internal/wire"
	"keyrhythm/rhythm"
)

const (
	helloDeadline = 2 * time.Second
	sendDeadline  = time.Minute
)

// answerDeadline is a variable for the tests.
var answerDeadline = 3 * time.Minute

// ErrBadTiming reports an ssh answer that is malformed or was made for another prompt.
var ErrBadTiming = errors.New("the timing does not answer this prompt")

// Conn is one connection.
type Conn struct {
	Hello  wire.Hello
	Caller caller.Caller
	Target account.Identity // the account asked about

	Asked time.Duration // when the latest answer was handed over, on the clock of key events

	// Meanwhile is run once the next question has been sent, while the person types.
	Meanwhile func()

	socket   *net.UnixConn
	identify func(*wire.Hello) caller.Caller
	stopBusy func()
	messages []string // not yet shown
	previous []byte   // the last answer, as it came
	closed   bool     // nothing more may be shown or asked
	expired  bool     // a prompt was left open for too long
	finished bool
	secrets  [][]byte
}

// New starts a conversation. It must be wiped.
func New(socket *net.UnixConn) *Conn {
	return &Conn{socket: socket, Asked: capture.Now(), stopBusy: func() {}}
}

// Greet reads the peer's hello, and has it identified.
func (c *Conn) Greet(identify func(*wire.Hello) caller.Caller) error {
	frame, err := c.ReceiveRequest()
	if err == nil {
		c.Hello, err = wire.ParseHello(frame)
	}
	if err == nil {
		c.keepWaiting()
		c.identify, c.Caller, c.previous = identify, identify(&c.Hello), c.Hello.Password
		c.Target = account.Identity{Name: c.Hello.User, UID: c.Hello.UID}
	}
	return err
}

// IsCommand reports whether the peer is the CLI, and not the module.
func (c *Conn) IsCommand() bool { return c.Hello.Operation == wire.OpCommand }

// WipeLater has a secret zeroed when the conversation ends.
func (c *Conn) WipeLater(secret []byte) { c.secrets = append(c.secrets, secret) }

// Wipe zeroes the conversation's secrets.
func (c *Conn) Wipe() {
	c.stopBusy()
	for _, secret := range c.secrets {
		clear(secret)
	}
}

// Write sends bytes to the peer, within a deadline.
func (c *Conn) Write(data []byte) (int, error) {
	c.stopBusy()
	if err := c.socket.SetWriteDeadline(time.Now().Add(sendDeadline)); err != nil {
		return 0, err
	}
	return c.socket.Write(data)
}

// ReceiveRequest reads a small frame that the peer sends unasked.
func (c *Conn) ReceiveRequest() (wire.Frame, error) { return c.receiveSecret(helloDeadline) }

// ReceiveBackup reads a large frame, which holds nothing in clear.
func (c *Conn) ReceiveBackup() (wire.Frame, error) { return c.receive(sendDeadline, wire.MaxData) }

// AwaitReceipt waits for the CLI to say that it has delivered what it was just sent.
func (c *Conn) AwaitReceipt() error {
	frame, err := c.receiveSecret(answerDeadline)
	if err == nil {
		_, err = wire.ParseAnswer(frame)
	}
	return err
}

func (c *Conn) receiveSecret(within time.Duration) (wire.Frame, error) {
	frame, err := c.receive(within, wire.MaxFrame)
	c.WipeLater(frame.Body)
	return frame, err
}

func (c *Conn) receive(within time.Duration, limit uint32) (wire.Frame, error) {
	if err := c.socket.SetReadDeadline(time.Now().Add(within)); err != nil {
		return wire.Frame{}, err
	}
	return wire.Read(c.socket, limit)
}

// Finish shows what is left to show, and sends the result. Only the first call counts.
func (c *Conn) Finish(result wire.Result) {
	if c.expired && result != wire.Ignore { // whoever answers it now may not be who it was put to
		result, c.messages = wire.Refuse, []string{"That prompt was left open for too long. Try again."}
	}
	if !c.finished {
		if refusing := result == wire.Refuse; refusing || !c.Caller.FailsOnLastMessage() {
			c.show(refusing)
		}
		c.finished, c.closed = true, true
		_ = wire.Write(c, wire.KindDone, []byte{byte(result)}) // a peer that has gone needs no result
	}
}

// IdleTimeout is the longest silence at a prompt on a terminal, in seconds.
type IdleTimeout uint8

// The timeouts.
const (
	Brief     IdleTimeout = 10 // a script that cannot answer must not hang
	Unhurried IdleTimeout = 30 // time to read a phrase, or to find a recovery code
	Attentive IdleTimeout = 120
)

// Line is an answer, with its timing if the caller's terminal or ssh client timed it.
type Line struct {
	Text  []byte
	Entry rhythm.Entry
}

// Ask puts a question through the caller's own prompts, without echo.
func (c *Conn) Ask(prompt string) (Line, error) {
	if c.Caller.MayBeScripted() {
		return c.AskTimed(prompt, Unhurried)
	}
	return c.askPlain(prompt)
}

// AskPassword asks for the password as a password module would, so that a script can answer too.
func (c *Conn) AskPassword() (Line, error) { return c.askPlain("Password: ") }

func (c *Conn) askPlain(prompt string) (Line, error) {
	raw, err := c.question(wire.KindAsk, []byte(c.withMessages(prompt)))
	return Line{Text: c.newText(raw)}, err
}

// AskTimed puts a question, and times the answer if the caller allows that.
func (c *Conn) AskTimed(prompt string, timeout IdleTimeout) (Line, error) {
	if c.Caller.SSHD {
		return c.askSSHClient(func(nonce string) string { return remote.LinePrompt(nonce, prompt) })
	}
	if !c.Caller.Terminal {
		return c.askPlain(prompt)
	}
	c.show(false)
	answer, err := c.question(wire.KindTime, append([]byte{byte(timeout)}, prompt...))
	if err != nil {
		return Line{}, err
	}
	keys, err := wire.ParseKeystrokes(answer)
	if err != nil {
		return Line{}, err
	}
	defer clear(keys)
	text, entry := keystroke.Replay(keys)
	c.WipeLater(text)
	return Line{text, entry}, nil
}

// AskForTiming asks an ssh client for the timing of the password that it has just sent.
// Any other client shows the prompt, so the answer may be plain text.
func (c *Conn) AskForTiming() (Line, error) { return c.askSSHClient(remote.Prompt) }

func (c *Conn) askSSHClient(prompt func(nonce string) string) (Line, error) {
	nonce := rand.Text()
	plain, err := c.askPlain(prompt(nonce))
	if err != nil {
		return Line{}, err
	}
	answer, err := remote.ParseAnswer(plain.Text, nonce)
	switch {
	case errors.Is(err, remote.ErrNotTimed):
		return plain, nil
	case err != nil:
		return Line{}, ErrBadTiming
	}
	c.WipeLater(answer.Text)
	return Line{answer.Text, answer.Entry}, nil
}

func (c *Conn) question(kind wire.Kind, body []byte) (answer []byte, err error) {
	if c.closed || c.expired {
		return nil, wire.ErrUnanswered
	}
	var frame wire.Frame
	err = wire.Write(c, kind, body)
	if c.Meanwhile != nil {
		c.Meanwhile()
		c.Meanwhile = nil
	}
	if err == nil {
		frame, err = c.receiveSecret(answerDeadline)
	}
	if err == nil {
		c.keepWaiting()
		answer, err = wire.ParseAnswer(frame)
	}
	// xsecurelock's helper exits if it is sent anything after a prompt was cancelled.
	c.expired = errors.Is(err, os.ErrDeadlineExceeded)
	c.closed = err != nil && !c.expired && kind == wire.KindAsk
	c.Asked = capture.Now()
	// Or a caller could keep a prompt open while someone else took the seat, and catch their keys.
	c.Caller.Local = c.Caller.Local && c.identify(&c.Hello).Local
	return answer, err
}
