package login

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"keyrhythm/capture"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/conversation"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
	"keyrhythm/rhythm"
)

// inquiry is what an attempt has found out so far.
type inquiry struct {
	opened          bool           // the password decrypts the profile
	passwordChanged bool           // it does not, though the profile is whole
	phrase          string         // if there is one to ask for
	streaksBefore   policy.Streaks // the latest step
	locked          bool           // on the path of the latest step

	firstLine conversation.Line // the password, if it was typed at a prompt of ours
	asked     []policy.Step
	answer    conversation.Line
	answerErr error
	oldKey    *profile.Key  // of the answer, where that may be the old password
	voucher   policy.Reason // that the daemon itself has witnessed
	code      profile.Digest

	atKeyboard   bool            // typing was found there, so no terminal is believed from now on
	mayBeSerial  bool            // the profile knows no keyboard, so a console may be timed as a terminal
	unjudged     []policy.Sample // the password in keys that the profile does not know
	lastKeyboard string
	plainSSH     bool // the ssh client sends no timing
}

// Ask implements policy.Conversation.
func (a *attempt) Ask(step policy.Step) {
	a.asked, a.oldKey = append(a.asked, step), nil
	if a.caller.SSHD && step.Reason == policy.NotYetTimed && step.Request == policy.ForPassword {
		a.answer, a.answerErr = a.conn.AskForTiming()
		if a.plainSSH = a.answer.Entry == nil; !a.plainSSH {
			a.answer = conversation.Line{Text: a.password, Entry: withoutOneTimeCode(a.answer.Entry, a.password)}
		}
		return
	}
	message, prompt := a.question(step)
	if message != "" {
		a.conn.Say(message)
	}
	switch {
	case step.Request == policy.ForCode && (a.caller.SSHD || !a.caller.Terminal):
		a.answer, a.answerErr = a.conn.Ask(prompt)
	case step.Reason == policy.NotYetTimed:
		a.answer, a.answerErr = a.conn.AskTimed(prompt, conversation.Brief)
	default:
		a.answer, a.answerErr = a.conn.AskTimed(prompt, conversation.Unhurried)
	}
	if text := a.answer.Text; a.passwordChanged && len(text) > 0 && !samePassword(text, a.password) && !isText(text, a.phrase) && !a.isIssuedCode(text) {
		a.oldKey = a.Derive(a.conn, &a.seal, text)
	}
}

func (a *attempt) canTimeTerminal() bool {
	c := a.caller
	return c.PeerIsRoot && !a.atKeyboard && (c.SSHD || c.Terminal && (!c.KeyboardOnly() || a.mayBeSerial))
}

// path is where the person is taken to be, when they have given no typing.
func (a *attempt) path() policy.Path {
	if a.atKeyboard || a.caller.KeyboardOnly() && !a.canTimeTerminal() {
		return policy.Keyboard
	}
	return policy.Terminal
}

// evidence is what the person has just given.
func (a *attempt) evidence(u *accounts.Unsealed) (e policy.Evidence) {
	a.mayBeSerial = len(a.summary.Keyboards) == 0 && len(u.Keys(policy.Phrase)) == 0
	switch {
	case a.login.Denied || a.login.Waiver != "":
	case a.voucher != "":
		e.Voucher = a.voucher
	case len(a.asked) > 0:
		e = a.fromAnswer(u)
	case a.conn.Hello.Operation == wire.OpFactorPassed:
		path, _ := a.handovers.take(a.prompt())
		a.atKeyboard = path == policy.Keyboard && a.caller.Local
		e.Voucher = policy.OtherFactor
	case a.purpose == toChange && a.verified():
		e.Voucher = policy.AlreadyPassed
	case a.purpose == toChange:
		e = a.fromCurrentPassword(u)
	default:
		e = a.fromPassword(u)
	}
	if e.Path = a.path(); len(e.Samples) > 0 {
		last := e.Samples[len(e.Samples)-1]
		e.Path, a.lastKeyboard = last.Path, last.Keyboard
	}
	a.login.CanTime = a.caller.Local || a.canTimeTerminal()
	return e
}

func (a *attempt) verified() bool {
	return a.caller.PeerIsRoot && a.conn.Hello.Flags&wire.Verified != 0
}

// fromPassword finds the typing of the password that began the login.
func (a *attempt) fromPassword(u *accounts.Unsealed) policy.Evidence {
	if samples := a.findTyping(u, a.password, true); len(samples) > 0 {
		return policy.Evidence{Samples: samples}
	}
	switch {
	case a.canTimeTerminal() && a.firstLine.Entry != nil:
		return a.fromTerminal(policy.Password, a.firstLine.Entry)
	case a.canTimeTerminal() && a.login.CanAsk:
		return policy.Evidence{Missing: policy.NotYetTimed}
	case a.caller.KeyboardOnly(), a.canTimeTerminal():
		return policy.Evidence{Missing: policy.NoTyping}
	case a.caller.Terminal:
		return policy.Evidence{Missing: policy.Unprivileged}
	}
	return policy.Evidence{Missing: policy.NoTerminal}
}

func (a *attempt) fromTerminal(text policy.Text, entry rhythm.Entry) policy.Evidence {
	return policy.Evidence{Samples: []policy.Sample{{Text: text, Path: policy.Terminal, Entry: entry}}}
}

