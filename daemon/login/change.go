package login

import (
	"bytes"
	"fmt"
	"slices"

	"keyrhythm/account"
	"keyrhythm/capture"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/journal"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// guarded reports whether a change of the password needs what a login needs.
func (a *attempt) guarded() bool {
	return a.state.GuardsPassword() || a.staleMarker
}

// checkChange is the veto on a password change. In a pause nothing is refused, but
// the typing is still judged, and counts: it decides whether the profile follows.
func (a *attempt) checkChange() {
	if !a.guarded() {
		a.conn.Finish(wire.Ignore)
		return
	}
	a.purpose, a.enforced = toChange, a.marker.Strictest(a.now()).At(a.now()) == account.Enforce
	a.run(policy.Login{CanAsk: a.enforced})
}

// fromCurrentPassword finds the typing of the current password. With SSSD the new one has been typed since.
func (a *attempt) fromCurrentPassword(u *accounts.Unsealed) policy.Evidence {
	if !a.caller.Local || a.tooFast {
		return a.fromPassword(u)
	}
	var patterns []capture.Pattern
	for _, keys := range u.Keys(policy.Password) {
		patterns = append(patterns, capture.Pattern{Keys: keys})
	}
	typed, found := a.accounts.Capture.TakeEarlier(a.conn.Asked, a.caller.Started, patterns...)
	if !found {
		return a.fromPassword(u)
	}
	a.atKeyboard = true
	return policy.Evidence{Samples: []policy.Sample{passwordSample(typed, a.password)}}
}

// followChange seals the profile under the new password, once the veto is past. The
// password may yet be turned down by a directory, so the old seal stays until the new one passes.
func (a *attempt) followChange() {
	defer a.conn.Finish(wire.Ignore)
	hello := &a.conn.Hello
	if len(hello.NewPassword) == 0 || a.state == account.Damaged || samePassword(hello.Password, hello.NewPassword) {
		return
	}
	a.purpose = toChange
	if hello.Flags&wire.ByRoot != 0 || a.guarded() && !a.verified() {
		a.noteChange()
		return
	}

	// The keys are taken first, since two derivations could outlast their freshness.
	typed := a.typedTwice(hello.NewPassword)
	defer wipeSamples(typed)
	a.deriveKey()
	newKey := a.Derive(a.conn, &a.seal, hello.NewPassword)
	err := a.unsealed(func(h *accounts.Held, u *accounts.Unsealed) error {
		// A trial that the password does not open is someone else's, with their codes and their phrase.
		if u.Damaged || !u.Opened && (a.summary.Stage == account.StageTrial || !a.vouched() && !a.verified()) {
			return profile.ErrWrongPassword
		}
		a.atKeyboard, a.mayBeSerial = len(typed) > 0, len(a.summary.Keyboards) == 0
		if len(typed) > 0 {
			a.lastKeyboard = typed[0].Keyboard
		}
		if u.CanJudge(policy.Phrase, policy.Keyboard) {
			a.phrase = u.Phrase
		}
		if a.returnsToKnownPassword(h, newKey) {
			return nil
		}
		a.carryOver(h, u, a.password, hello.NewPassword, a.key)
		for _, sample := range typed {
			a.policy().Train(&u.Profile, sample)
		}
		defer h.Save()
		return u.Reseal(h.Record, newKey)
	})
	if err != nil {
		a.noteChange()
		return
	}
	a.password, a.key, a.checked = hello.NewPassword, newKey, true
	a.completeChange()
}

// returnsToKnownPassword keeps the history of a password that was left only for one that cannot be checked.
func (a *attempt) returnsToKnownPassword(h *accounts.Held, newKey *profile.Key) (known bool) {
	_ = h.Unseal(newKey, false, func(u *accounts.Unsealed) error {
		known = !Checkable(a.password) && u.CanJudge(policy.Password, policy.Keyboard)
		return nil
	})
	return known
}

// carryOver keeps the statistics of the characters that two passwords share. Reseal must follow, under the new one.
func (a *attempt) carryOver(h *accounts.Held, u *accounts.Unsealed, oldPassword, newPassword []byte, oldKey *profile.Key) {
	from, to := bytes.Runes(oldPassword), bytes.Runes(newPassword)
	defer clear(from)
	defer clear(to)
	if len(u.Keys(policy.Password)) > 1 {
		a.conn.Say(`Your other layouts and keyboards need "keyrhythm enroll --add" again.`)
	}
	if Checkable(oldPassword) {
		h.Record.Seal.Settle(oldKey)
	}
	if !Checkable(newPassword) {
		to = nil
	}
	u.ChangePassword(from, to, a.lastKeyboard)
	journal.Fault(a.accounts.Grants.Delete(h.Name)) // it may have been spent only for the old password
	a.caller.LogAction(h.Name, "reseal", "")
}

// typedTwice finds the entries of a new password at passwd's own two prompts.
func (a *attempt) typedTwice(password []byte) []policy.Sample {
	if !a.caller.Local || !Checkable(password) {
		return nil
	}
	characters := bytes.Runes(password)
	defer clear(characters)
	// Two lines of the same keys are no chance typing by someone else.
	second, ok := a.accounts.Capture.Take(a.conn.Asked, unknownKeys(characters))
	if !ok || second.Before == nil {
		return nil
	}
	first := capture.Typed{Keys: slices.Clone(second.Keys), Entry: slices.Clone(second.Before), Keyboard: second.Keyboard}
	return []policy.Sample{passwordSample(first, password), passwordSample(second, password)}
}

// completeChange asks for what the new password lacks: more entries or, if it cannot be checked, a phrase.
func (a *attempt) completeChange() {
	waiting := a.marker.Strictest(a.now()).Enforcement != account.Observe && a.summary.Stage != account.StageLearning
	if !waiting {
		return
	}
	a.checkPhraseAgainstPassword()
	canCollect := a.caller.CanAsk() && (a.caller.Local || a.canTimeTerminal())
	collector := a.NewCollector(a.conn, a.password)
	defer collector.Wipe()
	if Checkable(a.password) {
		// login ends after 60 s, most of which the change has taken, and SSSD has yet to write it.
		if canCollect && a.caller.Service != "login" {
			a.conn.Say("Type the new password a few more times, so that its rhythm is known. Enter stops.")
			_ = a.train(collector, policy.Password) // stopping early is the person's right
		}
		return
	}
	a.conn.Say("Note that " + UncheckableRule + ".")
	if a.phrase != "" || canCollect && a.offerPhrase(collector) == nil {
		a.conn.Say("You will be asked for your phrase at each login.")
	} else {
		a.conn.Say(`Each login will need a recovery code until you choose another, or run "keyrhythm phrase".`)
	}
}

// noteChange leaves the seal alone, since nothing has shown that the owner chose the password.
func (a *attempt) noteChange() {
	a.password, a.checked = a.conn.Hello.NewPassword, false
	a.deriveKey()
	journal.Fault(a.unsealed(func(h *accounts.Held, u *accounts.Unsealed) error {
		if u.Damaged {
			return nil
		}
		defer h.Save()
		// Configuration management often sets the password that is already there.
		if h.Record.PasswordChanged = !u.Opened; u.Opened {
			return nil
		}
		a.caller.LogAction(h.Name, "passwd", "the profile did not follow")
		if a.guarded() {
			needs := "the previous password, a recovery code, or"
			if h.Record.HasPhrase {
				needs = "the phrase, a recovery code, or"
			}
			a.conn.Say(fmt.Sprintf(`The next login of %s also needs %s "keyrhythm grant %[1]s".`, h.Name, needs))
		}
		if grant := a.accounts.Grants.Get(h.Name); !grant.Untouched() {
			return a.accounts.Grants.Delete(h.Name)
		}
		return nil
	}))
}
