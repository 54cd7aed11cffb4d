package login

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"keyrhythm/capture"
	"keyrhythm/daemon/conversation"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/phrase"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

const maxRetypes = 20

// The ways in which collecting stops short.
var (
	ErrSkipped   = hint.New("interrupted, and nothing was stored", "run the command again to start over")
	errNoTyping  = hint.New("nothing was typed that could be timed, and nothing was stored", "run the command again at a terminal")
	errOutOfTime = hint.New("that took too long, and nothing was stored", "run the command again to start over")
)

// retype is why an entry has to be typed again.
type retype string

func (r retype) Error() string { return string(r) }

// Collector prompts a person who is known to be the owner for entries to learn from.
type Collector struct {
	Password []byte
	Phrase   string // empty until one is chosen
	// AnyTerminal takes an unprivileged peer's timings. That is safe only if a trial follows.
	AnyTerminal bool

	conn         *conversation.Conn
	capture      *capture.Capture
	deadline     time.Time
	timeout      conversation.IdleTimeout
	retypes      int
	candidate    string // for a phrase of the person's own
	gavePassword bool
	samples      [2][]policy.Sample // of the password and the phrase; the first decides the keys and the path
}

// NewCollector returns a Collector that must be wiped.
func (s *Service) NewCollector(conn *conversation.Conn, password []byte) *Collector {
	c := &Collector{Password: password, conn: conn, capture: s.accounts.Capture, timeout: conversation.Unhurried, deadline: s.deadline(conn)}
	if conn.Hello.Operation == wire.OpCommand {
		c.timeout = conversation.Attentive
	}
	return c
}

// idleTimeout is the longest silence that is still over before a deadline.
func idleTimeout(usual conversation.IdleTimeout, deadline time.Time) conversation.IdleTimeout {
	const least = 4
	return conversation.IdleTimeout(min(max(time.Until(deadline).Seconds(), least), float64(usual)))
}

// OutOfTime reports whether the caller is about to give up on the login.
func (c *Collector) OutOfTime() bool { return time.Now().After(c.deadline) }

// Wipe zeroes what was collected.
func (c *Collector) Wipe() {
	wipeSamples(c.samples[policy.Password])
	wipeSamples(c.samples[policy.Phrase])
}

// All returns a whole enrollment's entries of a text.
func (c *Collector) All(text policy.Text) ([]policy.Sample, error) {
	for len(c.samples[text]) < text.EnrollmentSize() {
		if _, err := c.Next(text, len(c.samples[text])); err != nil {
			return nil, err
		}
	}
	return c.samples[text], nil
}

// Next prompts for one more entry, when there are so many already.
func (c *Collector) Next(text policy.Text, have int) (policy.Sample, error) {
	var suggestion string
	if text == policy.Phrase && c.Phrase == "" {
		suggestion = phrase.Suggest(c.Password)
		c.conn.Say(fmt.Sprintf("Type this phrase %d times, or one of your own of %d to %d characters.\nIt is no secret, and is shown when it is needed. Enter skips.\n  %s",
			policy.PhraseEnrollmentSize, phrase.MinLength, phrase.MaxLength, suggestion))
	}
	for ; c.retypes <= maxRetypes; c.retypes++ {
		if c.OutOfTime() {
			return policy.Sample{}, errOutOfTime
		}
		if c.conn.Caller.Local {
			c.capture.Forget()
		}
		if text == policy.Phrase && c.Phrase != "" && c.conn.Hello.Operation != wire.OpCommand {
			c.conn.Say("Type:\n  " + c.Phrase)
		}
		answer, err := c.conn.AskTimed(progress(text, have), idleTimeout(c.timeout, c.deadline))
		mayBeSlip := len(answer.Text) == 0 && text == policy.Password && c.conn.Hello.Operation == wire.OpCommand
		if err != nil {
			return policy.Sample{}, errNoTyping
		}
		if len(answer.Text) == 0 && !mayBeSlip {
			return policy.Sample{}, ErrSkipped
		}
		if text == policy.Phrase && c.Phrase == "" {
			err = c.choosePhrase(answer.Text, suggestion)
		}
		var sample policy.Sample
		if err == nil {
			sample, err = c.sampleOf(text, answer)
		}
		if err == nil {
			c.samples[text] = append(c.samples[text], sample)
			return sample, nil
		}
		if _, again := errors.AsType[retype](err); !again {
			return policy.Sample{}, err
		}
		c.conn.Say(err.Error() + " Type it again.")
	}
	return policy.Sample{}, hint.New("too many entries had to be typed again", "check the keyboard's layout and Caps Lock, and start again")
}

