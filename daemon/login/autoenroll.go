package login

import (
	"errors"
	"slices"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/conversation"
	"keyrhythm/daemon/journal"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// firstSeen gives a member of auto_enroll or require a record and a marker. The module
// sends no password for an account that has no marker, so learning starts at the next login.
func (s *Service) firstSeen(conn *conversation.Conn) {
	settings, id := s.accounts.Settings(), conn.Target
	if conn.Hello.Operation != wire.OpAuthenticate || !id.Valid() || len(settings.AutoEnroll)+len(settings.Require) == 0 ||
		slices.Contains(settings.Exempt, conn.Caller.Service) || s.Limit(conn) != nil {
		return
	}
	groups, _ := s.accounts.GroupsOf(id.Name, nil) // in an outage, only those named one by one are members
	now := s.accounts.Clock.Now()
	first, wanted := account.FirstSeen(id, groups, settings.For(id.Name, groups), now)
	if !wanted {
		return
	}
	journal.Fault(s.accounts.With(id, func(h *accounts.Held) error {
		if h.Enrolled {
			return nil
		}
		conn.Caller.LogAction(id.Name, "first-seen", "")
		return h.Install(&profile.Record{Account: first, Enrolled: now, Changed: now, Seal: profile.NewSeal()})
	}))
}

// enrollByLogin serves a login of an account whose enrollment is not complete.
// It reports false for a trial that is to be judged as any other login is.
func (a *attempt) enrollByLogin() (served bool) {
	if !a.updateRequirement() {
		a.conn.Finish(wire.Ignore)
		return true
	}
	if a.state == account.Overdue {
		a.serveOverdue()
		return true
	}
	if deadline, required := a.summary.Deadline(a.settings.For(a.owner.Name, a.summary.Groups)); required {
		a.conn.Say(countdown(max(deadline.Sub(a.now()), a.summary.PausedUntil.Sub(a.now())), a.summary.Stage))
	}
	if a.summary.Stage == account.StageTrial {
		return false
	}

	mayFinish := a.state == account.Ready && a.canFinish() && a.summary.Progress.OfferDue(a.now())
	if !mayFinish {
		a.conn.Finish(wire.Ignore)
	}
	if matched := a.observe(); mayFinish && matched {
		a.offerToFinish()
	}
	a.conn.Finish(wire.Ignore)
	return true
}

// updateRequirement starts the grace period, or removes an account that is no longer to be learned.
// It reports whether the account is still there.
func (a *attempt) updateRequirement() (enrolled bool) {
	journal.Fault(a.accounts.With(a.owner, func(h *accounts.Held) error {
		if enrolled = h.Record != nil; !enrolled {
			return nil
		}
		if enrolled = h.Record.Wanted(h.Settings()); !enrolled {
			a.caller.LogAction(h.Name, "delete", "no longer in auto_enroll or require")
			return h.Remove()
		}
		seen := h.Record.Account
		if seen.Seen(h.Settings(), h.Now); seen.RequiredSince.Equal(h.Record.RequiredSince) {
			return nil
		}
		return h.Commit(func(record *profile.Record) error {
			record.Account = seen
			return nil
		})
	}))
	return enrolled
}

func countdown(left time.Duration, stage account.Stage) string {
	when := Plural(int(left.Hours()/24+0.5), "day")
	if left < 36*time.Hour {
		when = Plural(int(left.Hours())+1, "hour")
	}
	if stage == account.StageTrial {
		return "Within " + when + ", one login must match the typing that you enrolled."
	}
	return "Within " + when + `, you must enroll your typing. Keep typing your password by hand, or run "keyrhythm enroll".`
}

func (a *attempt) canFinish() bool {
	return a.vouched() && !a.renamed() && a.caller.CanOffer() && (a.caller.Local || a.canTimeTerminal())
}

// observe learns from a login, and reports whether the profile is ready and the login matched it.
func (a *attempt) observe() (matched bool) {
	if len(a.password) == 0 || a.renamed() || a.state.Teaches() != account.TeachEverything {
		return false
	}
	if allowed, _ := a.attempts.take(a.source()); !allowed {
		return false
	}
	a.deriveKey()
	journal.Fault(a.unsealed(func(h *accounts.Held, u *accounts.Unsealed) error {
		if h.State().Teaches() != account.TeachEverything || !u.Opened && !a.vouched() {
			return nil
		}
		a.attempts.refund(a.source())
		samples := a.findTyping(u, a.password, true)
		defer wipeSamples(samples)
		samples = slices.DeleteFunc(slices.Clone(samples), func(s policy.Sample) bool { return s.Text == policy.Phrase })
		return h.Commit(func(record *profile.Record) error {
			if record.LastSeen = h.Now; len(samples) == 0 {
				record.Progress.NotTyped()
				return nil
			}
			verdict := record.Progress.Learn(a.policy(), &u.Profile, samples, h.Now)
			if verdict != nil {
				matched = verdict.Accepted() && record.Progress.Obstacle() == ""
				a.noteObserved(h, record, verdict, samples[len(samples)-1].Keyboard)
			}
			return u.Reseal(record, a.key)
		})
	}))
	return matched
}

func (a *attempt) noteObserved(h *accounts.Held, record *profile.Record, verdict *policy.Verdict, keyboard string) {
	step, outcome := policy.Step{Reason: verdict.Reason, Verdict: verdict}, profile.AskedForMore
	if verdict.Accepted() {
		step.Action, outcome = policy.Accept, profile.PassedAtOnce
	}
	if verdict.Accepted() && a.vouched() {
		record.Seal.Settle(a.key)
	}
	a.lastKeyboard = keyboard
	a.note(record, h.Now, step)
	record.Count(outcome)
}

func (a *attempt) offerToFinish() {
	err := ErrSkipped
	if a.confirms("Your typing has been learned. Setting it up to protect your account takes\ntwo minutes, and pen and paper. Type yes to do that now.", "Set it up (yes, or Enter for later): ") {
		collector := a.NewCollector(a.conn, a.password)
		defer collector.Wipe()
		err = a.finishEnrollment(collector)
	}
	if err != nil && !errors.Is(err, errOutOfTime) {
		_ = a.accounts.With(a.owner, func(h *accounts.Held) error {
			if h.Record != nil {
				h.Record.Progress.PutOff = h.Now
				h.Save()
			}
			return nil
		})
	}
}
