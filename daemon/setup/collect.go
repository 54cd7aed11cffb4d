package setup

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"keyrhythm/capture"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/conversation"
	"keyrhythm/daemon/login"
	"keyrhythm/daemon/typing"
	"keyrhythm/internal/hint"
	"keyrhythm/phrase"
	"keyrhythm/policy"
)

const (
	maxRetypes = 20
	// longestIdle ends a proof, since whoever types after a longer silence may be someone else.
	longestIdle = 2 * time.Minute
)

var (
	errSkipped  = errors.New("skipped")
	errLapsed   = hint.New("nothing was typed for two minutes, so nothing was stored", "run the command again")
	errNoTyping = hint.New("nothing was typed that could be timed, and nothing was stored", "run the command again at a terminal")
)

// retype is why an entry has to be typed again.
type retype string

func (r retype) Error() string { return string(r) }

// collector prompts for entries to learn from.
type collector struct {
	conn     *conversation.Conn
	accounts *accounts.Accounts
	password []byte

	phrase    string // empty until one is chosen
	candidate string // for a phrase of the person's own
	retypes   int
	samples   [2][]policy.Sample // of the password and the phrase; the first of each decides the keys and the path
	path      policy.Path        // of the first of all
}

func (c *collector) wipe() {
	typing.Wipe(c.samples[policy.Password])
	typing.Wipe(c.samples[policy.Phrase])
}

func (c *collector) ask(prompt string) (conversation.Line, error) {
	if c.conn.Caller.Local {
		c.accounts.Capture.Forget()
	}
	asked := c.accounts.Clock.Uptime()
	answer, err := c.conn.AskTimed(prompt, conversation.Attentive)
	switch {
	case c.accounts.Clock.Uptime()-asked > longestIdle:
		return answer, errLapsed
	case err != nil:
		return answer, errNoTyping
	}
	return answer, nil
}

// all collects a whole history of a text. If it may be skipped, an empty first line does that.
func (c *collector) all(text policy.Text, maySkip bool) error {
	suggestion := phrase.Suggest(c.password)
	if text == policy.Phrase && c.phrase == "" {
		c.conn.Say(fmt.Sprintf("Type this phrase %d times, or one of your own of %d to %d characters.\nIt is no secret, and is shown when it is needed.\n  %s",
			policy.PhraseEnrollmentSize, phrase.MinLength, phrase.MaxLength, suggestion))
	} else if text == policy.Phrase {
		c.conn.Say("Type:\n  " + c.phrase)
	}
	for len(c.samples[text]) < text.EnrollmentSize() {
		answer, err := c.ask(progress(text, len(c.samples[text])))
		switch {
		case err != nil:
			return err
		case maySkip && len(answer.Text) == 0 && len(c.samples[text]) == 0:
			return errSkipped
		case len(answer.Text) == 0:
			err = retype("This cannot be skipped; Ctrl-C cancels.")
		case text == policy.Phrase && c.phrase == "":
			err = c.choosePhrase(answer.Text, suggestion)
		}
		if err == nil {
			err = c.add(text, answer)
		}
		if why, again := errors.AsType[retype](err); again && c.retypes < maxRetypes {
			c.retypes++
			c.conn.Say(string(why) + " Type it again.")
		} else if again {
			return hint.New("too many entries had to be typed again, and nothing was stored", "check the keyboard's layout and Caps Lock, and start again")
		} else if err != nil {
			return err
		}
	}
	return nil
}

func progress(text policy.Text, have int) string {
	size, noun := text.EnrollmentSize(), "Entry"
	if text == policy.Phrase {
		noun = "Phrase"
	}
	return fmt.Sprintf("[%s%s] %s %d of %d: ", strings.Repeat("#", have), strings.Repeat(".", size-have), noun, have+1, size)
}

// choosePhrase takes a first entry as the suggestion, or as a phrase of the person's own. That is
// typed unseen, so it is taken only once it has been typed the same way twice.
func (c *collector) choosePhrase(answer []byte, suggestion string) error {
	if typing.IsPhrase(answer, suggestion) {
		c.phrase = suggestion
		return nil
	}
	if typing.Same(answer, c.password) {
		return retype("That was your password, and the phrase is wanted.")
	}
	own := phrase.Clean(string(answer))
	if err := phrase.Check(own, c.password); err != nil {
		return retype(fmt.Sprintf("That cannot be used: %v; %s.", err, hint.Of(err, "choose another")))
	}
	if own != c.candidate {
		c.candidate = own
		return retype(fmt.Sprintf("You typed %q.", own))
	}
	c.phrase = own
	return nil
}

func (c *collector) add(text policy.Text, answer conversation.Line) error {
	caller, sofar := &c.conn.Caller, c.samples[text]
	if text == policy.Password && !typing.Same(answer.Text, c.password) {
		return retype("That was not the password.")
	}
	if text == policy.Phrase && !typing.IsPhrase(answer.Text, c.phrase) {
		return retype("That was not the phrase.")
	}
	var sample policy.Sample
	found, first := false, len(sofar) == 0
	if caller.Local && (first || sofar[0].Path == policy.Keyboard) {
		sample, found = c.fromKeyboard(text, answer.Text)
	}
	switch {
	case found:
	case answer.Entry == nil && first:
		return errNoTyping
	case answer.Entry == nil, !first && sofar[0].Path == policy.Keyboard, first && caller.Console && caller.Local && len(c.accounts.Capture.Keyboards()) > 0:
		return retype("Those keys were not seen at the keyboard.")
	default:
		sample = typing.AtTerminal(text, answer, c.phrase)
	}
	var history policy.History
	for _, earlier := range sofar {
		history.Entries = append(history.Entries, earlier.Entry)
	}
	if why := policy.Screen(&history, sample.Entry); why != policy.Match {
		sample.Wipe()
		return retype(login.Explain(why))
	}
	if first && len(c.samples[policy.Password]) == 0 {
		c.path = sample.Path
	}
	c.samples[text] = append(sofar, sample)
	return nil
}

func (c *collector) fromKeyboard(text policy.Text, answer []byte) (policy.Sample, bool) {
	characters := bytes.Runes(answer)
	defer clear(characters)
	if text == policy.Phrase {
		typed, ok := c.accounts.Capture.TakeText(c.conn.Asked, characters, capture.Text{Characters: []rune(c.phrase)})
		return typing.OfText(text, typed, []rune(c.phrase)), ok
	}
	pattern := typing.UnknownKeys(characters)
	if sofar := c.samples[text]; len(sofar) > 0 {
		pattern = capture.Pattern{Keys: sofar[0].Keys}
	}
	typed, ok := c.accounts.Capture.Take(c.conn.Asked, pattern)
	if !ok {
		return policy.Sample{}, false
	}
	return typing.OfPassword(typed, c.password), true
}
