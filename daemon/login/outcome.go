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

// spend uses up whatever single-use thing a step accepts. If that cannot be recorded, the step is a refusal.
func (a *attempt) spend(h *accounts.Held, step policy.Step) policy.Step {
	var err error
	switch step.Reason {
	case policy.RecoveryCode:
		var left int
		if left, err = a.accounts.Codes.Spend(h.Name, a.code); err == nil {
			a.conn.Say(codeAccepted(left))
		}
	case policy.EscrowCode:
		_, err = a.accounts.Escrow.Spend(h.Name, a.code)
	case policy.Granted:
		if a.passwordChanged {
			err = a.accounts.Grants.SpendFor(h.Name, a.key, h.Now)
		} else {
			err = a.accounts.Grants.Delete(h.Name)
		}
	case policy.ScreenUnlock:
		a.screenUnlocks.drop(h.Name)
	default:
	}
	if journal.Fault(err); err != nil {
		return policy.Step{Action: policy.Refuse, Reason: policy.NotSaved, Path: step.Path}
	}
	return step
}

// record saves a step. A refusal is on disk before it is sent. A pass or a
// question is sent first: the person is not kept waiting for learning or for the disk.
func (a *attempt) record(h *accounts.Held, u *accounts.Unsealed, step policy.Step) {
	accepted := step.Action == policy.Accept
	if accepted && a.enforced && !a.purpose.isCommand() {
		a.notifyOwner(h, step)
	}
	// A trial ends before the reply, so that the very next login is enforced.
	if a.state != account.Overdue && (step.Action == policy.Waive || accepted && a.state != account.Trial && !a.hasOffers(step)) {
		a.finish(step)
	}
	if a.skipLog && !accepted {
		return
	}
	if a.isWorthLogging(step) {
		a.note(h.Record, h.Now, step)
	}
	if h.Record == nil {
		return
	}
	switch {
	case accepted:
		a.recordPass(h, u, step)
	case step.Action == policy.Refuse, step.Action == policy.HandOver:
		a.recordRefusal(h, u, step)
	case step.Action == policy.Ask:
		if a.isWorthLogging(step) {
			h.SaveInMemory()
			a.conn.Meanwhile = func() { a.accounts.Flush(a.owner) }
		}
		return
	}
	h.Save()
}

// isWorthLogging leaves out steps that only ask for the first evidence, or that repeat the one before.
func (a *attempt) isWorthLogging(step policy.Step) bool {
	repeated := len(a.asked) > 0 && step.Verdict == nil &&
		(step.Reason == policy.Declined || step.Reason == a.asked[len(a.asked)-1].Reason || step.Reason == policy.Locked)
	return step.Reason != policy.NotYetTimed && step.Reason != policy.AlreadyPassed && !repeated
}

func (a *attempt) recordRefusal(h *accounts.Held, u *accounts.Unsealed, step policy.Step) {
	record := h.Record
	if a.passwordChanged && a.vouched() {
		record.PasswordChanged = true
	}
	// An observed login at a terminal is not timed, so nothing is known of how it would have gone.
	if known := step.Verdict != nil || step.Path == policy.Keyboard || !a.login.Observed; known && a.passwordIsRight() {
		outcome := profile.Refused
		if a.login.Observed && record.HasPhrase {
			outcome = profile.AskedForMore
		}
		a.count(record, outcome)
	}
	switch {
	case a.teaches(h) && a.state == account.Observed && a.passwordIsRight() && !u.CanJudge(policy.Password, step.Path):
		a.startAgain(h, u)
	case a.login.Observed:
	case a.passwordIsRight():
		record.Unreported = profile.Unreported{Count: record.Unreported.Count + 1, Last: h.Now, Service: a.caller.Service}
	}
	if a.enforced && a.isLocker() {
		a.lockerRefusals.put(h.Name, struct{}{})
	}
	if !a.login.Observed && a.purpose == toLogIn && a.opened && len(a.login.Samples()) > 0 {
		tries, _ := a.tries.take(a.prompt())
		tries = append(tries, cloneSamples(a.login.Samples())...)
		wipeSamples(tries[:max(0, len(tries)-2*policy.MaxRejections)])
		a.tries.put(a.prompt(), tries[max(0, len(tries)-2*policy.MaxRejections):])
	}
}

// startAgain learns the first entries of an observed account's new password. It refuses nobody, so it has nobody to ask.
func (a *attempt) startAgain(h *accounts.Held, u *accounts.Unsealed) {
	if samples := a.login.Samples(); len(samples) > 0 {
		a.login.Observe(&u.Profile, slices.DeleteFunc(slices.Clone(samples), func(s policy.Sample) bool { return s.Text != policy.Password }))
		journal.Fault(u.Reseal(h.Record, a.key))
	}
}

// teaches reports whether this login may change the profile's histories.
func (a *attempt) teaches(h *accounts.Held) bool {
	state := h.State()
	// Where an enforced account is only observed, a thief has endless tries.
	counted := !a.login.Observed || state == account.Observed
	return state.Teaches() == account.TeachPasses && counted && !a.purpose.isCommand() && !a.staleMarker
}