func progress(text policy.Text, have int) string {
	size, noun := text.EnrollmentSize(), "Entry"
	if text == policy.Phrase {
		noun = "Phrase"
	}
	have = min(have, size-1)
	return fmt.Sprintf("[%s%s] %s %d of %d: ", strings.Repeat("#", have), strings.Repeat(".", size-have), noun, have+1, size)
}

// choosePhrase takes a first entry as the suggestion, or as a phrase of the person's own. That is
// typed unseen, so it is taken only once it has been typed the same way twice.
func (c *Collector) choosePhrase(answer []byte, suggestion string) error {
	if isText(answer, suggestion) {
		c.Phrase = suggestion
		return nil
	}
	if samePassword(answer, c.Password) {
		if c.gavePassword { // it is a caller that answers every prompt so
			return ErrSkipped
		}
		c.gavePassword = true
		return retype("That was your password, and the phrase is wanted.")
	}
	own := phrase.Clean(string(answer))
	if err := phrase.Check(own, c.Password); err != nil {
		return retype(fmt.Sprintf("That cannot be used: %v; %s.", err, hint.Of(err, "choose another")))
	}
	if own != c.candidate {
		c.candidate = own
		return retype(fmt.Sprintf("You typed %q.", own))
	}
	c.Phrase = own
	return nil
}

func (c *Collector) sampleOf(text policy.Text, answer conversation.Line) (sample policy.Sample, err error) {
	caller, sofar := &c.conn.Caller, c.samples[text]
	if text == policy.Password && !samePassword(answer.Text, c.Password) {
		return sample, retype("That was not the password.")
	}
	if text == policy.Phrase && !isText(answer.Text, c.Phrase) {
		return sample, retype("That was not the phrase.")
	}
	found := false
	if caller.Local && (len(sofar) == 0 || sofar[0].Path == policy.Keyboard) {
		sample, found = c.fromKeyboard(text, answer.Text)
	}
	switch {
	case found:
	case answer.Entry == nil && (caller.SSHD || len(sofar) == 0):
		if caller.SSHD {
			c.conn.Say(`That takes "keyrhythm ssh" and the keyboard-interactive method.`)
		}
		return sample, errNoTyping
	case answer.Entry == nil, len(sofar) > 0 && sofar[0].Path == policy.Keyboard, caller.Console && caller.Local && len(sofar) == 0 && len(c.capture.Keyboards()) > 0:
		return sample, retype("Those keys were not seen at the keyboard.")
	case !caller.PeerIsRoot && !c.AnyTerminal:
		return sample, Refusal(policy.Unprivileged)
	case text == policy.Phrase:
		aligned, _ := rhythm.Align(bytes.Runes(answer.Text), answer.Entry, []rune(c.Phrase))
		sample = policy.Sample{Text: text, Path: policy.Terminal, Entry: aligned}
	default:
		sample = policy.Sample{Text: text, Path: policy.Terminal, Entry: answer.Entry}
	}
	var history policy.History
	for _, earlier := range sofar {
		history.Entries = append(history.Entries, earlier.Entry)
	}
	if why := policy.Screen(&history, sample.Entry); why != policy.Match {
		return sample, retype(explanations[why].what)
	}
	return sample, nil
}

func (c *Collector) fromKeyboard(text policy.Text, answer []byte) (policy.Sample, bool) {
	characters := bytes.Runes(answer)
	defer clear(characters)
	if text == policy.Phrase {
		typed, ok := c.capture.TakeText(c.conn.Asked, characters, capture.Text{Characters: []rune(c.Phrase)})
		return textSample(text, typed), ok
	}
	pattern := unknownKeys(characters)
	if sofar := c.samples[text]; len(sofar) > 0 {
		pattern = capture.Pattern{Keys: sofar[0].Keys}
	}
	typed, ok := c.capture.Take(c.conn.Asked, pattern)
	if !ok {
		return policy.Sample{}, false
	}
	return passwordSample(typed, c.Password), true
}
