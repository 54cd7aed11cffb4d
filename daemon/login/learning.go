package login

import (
	"slices"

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
	journal.Fault(s.accounts.With(id, func(h *accounts.LockedAccount) error {
		if h.Enrolled {
			return nil
		}
		conn.Caller.LogAction(id.Name, "first-seen", "")
		return h.Install(&profile.Record{Account: first, Enrolled: now, Changed: now, Seal: profile.NewSeal()})
	}))
}

// serveUnfinished starts a login of an account whose enrollment is not complete, and reports whether it is to be judged.
func (a *attempt) serveUnfinished() (judged bool) {
	journal.Fault(a.accounts.With(a.owner, func(h *accounts.LockedAccount) error {
		if judged = h.Record.Enrollment() != a.enrollment || h.Record.Stage == account.StageConfirmed; judged {
			return nil // it has changed under this login
		}
		if !h.Record.Wanted(h.Settings()) {
			a.caller.LogAction(h.Name, "delete", "no longer in auto_enroll or require")
			a.state = account.Unenrolled
			return h.Remove()
		}
		h.Update(func(record *profile.Record) bool { return record.Seen(h.Settings(), h.Now) })
		a.state = h.State()
		if a.enforced = a.enforced && a.state == account.Overdue; !a.enforced {
			a.remind(h)
		}
		judged = a.enforced || h.Record.Stage == account.StageTrial
		return nil
	}))
	if !judged && (a.state == account.Learning || a.state == account.Ready) && len(a.password) > 0 && a.owner.Name == a.conn.Target.Name {
		a.conn.Finish(wire.Ignore)
		a.observe()
	}
	return judged
}

// observe learns from a login that nothing refuses.
func (a *attempt) observe() {
	if a.attempts.take(a.source()) != allowed {
		return
	}
	a.login = a.withSettings(policy.Login{Observed: true})
	a.deriveKey()
	_ = a.unsealed(func(h *accounts.LockedAccount, u *accounts.Unsealed) error { // another enrollment is not this login's to teach
		if state := h.State(); state != account.Learning && state != account.Ready || !u.Opened && !a.passwordConfirmed() {
			return nil
		}
		a.attempts.refund(a.source())
		samples := a.findTyping(u, a.password, true).Samples
		journal.Fault(h.Commit(func(record *profile.Record) error {
			if record.LastSeen = h.Now; len(samples) == 0 {
				record.Progress.NotTyped()
				return nil
			}
			if verdict := record.Progress.Learn(a.login.Policy, &u.Profile, samples, h.Now); verdict != nil {
				d := policy.Decision{Reason: verdict.Reason, Verdict: verdict, Outcome: policy.AskedForMore}
				if verdict.Accepted() {
					d.Action, d.Outcome = policy.Accept, policy.PassedAtOnce
				}
				if verdict.Accepted() && a.passwordConfirmed() {
					record.Seal.Settle(a.key)
				}
				a.log(record, h.Now, d)
				record.Count(d.Outcome)
			}
			return u.Reseal(record, a.key)
		}))
		return nil
	})
}
