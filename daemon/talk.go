package daemon

import (
	"crypto/rand"
	"errors"
	"time"

	"keyrhythm/capture"
	"keyrhythm/internal/keystroke"
	"keyrhythm/internal/remote"
	"keyrhythm/internal/wire"
	"keyrhythm/rhythm"
)

const (
	answerDeadline = 3 * time.Minute
	sendDeadline   = time.Minute
	longestText    = 511 // as in pam/wire.h
)

// patience is the longest silence at a timed prompt, in seconds.
type patience uint8

const (
	brief     patience = 10 // a script that cannot answer must not hang
	unhurried patience = 30 // time to find a recovery code
	attentive patience = 120
)

// line is an answer, with its timing if it was timed.
type line struct {
	text  []byte
	entry rhythm.Entry
}

// Write sends bytes to the peer, within a deadline.
func (s *session) Write(data []byte) (int, error) {
	if err := s.conn.SetWriteDeadline(time.Now().Add(sendDeadline)); err != nil {
		return 0, err
	}
	return s.conn.Write(data)
}

func (s *session) receive(within time.Duration, limit uint32) (wire.Frame, error) {
	if err := s.conn.SetReadDeadline(time.Now().Add(within)); err != nil {
		return wire.Frame{}, err
	}
	frame, err := wire.Read(s.conn, limit)
	if limit == wire.MaxFrame { // longer frames hold backups, which are sealed
		s.wipeLater(frame.Body)
	}
	return frame, err
}

// A peer that has gone away needs no message and no result, so these three ignore errors.

func (s *session) finish(result wire.Result) { _ = wire.Write(s, wire.KindDone, []byte{byte(result)}) }

func (s *session) inform(text string) { s.show(wire.KindInfo, text) }

func (s *session) warn(text string) { s.show(wire.KindWarn, text) }

func (s *session) show(kind wire.Kind, text string) {
	if text = "keyrhythm: " + text; !s.mute {
		_ = wire.Write(s, kind, []byte(text[:min(len(text), longestText)]))
	}
}

func (s *session) question(kind wire.Kind, body []byte) ([]byte, error) {
	if s.mute {
		return nil, wire.ErrUnanswered
	}
	if err := wire.Write(s, kind, body); err != nil {
		return nil, err
	}
	frame, err := s.receive(answerDeadline, wire.MaxFrame)
	if err != nil {
		return nil, err
	}
	s.asked = capture.Now()
	// Or a caller could keep a prompt open while someone else took the seat, and catch their keys.
	s.caller.local = s.caller.local && s.identify(s.peer, &s.hello).local
	return wire.ParseAnswer(frame)
}

// ask puts a question through the caller's own prompts.
func (s *session) ask(prompt string) (line, error) {
	text, err := s.question(wire.KindAsk, []byte(prompt))
	return line{text: text}, err
}

// askTimed puts a question, and times the answer if the caller allows that.
func (s *session) askTimed(prompt string, wait patience) (line, error) {
	if s.caller.sshd {
		return s.askSSHClient(func(nonce string) string { return remote.LinePrompt(nonce, prompt) })
	}
	if !s.caller.terminal {
		return s.ask(prompt)
	}
	answer, err := s.question(wire.KindTime, append([]byte{byte(wait)}, prompt...))
	if err != nil {
		return line{}, err
	}
	keys, err := wire.ParseKeystrokes(answer)
	if err != nil {
		return line{}, err
	}
	defer clear(keys)
	text, entry := keystroke.Replay(keys)
	s.wipeLater(text)
	return line{text, entry}, nil
}

// errBadTiming reports an ssh answer that is malformed or was made for another prompt.
var errBadTiming = errors.New("the timing does not answer this prompt")

func (s *session) askSSHClient(prompt func(nonce string) string) (line, error) {
	nonce := rand.Text()
	plain, err := s.ask(prompt(nonce))
	if err != nil {
		return line{}, err
	}
	answer, err := remote.ParseAnswer(plain.text, nonce)
	switch {
	case errors.Is(err, remote.ErrNotTimed):
		return plain, nil
	case err != nil:
		return line{}, errBadTiming
	}
	s.wipeLater(answer.Text)
	return line{answer.Text, answer.Entry}, nil
}