func (a *attempt) recordPass(h *accounts.Held, u *accounts.Unsealed, step policy.Step) {
	record := h.Record
	earlier, _ := a.tries.take(a.prompt())
	defer wipeSamples(earlier)
	if step.Reason == policy.ScreenUnlock || step.Reason == policy.AlreadyPassed || step.Reason == policy.JustEnrolled {
		return
	}
	if step.Reason == policy.OtherFactor { // the hand-over was not a refusal after all
		record.Lately = strings.TrimSuffix(record.Lately, string(profile.Refused))
	}
	// A grant may have let a mistyped password by, which must change nothing.
	if !a.login.Observed && (step.Reason != policy.Granted || a.opened) {
		record.Passed(step.Path)
	}
	if a.vouched() && a.enforced && step.Reason != policy.Granted {
		journal.Fault(a.accounts.Grants.Delete(h.Name))
	}
	a.count(record, a.outcomeOf(step))
	if step.Reason != policy.Match {
		record.PasswordChanged = a.passwordChanged && a.vouched()
		return
	}

	if a.teaches(h) {
		a.learn(h, u, earlier)
	}
	u.KeepPhraseKey()
	if a.vouched() && a.opened && a.teaches(h) && Checkable(a.password) && record.Seal.Settle(a.key) {
		h.Save()
		journal.Fault(a.accounts.Store.Scrub()) // the old password may be known to others
	}
	if a.purpose == toLogIn && a.caller.PeerIsRoot && a.opened && record.EndsTrial(step.Path, h.Now) {
		a.confirm(h)
	}
	if a.opened && a.vouched() {
		h.Record.PasswordChanged = false
	}
}

func (a *attempt) confirm(h *accounts.Held) {
	err := h.Commit(func(record *profile.Record) error {
		record.Confirm()
		return nil
	})
	if journal.Fault(err); err == nil {
		a.summary.Stage = account.StageConfirmed
		a.caller.LogAction(h.Name, "confirm", "")
	}
}

// learn adds the typing of a login that passed. If the password has changed, the profile follows it.
func (a *attempt) learn(h *accounts.Held, u *accounts.Unsealed, earlier []policy.Sample) {
	samples := a.login.Samples()
	if a.atKeyboard {
		samples = slices.Concat(a.unjudged, samples)
	}
	if !Checkable(a.password) && len(u.Profile[policy.Password]) == 0 { // a history would make it count
		samples = slices.DeleteFunc(slices.Clone(samples), func(s policy.Sample) bool { return s.Text == policy.Password })
	}
	switch {
	case a.passwordChanged && !a.vouched():
		return
	case a.oldKey != nil: // the entry was of the old password
		a.carryOver(h, u, a.answer.Text, a.password, a.oldKey)
	case a.passwordChanged:
		a.caller.LogAction(h.Name, "reseal", "")
		a.login.Teach(&u.Profile, nil, samples)
	default:
		a.login.Teach(&u.Profile, earlier, samples)
	}
	journal.Fault(u.Reseal(h.Record, a.key))
}

func (a *attempt) outcomeOf(step policy.Step) profile.Outcome {
	switch {
	case step.Reason.IsRecovery():
		return profile.Recovered
	case len(a.asked) > 1, len(a.asked) == 1 && a.asked[0].Reason != policy.NotYetTimed:
		return profile.AskedForMore
	}
	return profile.PassedAtOnce
}

func (a *attempt) count(record *profile.Record, outcome profile.Outcome) {
	if a.purpose == toLogIn {
		record.Count(outcome)
	}
}

func cloneSamples(samples []policy.Sample) []policy.Sample {
	clones := slices.Clone(samples)
	for i := range clones {
		s := &clones[i]
		s.Entry, s.Keys, s.Presses = slices.Clone(s.Entry), slices.Clone(s.Keys), slices.Clone(s.Presses)
	}
	return clones
}

// note writes a decision to the journal, and adds it to the record.
func (a *attempt) note(record *profile.Record, now time.Time, step policy.Step) {
	decision := profile.Decision{
		At: now.Truncate(time.Second), Service: a.caller.Service, TTY: a.caller.TTY, RemoteHost: a.caller.RemoteHost,
		Keyboard: a.lastKeyboard, Verdict: string(a.verdictOf(step)), Reason: string(step.Reason),
	}
	if v := step.Verdict; v != nil {
		decision.Uncounted = a.login.Observed && a.summary.Stage == account.StageConfirmed && a.state != account.Observed
		decision.Score, decision.Combined, decision.Threshold = &v.Score, &v.Combined, &v.Threshold
	}
	name, reason := a.conn.Target.Name, journal.F("REASON", decision.Reason)
	a.caller.Log(journal.Decision, name, journal.F("VERDICT", decision.Verdict), reason, journal.F("KEYBOARD", decision.Keyboard))
	if step.Reason.IsRecovery() {
		a.caller.Log(journal.Recovered, name, journal.F("BY", decision.Reason))
	}
	if record == nil {
		return
	}
	if record.Streaks[step.Path].Locked && !a.streaksBefore[step.Path].Locked {
		a.caller.Log(journal.LockedOut, name)
	}
	record.Note(decision)
}

func (a *attempt) verdictOf(step policy.Step) wire.VerdictName {
	acted := a.enforced || a.purpose.isCommand() && !a.login.Observed
	switch {
	case step.Action == policy.Waive:
		return wire.Skipped
	case !acted && step.Action == policy.Accept:
		return wire.WouldAccept
	case step.Action == policy.Ask && step.Verdict == nil:
		return wire.Asked
	case !acted:
		return wire.WouldReject
	case step.Action == policy.Accept:
		return wire.Accepted
	case step.Verdict != nil:
		return wire.Rejected
	}
	return wire.Refused
}
