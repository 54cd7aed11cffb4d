package login

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"keyrhythm/capture"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/conversation"
	"keyrhythm/daemon/typing"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
	"keyrhythm/rhythm"
)

// answers is what the person has given so far.
type answers struct {
	phrase    string            // if there is one to ask for
	firstLine conversation.Line // the password, if it was typed at a prompt of ours
	asked     policy.Decision   // the latest question
	answer    conversation.Line
	answerErr error
	code      profile.Digest

	oldPassword []byte // an answer that has opened the seal, where the password does not
	oldKey      *profile.Key
	handedOver  handOver // that the next module's factor answers

	samples        []policy.Sample // all that were found, to be wiped
	keyboard       string          // that typed the latest
	atKeyboard     bool            // typing was found there, so no terminal is believed from now on
	mayBeSerial    bool            // the profile knows no keyboard, so a console may be timed as a terminal
	terminalDenied bool
}

// Ask implements policy.Conversation.
func (a *attempt) Ask(d policy.Decision) {
	if a.asked = d; a.caller.SSHD && d.Reason == policy.NotYetTimed && d.Request == policy.ForPassword {
		if a.answer, a.answerErr = a.conn.AskForTiming(); a.answer.Entry != nil {
			a.answer = conversation.Line{Text: a.password, Entry: withoutOneTimeCode(a.answer.Entry, a.password)}
		}
		return
	}
	message, prompt := a.question(d)
	if message != "" {
		a.conn.Say(message)
	}
	switch {
	case d.Request == policy.ForCode && (a.caller.SSHD || !a.caller.Terminal):
		a.answer, a.answerErr = a.conn.Ask(prompt)
	case d.Reason == policy.NotYetTimed:
		a.answer, a.answerErr = a.conn.AskTimed(prompt, conversation.Brief)
	default:
		a.answer, a.answerErr = a.conn.AskTimed(prompt, conversation.Unhurried)
	}
	if text := a.answer.Text; a.facts.PasswordChanged && a.oldKey == nil && len(text) > 0 && !typing.Same(text, a.password) && !typing.IsPhrase(text, a.phrase) {
		if key := a.Derive(a.conn, &a.seal, text); a.seal.Opens(key) {
			a.oldPassword, a.oldKey = text, key
		}
	}
}

// canTimeTerminal reports whether a terminal's timings are taken. An unprivileged peer's are only for its own commands.
func (a *attempt) canTimeTerminal() bool {
	c := a.caller
	return !a.atKeyboard && !a.terminalDenied && (c.SSHD || c.Terminal && (!c.KeyboardOnly() || a.mayBeSerial))
}

// keep has a sample wiped when the attempt ends.
func (a *attempt) keep(sample policy.Sample) policy.Sample {
	a.samples, a.keyboard = append(a.samples, sample), sample.Keyboard
	return sample
}

// evidence is what the person has just given.
func (a *attempt) evidence(h *accounts.LockedAccount, u *accounts.Unsealed) (e policy.Evidence) {
	a.mayBeSerial = len(a.summary.Keyboards) == 0 && len(u.Keys(policy.Phrase)) == 0
	switch operation := a.conn.Hello.Operation; {
	case a.login.Denied || a.login.Waiver != "":
	case a.asked.Request != 0:
		e = a.fromAnswer(h, u)
	case operation == wire.OpFactorPassed:
		a.atKeyboard = a.caller.Local && a.handedOver.service == a.caller.Service && a.handedOver.path == policy.Keyboard
		e.OtherProof = policy.OtherFactor
	case operation == wire.OpCheckChange && a.verified():
		e.OtherProof = policy.AlreadyPassed
	case operation == wire.OpCheckChange:
		e = a.fromCurrentPassword(u)
	default:
		e = a.fromPassword(u)
	}
	if e.Path = policy.Terminal; a.atKeyboard || a.caller.KeyboardOnly() && !a.canTimeTerminal() {
		e.Path = policy.Keyboard
	}
	return e
}

// fromPassword finds the typing of the password that began the login.
func (a *attempt) fromPassword(u *accounts.Unsealed) policy.Evidence {
	e := a.findTyping(u, a.password, true)
	switch {
	case len(e.Samples) > 0:
	case a.canTimeTerminal() && a.firstLine.Entry != nil:
		e.Samples = []policy.Sample{a.keep(typing.AtTerminal(policy.Password, a.firstLine, ""))}
	case a.canTimeTerminal() && a.login.CanAsk:
		e.Missing = policy.NotYetTimed
	case a.caller.KeyboardOnly(), a.caller.Terminal, a.caller.SSHD:
		e.Missing = policy.NoTyping
	default:
		e.Missing = policy.NoTerminal
	}
	return e
}

func knownKeys(u *accounts.Unsealed) (patterns []capture.Pattern) {
	for _, keys := range u.Keys(policy.Password) {
		patterns = append(patterns, capture.Pattern{Keys: keys})
	}
	return patterns
}

