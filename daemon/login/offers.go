package login

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/conversation"
	"keyrhythm/daemon/journal"
	"keyrhythm/policy"
)

// What follows a login that was accepted on something other than its usual typing.
// It happens in the same conversation, so there is never a time when any typing
// passes. Enter skips each offer, so a technician is not learned.

func (a *attempt) hasOffers(step policy.Step) bool {
	return a.renamed() && step.Reason.IsRecovery() || a.offersUnlock(step) || a.offersTraining(step)
}

func (a *attempt) mayOffer() bool { return a.enforced && a.purpose == toLogIn && a.caller.CanOffer() }

// offersUnlock is the way past a screen locker that cannot ask.
func (a *attempt) offersUnlock(step policy.Step) bool {
	return a.mayOffer() && a.caller.Root && a.caller.Console && a.caller.Service == "login" &&
		(step.Reason.IsRecovery() || a.lockerRefusals.has(a.owner.Name))
}

func (a *attempt) offersTraining(step policy.Step) bool {
	followed := step.Reason == policy.Match && a.passwordChanged && a.vouched() && Checkable(a.password)
	return a.mayOffer() && a.login.CanTime && (a.opened || a.passwordChanged && a.vouched()) && (step.Reason.IsRecovery() || followed)
}

func (a *attempt) offer(step policy.Step) {
	if a.renamed() && step.Reason.IsRecovery() {
		err := a.accounts.Rename(a.owner, a.conn.Target)
		if journal.Fault(err); err == nil {
			a.owner = a.conn.Target
		}
	}
	if time.Now().After(a.deadline(a.conn)) {
		return // or the login would be lost, and its code with it
	}
	if a.offersUnlock(step) {
		a.offerUnlock()
	}
	if !a.offersTraining(step) {
		return
	}
	if a.plainSSH {
		a.conn.Say(`To teach your profile how you type, connect with "keyrhythm ssh" next time.`)
		return
	}
	a.oldKey = nil
	collector := a.NewCollector(a.conn, a.password)
	defer collector.Wipe()
	var err error
	if Checkable(a.password) {
		a.conn.Say("To teach your profile how you type now, type your password a few more times.\nIf you are not its owner, or not now, press Enter.")
		err = a.train(collector, policy.Password)
	}
	if a.phrase == "" && (err == nil || errors.Is(err, ErrSkipped)) {
		_ = a.offerPhrase(collector) // skipping it is the person's right
	}
}

func (a *attempt) offerUnlock() {
	a.lockerRefusals.drop(a.owner.Name)
	if a.confirms("Is your screen locked, and not letting you in? Type yes, and your password\nalone will unlock it once, within two minutes.", "Unlock it (yes, or Enter to skip): ") {
		a.screenUnlocks.put(a.owner.Name, struct{}{})
		a.caller.LogAction(a.owner.Name, "screen-unlock", "")
		a.conn.Say("Switch back to your screen now, and type your password.")
	}
}

func (a *attempt) confirms(message, prompt string) bool {
	a.conn.Say(message)
	answer, _ := a.conn.AskTimed(prompt, idleTimeout(conversation.Brief, a.deadline(a.conn)))
	text := bytes.TrimSpace(answer.Text)
	return bytes.EqualFold(text, []byte("yes")) || bytes.EqualFold(text, []byte("y"))
}

func (a *attempt) offerPhrase(collector *Collector) error {
	a.conn.Say("A phrase lets the account's owner in when their password's typing does not.")
	return a.train(collector, policy.Phrase)
}

// train adds entries to a history beside the others until it is full. Each is saved as it
// comes, and a history that is left unfinished is taken up again at the next offer.
func (a *attempt) train(collector *Collector, text policy.Text) error {
	have := 0
	_ = a.unsealed(func(_ *accounts.Held, u *accounts.Unsealed) error {
		if have = u.Unfinished(text, a.path()); text == policy.Phrase {
			collector.Phrase = u.Phrase
		}
		if have == 0 && u.Full(text, a.path()) {
			a.conn.Say(fmt.Sprintf("A profile holds %d ways of typing, so this replaces the one that you used longest ago.", policy.MaxVariants))
		}
		return nil
	})
	for have < text.EnrollmentSize() {
		sample, err := collector.Next(text, have)
		if errors.Is(err, errOutOfTime) {
			a.conn.Say("That is all there is time for. What you typed is kept.")
		}
		if err != nil {
			return err
		}
		size, err := a.keep(sample, collector.Phrase)
		if err != nil {
			return err
		}
		have = max(have, size)
	}
	a.caller.LogAction(a.owner.Name, map[policy.Text]string{policy.Password: "retrain", policy.Phrase: "phrase"}[text], "")
	return nil
}

// keep saves one entry that was asked for, and returns the size of its history.
func (a *attempt) keep(sample policy.Sample, phrase string) (size int, err error) {
	err = a.unsealed(func(h *accounts.Held, u *accounts.Unsealed) error {
		if err := h.Readable(); err != nil || !u.Opened && !a.vouched() {
			return errors.Join(err, ErrSkipped)
		}
		key := a.key
		if sample.Text == policy.Phrase && u.Phrase != phrase {
			u.Phrase, u.Profile[policy.Phrase] = phrase, nil
		}
		if sample.Text == policy.Phrase && !u.Opened { // the old password can still open the profile
			key = nil
		}
		size = a.policy().Train(&u.Profile, sample)
		if err := u.Reseal(h.Record, key); err != nil {
			return err
		}
		h.Record.Passed(sample.Path)
		h.Save()
		if sample.Text == policy.Password && a.purpose == toLogIn { // a password that is typed again was no slip
			journal.Fault(a.accounts.Grants.Delete(h.Name))
		}
		return nil
	})
	return size, err
}
