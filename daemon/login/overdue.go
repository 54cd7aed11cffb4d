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
	a.enforced = true
	trial, learned := a.summary.Stage == account.StageTrial, a.summary.Learned()
	// A trial may be false, so it is only tried. A profile that has been learned is judged
	// as an enforced one is, or anyone could take it over by trying for long enough.
	step := a.runPolicy(policy.Login{Observed: !learned, CanAsk: trial || learned, NoCodes: true, MustEnroll: !trial && !learned})
	matched := step.Action == policy.Accept
	var problem string
	switch {
	case step.Action == policy.Waive, step.Reason == policy.RemoteDenied, step.Reason == policy.TooFast, a.summary.Stage == account.StageConfirmed:
		a.finish(step)
		return
	case !a.canFinish():
		problem = "You must enroll your typing before you can log in here.\n" + `Log in on a text console (Ctrl-Alt-F3), or with "keyrhythm ssh".`
	case learned && !matched && (a.passwordChanged || a.locked):
		problem = "Your typing can no longer be matched, so you cannot finish enrolling."
	case learned && !matched:
		problem = "To finish enrolling, try again: type your password by hand, as you usually do."
	default:
		a.conn.Say("You must enroll your typing before you can log in. What you type is kept if time runs out.")
		if a.enrollNow(learned) != nil {
			problem = "The enrollment is not finished. Log in again to go on."
		}
	}
	if problem != "" {
		a.conn.Say(problem + "\n" + `Root can give you more time with "keyrhythm grant".`)
		a.conn.Finish(wire.Refuse)
		return
	}
	a.voucher, a.asked, a.login = policy.JustEnrolled, nil, policy.Login{Policy: a.login.Policy}
	a.finish(a.login.Run(a))
}

// enrollNow takes the password's entries, unless it has been learned, and then the rest.
func (a *attempt) enrollNow(learned bool) error {
	collector := a.NewCollector(a.conn, a.password)
	defer collector.Wipe()
	if !learned {
		if err := a.collectPassword(collector); err != nil {
			return err
		}
	}
	return a.finishEnrollment(collector)
}

func (a *attempt) collectPassword(collector *Collector) error {
	resumed := a.summary.Progress.Prompted && a.opened
	if !Checkable(a.password) {
		if resumed {
			return nil
		}
		return a.startOver()
	}
	if resumed && a.summary.Entries >= policy.EnrollmentSize {
		return nil
	}
	a.conn.Say("Type your password ten times, the way you always do.")
	if !resumed { // nothing is dropped until there is an entry to take its place
		first, err := collector.Next(policy.Password, 0)
		if err == nil {
			err = a.startOver()
		}
		if err == nil {
			_, err = a.keep(first, "")
		}
		if err != nil {
			return err
		}
	}
	return a.train(collector, policy.Password)
}

func (a *attempt) startOver() error {
	return a.unsealed(func(h *accounts.Held, u *accounts.Unsealed) error {
		return h.Commit(func(record *profile.Record) error {
			if record.Stage == account.StageConfirmed {
				return ErrSkipped
			}
			record.StartOver()
			u.Wipe()
			u.Secret = &profile.Secret{}
			record.PhraseBox = nil
			return u.Reseal(record, a.key)
		})
	})
}
