package login

import (
	"slices"
	"strings"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/journal"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// spend uses up the code that a decision accepts. If that cannot be recorded, the decision is a refusal.
func (a *attempt) spend(h *accounts.LockedAccount, d policy.Decision) policy.Decision {
	if d.Action != policy.Accept || !d.Reason.IsCode() {
		return d
	}
	left, err := a.accounts.CodesOf(d.Reason).Spend(h.Name, a.code)
	if journal.Fault(err); err != nil {
		return policy.Decision{Reason: policy.NotSaved, Cause: policy.NotSaved, Path: d.Path, Streaks: a.facts.Streaks}
	}
	a.conn.Say(codeAccepted(d.Reason, left))
	return d
}

// apply carries out a decision's effects. A refusal is on disk before it is sent. A pass or
// a question is sent first: the person is not kept waiting for learning or for the disk.
func (a *attempt) apply(h *accounts.LockedAccount, u *accounts.Unsealed, d policy.Decision) {
	record, accepted := h.Record, d.Action == policy.Accept
	if record != nil && d.Reason == policy.OtherFactor {
		a.withdrawRefusal(record)
	}
	if record != nil && accepted && a.enforced && !a.conn.IsCommand() && d.Reason != policy.AlreadyPassed {
		a.notifyOwner(h, d)
	}
	// A trial ends before the reply, so that the very next login is enforced.
	endsTrial := d.Reason == policy.Match && a.isLogin() && a.caller.PeerIsRoot && a.facts.SealOpened && record.EndsTrial(d.Path, h.Now)
	if (accepted || d.Action == policy.Waive) && !endsTrial && !a.conn.IsCommand() {
		a.finish(d)
	}
	if a.limit == refusedAgain && !accepted { // a flood must not fill the journal or wear the disk
		return
	}
	logged := a.isWorthLogging(d)
	if logged {
		a.log(record, h.Now, d)
	}
	if u.Damaged && !accepted || record == nil {
		return
	}
	a.applyCounts(record, h.Now, d)
	if d.Action == policy.Ask {
		if logged {
			h.SaveInMemory()
			a.conn.Meanwhile = func() { a.accounts.Flush(a.owner) }
		}
		return
	}
	scrub := a.applyToProfile(h, u, d)
	if h.Save(); scrub {
		journal.Fault(a.accounts.Store.Scrub()) // the old password may be known to others
	}
	if endsTrial {
		a.confirm(h)
	}
}

func (a *attempt) applyCounts(record *profile.Record, now time.Time, d policy.Decision) {
	if record.Streaks = d.Streaks; a.isLogin() {
		record.Count(d.Outcome)
	}
	if d.Warn {
		record.Unreported = profile.Unreported{Count: record.Unreported.Count + 1, Last: now, Service: a.caller.Service}
	}
	if d.Reason.IsCode() {
		record.Tell(codeNames[d.Reason]+" was used", now)
	}
}

// withdrawRefusal takes back what a hand-over recorded, now that the factor has passed.
func (a *attempt) withdrawRefusal(record *profile.Record) {
	if a.handedOver.service == a.caller.Service {
		record.RecentOutcomes = strings.TrimSuffix(record.RecentOutcomes, string(policy.Refused))
		if a.handedOver.warned && record.Unreported.Count > 0 {
			record.Unreported.Count--
		}
	}
}

// applyToProfile changes the histories and the seal, and reports whether it has dropped an old one.
func (a *attempt) applyToProfile(h *accounts.LockedAccount, u *accounts.Unsealed, d policy.Decision) (dropped bool) {
	record := h.Record
	// In an observed login even the password may be wrong, so it never displaces a seal that has typing in it.
	if d.Seal == policy.AddEmptySeal && (d.Action == policy.Accept || len(record.Seal.Previous) == 0 || record.PasswordChanged) {
		record.AddEmptySeal(a.key)
	}
	if a.passwordConfirmed() && a.key != nil && !u.Damaged {
		record.NotePassword(a.facts.PasswordChanged)
	}
	if len(d.Learn) > 0 {
		if a.oldKey != nil {
			a.carryOver(record, u, a.oldPassword, a.password, a.oldKey)
		} else if a.facts.PasswordChanged {
			a.caller.LogAction(h.Name, "reseal", "")
		}
		a.login.Teach(&u.Profile, d.Learn)
		journal.Fault(u.Reseal(record, a.key))
	}
	if d.Action == policy.Accept {
		u.KeepPhraseKey()
	}
	return d.Seal == policy.DropOldSeal && record.Seal.Settle(a.key)
}

func (a *attempt) confirm(h *accounts.LockedAccount) {
	err := h.Commit(func(record *profile.Record) error {
		record.Confirm(h.Settings())
		return nil
	})
	if journal.Fault(err); err == nil {
		a.caller.LogAction(h.Name, "confirm", "")
	}
}

// isWorthLogging leaves out steps that only ask for the first evidence, or that repeat the one before.
func (a *attempt) isWorthLogging(d policy.Decision) bool {
	repeated := a.asked.Request != 0 && d.Verdict == nil && slices.Contains([]policy.Reason{policy.Declined, policy.Locked, a.asked.Reason}, d.Reason)
	return d.Reason != policy.NotYetTimed && d.Reason != policy.AlreadyPassed && !repeated
}

// log writes a decision to the journal, and adds it to the record if there is one.
func (a *attempt) log(record *profile.Record, now time.Time, d policy.Decision) {
	line := profile.Decision{
		At: now.Truncate(time.Second), Service: a.caller.Service, TTY: a.caller.TTY, RemoteHost: a.caller.RemoteHost,
		Keyboard: a.keyboard, Verdict: string(a.verdictOf(d)), Reason: string(d.Reason),
	}
	if v := d.Verdict; v != nil {
		line.Uncounted = a.login.Observed && a.summary.Stage == account.StageConfirmed && !a.summary.OnlyObserved
		line.Score, line.Combined, line.Threshold = &v.Score, &v.Combined, &v.Threshold
	}
	name := a.conn.Target.Name
	a.caller.Log(journal.Decision, name, journal.F("VERDICT", line.Verdict), journal.F("REASON", line.Reason), journal.F("KEYBOARD", line.Keyboard))
	if d.Reason.IsRecovery() {
		a.caller.Log(journal.Recovered, name, journal.F("BY", line.Reason))
	}
	if d.Streaks[d.Path].Locked && !a.facts.Streaks[d.Path].Locked {
		a.caller.Log(journal.LockedOut, name)
	}
	if record != nil {
		record.Note(line)
	}
}

func (a *attempt) verdictOf(d policy.Decision) wire.VerdictName {
	switch {
	case d.Action == policy.Waive:
		return wire.Skipped
	case !a.enforced && d.Action == policy.Accept:
		return wire.WouldAccept
	case d.Action == policy.Ask && d.Verdict == nil:
		return wire.Asked
	case !a.enforced:
		return wire.WouldReject
	case d.Action == policy.Accept:
		return wire.Accepted
	case d.Verdict != nil:
		return wire.Rejected
	}
	return wire.Refused
}