// findTyping looks back for a password's keys and, at the start of a login, for the texts typed before it.
func (a *attempt) findTyping(u *accounts.Unsealed, password []byte, first bool) (e policy.Evidence) {
	if !a.caller.Local || a.limit != allowed || len(password) == 0 {
		return e
	}
	characters, known := bytes.Runes(password), knownKeys(u)
	defer clear(characters)
	query := capture.Query{Asked: a.conn.Asked, Patterns: known}
	if typing.Checkable(password) {
		unknown := typing.UnknownKeys(characters)
		// Only a profile that has yet to learn its keys has use for the end of a longer line.
		unknown.WholeLine = len(known) > 0 || !a.caller.KeyboardOnly()
		query.Patterns = append(query.Patterns, unknown)
	}
	var texts []policy.Text
	before := func(wanted bool, text policy.Text, characters string) {
		if first && wanted {
			texts, query.Before = append(texts, text), append(query.Before, capture.Text{Characters: []rune(characters), Keys: u.Keys(text)})
		}
	}
	before(a.caller.AsksForName(), policy.Name, a.owner.Name)
	before(a.phrase != "" && a.caller.KeyboardOnly(), policy.Phrase, a.phrase)
	if first {
		query.Started = a.caller.Started
	}

	found := a.accounts.Capture.TakeLogin(query)
	for i, typed := range found.Before {
		if typed.Entry != nil {
			e.Samples = append(e.Samples, a.keep(typing.OfText(texts[i], typed, query.Before[i].Characters)))
		}
	}
	if found.Password.Entry != nil {
		sample := a.keep(typing.OfPassword(found.Password, password))
		// On a terminal that only looks local, any line of that length may be someone else's.
		if a.caller.KeyboardOnly() || slices.ContainsFunc(known, func(p capture.Pattern) bool { return slices.Equal(p.Keys, sample.Keys) }) {
			e.Samples = append(e.Samples, sample)
		} else {
			e.Unjudged = append(e.Unjudged, sample)
		}
	}
	a.atKeyboard = a.atKeyboard || len(e.Samples) > 0
	return e
}

// fromAnswer makes sense of an answer by what it is, whatever was asked for: some greeters hide the prompt.
func (a *attempt) fromAnswer(h *accounts.LockedAccount, u *accounts.Unsealed) (e policy.Evidence) {
	text := a.answer.Text
	code, isCode := profile.ParseCode(text)
	isOld := a.oldKey != nil && typing.Same(text, a.oldPassword)
	switch {
	case errors.Is(a.answerErr, conversation.ErrBadTiming):
		e.Missing = policy.BadTiming
	case a.answerErr != nil:
		e.Missing = policy.Unanswered
	case len(text) == 0 && a.caller.SSHD && a.asked.Reason == policy.NotYetTimed:
		e.Missing = policy.NoTiming
	case len(text) == 0:
		e.Missing = policy.Declined
	case isOld, typing.Same(text, a.password) && a.oldKey == nil:
		if e = a.findTyping(u, text, false); len(e.Samples) == 0 {
			// Some lockers answer every prompt with the password, and that is no try at all.
			e = a.fromTerminal(policy.Password, policy.Declined)
		}
		for i := range e.Samples {
			e.Samples[i].OldPassword = isOld
		}
	case typing.IsPhrase(text, a.phrase):
		e = a.fromPhrase(u)
	case isCode, a.asked.Request == policy.ForCode, a.asked.Request == policy.ForPasswordOrCode:
		e = a.fromCode(h, code)
	default:
		e.Missing = policy.WrongAnswer
	}
	return e
}

func (a *attempt) fromPhrase(u *accounts.Unsealed) policy.Evidence {
	if a.caller.Local {
		text := capture.Text{Characters: []rune(a.phrase), Keys: u.Keys(policy.Phrase)}
		if typed, ok := a.accounts.Capture.TakeText(a.conn.Asked, bytes.Runes(a.answer.Text), text); ok {
			a.atKeyboard = true
			return policy.Evidence{Samples: []policy.Sample{a.keep(typing.OfText(policy.Phrase, typed, text.Characters))}}
		}
	}
	return a.fromTerminal(policy.Phrase, policy.NoTyping)
}

// fromTerminal is the evidence of an answer that no local keyboard typed.
func (a *attempt) fromTerminal(text policy.Text, otherwise policy.Reason) policy.Evidence {
	switch {
	case a.answer.Entry != nil && a.canTimeTerminal():
		return policy.Evidence{Samples: []policy.Sample{a.keep(typing.AtTerminal(text, a.answer, a.phrase))}}
	case a.caller.SSHD:
		return policy.Evidence{Missing: policy.NoTiming}
	}
	return policy.Evidence{Missing: otherwise}
}

func (a *attempt) fromCode(h *accounts.LockedAccount, code profile.Digest) policy.Evidence {
	if limit := a.codeTries.take(a.source()); limit != allowed {
		a.limit = max(a.limit, limit)
		return policy.Evidence{Missing: policy.TooManyCodes}
	}
	kind := h.FindCode(code)
	if kind == "" || !a.isLogin() && !a.action.PermitsWith(kind) {
		return policy.Evidence{Missing: policy.WrongCode}
	}
	a.codeTries.refund(a.source())
	a.code = code
	return policy.Evidence{OtherProof: kind}
}

// withoutOneTimeCode cuts off the timing of a one-time code that followed the password on its line.
func withoutOneTimeCode(entry rhythm.Entry, password []byte) rhythm.Entry {
	const shortestCode, longestCode = 6, 9
	length := utf8.RuneCount(password)
	if extra := len(entry) - 1 - length; extra < shortestCode || extra > longestCode {
		return entry
	}
	return append(slices.Clip(entry[:length-1]), rhythm.Blank(2)...)
}