// findTyping looks back for a password's keys and, at the start of a login, for the texts typed before it.
func (a *attempt) findTyping(u *accounts.Unsealed, password []byte, first bool) (samples []policy.Sample) {
	if !a.caller.Local || a.tooFast || len(password) == 0 {
		return nil
	}
	characters, known := bytes.Runes(password), u.Keys(policy.Password)
	defer clear(characters)
	query := capture.Query{Asked: a.conn.Asked}
	for _, keys := range known {
		query.Patterns = append(query.Patterns, capture.Pattern{Keys: keys})
	}
	if Checkable(password) {
		unknown := unknownKeys(characters)
		// Only a profile that has yet to learn its keys has use for the end of a longer line.
		unknown.WholeLine = len(known) > 0 || !a.caller.KeyboardOnly()
		query.Patterns = append(query.Patterns, unknown)
	}
	var texts []policy.Text
	if first && a.caller.AsksForName() {
		texts = append(texts, policy.Name)
		query.Before = append(query.Before, capture.Text{Characters: []rune(a.owner.Name), Keys: u.Keys(policy.Name)})
	}
	if first && a.phrase != "" && a.caller.KeyboardOnly() {
		texts = append(texts, policy.Phrase)
		query.Before = append(query.Before, capture.Text{Characters: []rune(a.phrase), Keys: u.Keys(policy.Phrase)})
	}
	if first {
		query.Started = a.caller.Started
	}

	found := a.accounts.Capture.TakeLogin(query)
	for i, typed := range found.Before {
		if typed.Entry != nil {
			samples = append(samples, textSample(texts[i], typed))
		}
	}
	if found.Password.Entry != nil {
		sample := passwordSample(found.Password, password)
		// On a terminal that only looks local, any line of that length may be someone else's.
		if a.caller.KeyboardOnly() || slices.ContainsFunc(known, func(keys []uint16) bool { return slices.Equal(keys, sample.Keys) }) {
			samples = append(samples, sample)
		} else {
			a.unjudged = append(a.unjudged, sample)
		}
	}
	a.atKeyboard = a.atKeyboard || len(samples) > 0
	return samples
}

// fromAnswer makes sense of an answer by what it is, whatever was asked for: some greeters hide the prompt.
func (a *attempt) fromAnswer(u *accounts.Unsealed) policy.Evidence {
	text := a.answer.Text
	code, isCode := profile.ParseCode(text)
	switch {
	case errors.Is(a.answerErr, conversation.ErrBadTiming):
		return policy.Evidence{Missing: policy.BadTiming}
	case a.answerErr != nil:
		return policy.Evidence{Missing: policy.Unanswered}
	case len(text) == 0 && a.caller.SSHD && len(a.asked) == 1 && a.asked[0].Reason == policy.NotYetTimed:
		return policy.Evidence{Missing: policy.NoTiming}
	case len(text) == 0:
		return policy.Evidence{Missing: policy.Declined}
	case samePassword(text, a.password), a.oldKey != nil && u.Opened:
		e := policy.Evidence{Samples: a.findTyping(u, text, false)}
		if len(e.Samples) == 0 { // some lockers answer every prompt with the password, and that is no try at all
			e = a.timedBy(policy.Password, a.answer.Entry, policy.Declined)
		}
		for i := range e.Samples {
			e.Samples[i].OldPassword = a.oldKey != nil
		}
		return e
	case isText(text, a.phrase):
		return a.fromPhrase(u)
	case isCode && (a.oldKey == nil || !a.passwordChanged), a.asked[len(a.asked)-1].Request == policy.ForCode:
		return a.fromCode(code)
	}
	return policy.Evidence{Missing: policy.WrongAnswer}
}

func (a *attempt) fromPhrase(u *accounts.Unsealed) policy.Evidence {
	answer, phrase := bytes.Runes(a.answer.Text), []rune(a.phrase)
	if a.caller.Local {
		if typed, ok := a.accounts.Capture.TakeText(a.conn.Asked, answer, capture.Text{Characters: phrase, Keys: u.Keys(policy.Phrase)}); ok {
			a.atKeyboard = true
			return policy.Evidence{Samples: []policy.Sample{textSample(policy.Phrase, typed)}}
		}
	}
	var aligned rhythm.Entry
	if a.answer.Entry != nil {
		aligned, _ = rhythm.Align(answer, a.answer.Entry, phrase)
	}
	return a.timedBy(policy.Phrase, aligned, policy.NoTyping)
}

// timedBy is the evidence of an answer that no local keyboard typed.
func (a *attempt) timedBy(text policy.Text, entry rhythm.Entry, otherwise policy.Reason) policy.Evidence {
	switch {
	case entry != nil && a.canTimeTerminal():
		return a.fromTerminal(text, entry)
	case a.caller.SSHD:
		return policy.Evidence{Missing: policy.NoTiming}
	}
	return policy.Evidence{Missing: otherwise}
}

func (a *attempt) fromCode(code profile.Digest) policy.Evidence {
	allowed, repeated := a.codeTries.take(a.source())
	if a.skipLog = repeated; !allowed {
		return policy.Evidence{Missing: policy.TooManyCodes}
	}
	own, escrow := a.accounts.Codes.Get(a.owner.Name), a.accounts.Escrow.Get(a.owner.Name)
	_, isOwn := own.Holds(code)
	_, isEscrow := escrow.Holds(code)
	if !isOwn && (!isEscrow || a.purpose != toLogIn) { // the helpdesk's codes authorise no change
		return policy.Evidence{Missing: policy.WrongCode}
	}
	a.codeTries.refund(a.source())
	if a.code = code; isOwn {
		return policy.Evidence{Voucher: policy.RecoveryCode}
	}
	return policy.Evidence{Voucher: policy.EscrowCode}
}

func (a *attempt) isIssuedCode(answer []byte) bool {
	code, ok := profile.ParseCode(answer)
	return ok && slices.ContainsFunc([]*profile.Codes{a.accounts.Codes, a.accounts.Escrow}, func(codes *profile.Codes) bool {
		set := codes.Get(a.owner.Name)
		issued, _ := set.Holds(code)
		return issued
	})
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
