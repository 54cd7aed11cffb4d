package login

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/conversation"
	"keyrhythm/daemon/journal"
	"keyrhythm/profile"
)

// finishEnrollment takes the phrase, delivers the recovery codes, and then enforces.
func (a *attempt) finishEnrollment(collector *Collector) error {
	var progress account.Progress
	hasPhrase := false
	_ = a.accounts.With(a.owner, func(h *accounts.Held) error {
		if h.Record != nil {
			progress, hasPhrase = h.Record.Progress, h.Record.HasPhrase
		}
		return nil
	})
	if !hasPhrase && progress.CodesShown == 0 {
		// It can be skipped, unless it is all that there is to check.
		if err := a.offerPhrase(collector); err != nil && (!errors.Is(err, ErrSkipped) || !Checkable(a.password)) {
			return err
		}
	}
	issued, err := a.deliverCodes(collector, progress.CodesShown)
	if err != nil {
		return err
	}
	err = a.accounts.With(a.owner, func(h *accounts.Held) error {
		err := h.Commit(func(record *profile.Record) error {
			if record.Stage != account.StageLearning || !bytes.Equal(record.Seal.Salt, a.seal.Salt) || a.accounts.Codes.Prepared(h.Name).Issued != issued {
				return errors.New("the profile of " + h.Name + " changed during its enrollment")
			}
			record.Confirm()
			record.Enrolled, record.Changed, record.CodesIssued, record.PhraseSuggested = h.Now, h.Now, issued, true
			return nil
		})
		if err == nil {
			a.caller.LogAction(h.Name, "enroll", string(h.State()))
			a.conn.Say(`You are enrolled. "keyrhythm status" shows how your account stands.`)
		}
		return err
	})
	journal.Fault(err)
	return err
}

// deliverCodes shows recovery codes until one has been typed back, and returns when they were issued.
func (a *attempt) deliverCodes(collector *Collector, shown int64) (issued int64, err error) {
	const prompt = "One of the codes: "
	if set := a.accounts.Codes.Prepared(a.owner.Name); shown != 0 && set.Issued == shown {
		a.conn.Say("Type one of the recovery codes that you wrote down. Enter shows new ones.")
		if a.typesBack(set, prompt) {
			return shown, nil
		}
	}
	if collector.OutOfTime() {
		return 0, errOutOfTime
	}
	var codes []string
	err = a.accounts.With(a.owner, func(h *accounts.Held) (err error) {
		if codes, issued, err = a.accounts.Codes.Prepare(h.Name, h.Now); err != nil {
			return err
		}
		return h.Commit(func(record *profile.Record) error {
			record.Progress.CodesShown = issued
			return nil
		})
	})
	if journal.Fault(err); err != nil {
		return 0, err
	}
	var lines []string
	for pair := range slices.Chunk(codes, 2) {
		lines = append(lines, "  "+strings.Join(pair, "   "))
	}
	a.conn.Say(fmt.Sprintf("Write down these recovery codes, and keep them off this machine.\nEach lets you in once when your typing does not.\n%s\nThen type any one of them back.", strings.Join(lines, "\n")))
	if !a.typesBack(a.accounts.Codes.Prepared(a.owner.Name), prompt) {
		return 0, ErrSkipped
	}
	return issued, nil
}

func (a *attempt) typesBack(set profile.CodeSet, prompt string) bool {
	const tries = 3
	for range tries {
		answer, err := a.conn.AskTimed(prompt, conversation.Attentive)
		code, _ := profile.ParseCode(answer.Text)
		if _, usable := set.Holds(code); usable || err != nil || len(answer.Text) == 0 {
			return usable
		}
		a.conn.Say("That is not one of them. Check what you wrote down.")
	}
	return false
}
