package login

import (
	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// serveOverdue lets in only someone who finishes the enrollment.
func (a *attempt) serveOverdue() {
	// A profile that has been learned must match first, or anyone could take it over.
	// One on trial may be false, so a login that does not match it starts over.
	judges := a.summary.Stage == account.StageTrial || a.summary.Progress.Obstacle() == ""
	step := a.decideOverdue(judges)
	switch {
	case step.Action == policy.Waive:
		a.conn.Finish(wire.Ignore)
		return
	case step.Action == policy.Accept && a.summary.Stage == account.StageConfirmed:
		a.conn.Finish(wire.Pass)
		return
	case step.Reason == policy.RemoteDenied:
		a.explainRefusal(step)
	case !a.canFinish():
		a.conn.Say("You must enroll your typing before you can log in here. Log in on a text console\n" +
			`(Ctrl-Alt-F3) or with "keyrhythm ssh", or ask root to run "keyrhythm grant".`)
	case judges && step.Action != policy.Accept && a.summary.Stage == account.StageLearning:
		a.conn.Say(explanations[a.lastReason(step)].what + "\n" + `To finish enrolling, type your password as you usually do, or ask root to run "keyrhythm grant".`)
	default:
		a.conn.Say("You must enroll your typing before you can log in. What you type is kept if time runs out.")
		if a.enrollNow(step.Action == policy.Accept && a.summary.Stage == account.StageLearning) == nil {
			a.conn.Finish(wire.Pass)
			return
		}
		a.conn.Say(`The enrollment is not finished. Log in again to go on, or ask root to run "keyrhythm grant".`)
	}
	a.conn.Finish(wire.Refuse)
}

func (a *attempt) decideOverdue(judges bool) policy.Step {
	if judges {
		return a.decide(policy.Login{Observed: true, CanAsk: true})
	}
	a.mayBeSerial = len(a.accounts.Capture.Keyboards()) == 0
	switch a.applyWaivers(); {
	case a.login.Denied:
		return policy.Step{Reason: policy.RemoteDenied}
	case a.login.Waiver != "":
		return policy.Step{Action: policy.Waive}
	}
	if allowed, _ := a.attempts.take(a.source()); !allowed {
		a.checked = false
	} else if a.canFinish() {
		a.deriveKey()
	}
	return policy.Step{Reason: policy.MustEnroll}
}

// enrollNow takes the password's entries, unless it has been learned, and then the rest.
func (a *attempt) enrollNow(learned bool) error {
	collector := a.NewCollector(a.conn, a.password)
	defer collector.Wipe()
	if learned {
		return a.finishEnrollment(collector)
	}
	complete := false
	err := a.unsealed(func(h *accounts.Held, u *accounts.Unsealed) error {
		if h.Record != nil && h.Record.Progress.Prompted && u.Opened {
			complete = u.Entries(policy.Password) >= policy.EnrollmentSize
			return nil
		}
		return h.Commit(func(record *profile.Record) error {
			if record.Stage == account.StageConfirmed {
				return ErrSkipped
			}
			record.StartOver()
			record.PhraseBox, record.HasPhrase = nil, false
			u.Wipe()
			u.Secret = &profile.Secret{}
			return u.Reseal(record, a.key)
		})
	})
	if err == nil && !complete && Checkable(a.password) {
		a.conn.Say("Type your password ten times, the way you always do.")
		err = a.train(collector, policy.Password)
	}
	if err != nil {
		return err
	}
	return a.finishEnrollment(collector)
}
