package login

import (
	"bytes"
	"fmt"
	"slices"

	"keyrhythm/account"
	"keyrhythm/capture"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/typing"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// verified reports whether the typing has already passed on this PAM handle. Only root is believed.
func (a *attempt) verified() bool {
	return a.caller.PeerIsRoot && a.conn.Hello.Flags&wire.Verified != 0
}

// checkChange is the veto on a password change. In a pause nothing is refused, but
// the typing is still judged, and counts: it decides whether the profile follows.
func (a *attempt) checkChange() {
	if now := a.accounts.Clock.Now(); a.guarded {
		a.enforced = a.marker.Strictest(now).At(now) == account.Enforce
		a.finish(a.run(policy.Login{CanAsk: a.enforced}))
	}
}

// fromCurrentPassword finds the typing of the current password. With SSSD the new one has been typed since.
func (a *attempt) fromCurrentPassword(u *accounts.Unsealed) policy.Evidence {
	if a.caller.Local && a.limit == allowed {
		if typed, found := a.accounts.Capture.TakeEarlier(a.conn.Asked, a.caller.Started, knownKeys(u)...); found {
			a.atKeyboard = true
			return policy.Evidence{Samples: []policy.Sample{a.keep(typing.OfPassword(typed, a.password))}}
		}
	}
	return a.fromPassword(u)
}

// followChange seals the profile under the new password, once the veto is past. The
// password may yet be turned down by a directory, so the old seal stays until the new one passes.
func (a *attempt) followChange() {
	hello := &a.conn.Hello
	if !a.caller.PeerIsRoot || len(hello.NewPassword) == 0 || a.enrollment == "" || typing.Same(hello.Password, hello.NewPassword) {
		return
	}
	// The keys are taken first, since two derivations could outlast their freshness.
	typed := a.typedTwice(hello.NewPassword)
	follows := hello.Flags&wire.ByRoot == 0 && (a.verified() || !a.guarded)
	if follows {
		a.deriveKey()
	}
	newKey := a.Derive(a.conn, &a.seal, hello.NewPassword)
	_ = a.unsealed(func(h *accounts.LockedAccount, u *accounts.Unsealed) error { // another enrollment has its own password
		record := h.Record
		defer h.Save()
		// A trial that the password does not open is someone else's, with their codes and their phrase.
		if !follows || u.Damaged || !u.Opened && (record.Stage == account.StageTrial || !a.passwordConfirmed() && !a.verified()) {
			a.noteChange(h, newKey)
			return nil
		}
		record.Revision++
		if !typing.Checkable(a.password) && record.Seal.Opens(newKey) { // it is back to a password whose history was kept
			return nil
		}
		a.carryOver(record, u, a.password, hello.NewPassword, a.key)
		for _, sample := range typed {
			if a.verified() || record.Stage != account.StageConfirmed {
				a.accounts.Settings().Policy().Train(&u.Profile, sample)
			}
		}
		a.explainChange(u.Phrase, hello.NewPassword)
		u.KeepPhraseKey()
		return u.Reseal(record, newKey)
	})
}

// carryOver keeps the statistics of the characters that two passwords share. Reseal must follow, under the new one.
func (a *attempt) carryOver(record *profile.Record, u *accounts.Unsealed, oldPassword, newPassword []byte, oldKey *profile.Key) {
	from, to := bytes.Runes(oldPassword), bytes.Runes(newPassword)
	defer clear(from)
	defer clear(to)
	if len(u.Keys(policy.Password)) > 1 {
		a.conn.Say(`Your other layouts and keyboards need "keyrhythm setup" again.`)
	}
	if typing.Checkable(oldPassword) {
		record.Seal.Settle(oldKey)
	}
	if !typing.Checkable(newPassword) {
		to = nil
	}
	u.ChangePassword(from, to, a.keyboard)
	a.caller.LogAction(record.Name, "reseal", "")
}

// typedTwice finds the entries of a new password at passwd's own two prompts.
func (a *attempt) typedTwice(password []byte) []policy.Sample {
	if !a.caller.Local || !typing.Checkable(password) {
		return nil
	}
	characters := bytes.Runes(password)
	defer clear(characters)
	// Two lines of the same keys are no chance typing by someone else.
	second, ok := a.accounts.Capture.Take(a.conn.Asked, typing.UnknownKeys(characters))
	if !ok || second.Before == nil {
		return nil
	}
	first := capture.Typed{Keys: slices.Clone(second.Keys), Entry: slices.Clone(second.Before), Keyboard: second.Keyboard}
	return []policy.Sample{a.keep(typing.OfPassword(first, password)), a.keep(typing.OfPassword(second, password))}
}

// noteChange leaves the seal alone, since nothing has shown that the owner chose the password.
func (a *attempt) noteChange(h *accounts.LockedAccount, newKey *profile.Key) {
	// Configuration management often sets the password that is already there.
	if h.Record.Seal.Opens(newKey) {
		h.Record.NotePassword(false)
		return
	}
	h.Record.NotePassword(true)
	h.Record.Revision++
	a.caller.LogAction(h.Name, "passwd", "the profile did not follow")
	needs := "the previous password"
	if h.Record.HasPhrase {
		needs = "the phrase"
	}
	if a.guarded {
		a.conn.Say(fmt.Sprintf(`The next login of %s also needs %s, a recovery code, or one from "keyrhythm grant %[1]s".`, h.Name, needs))
	}
}
