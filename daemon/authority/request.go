// Package authority says whether a command may change an account, and holds it to the
// enrollment that its proof was given against. account.Permit says what each action takes.
package authority

import (
	"fmt"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/conversation"
	"keyrhythm/daemon/login"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

// Request is one command, about the account in its Conn's Target.
type Request struct {
	wire.Command
	*conversation.Conn
	Accounts *accounts.Accounts
	Logins   *login.Service

	Proof  login.Proof // empty if the action took none
	action account.Action
	proven account.Permission
	basis  basis
}

// basis is what a proof was given against. A change in any of it ends the proof.
type basis struct {
	enrollment profile.EnrollmentID
	revision   int
	codes      int64
}

func (r *Request) basisOf(h *accounts.LockedAccount) basis {
	b := basis{enrollment: h.Record.Enrollment(), codes: r.Accounts.Codes.Get(h.Name).Issued}
	if h.Record != nil {
		b.revision = h.Record.Revision
	}
	return b
}

// With runs use on the enrollment that has the target's name.
func (r *Request) With(use func(*accounts.LockedAccount) error) error {
	name, found := caller.Printable(r.Target.Name), r.Accounts.Find(r.Target)
	switch {
	case len(found) == 0:
		return accounts.NotEnrolled(name)
	case found[0].Name != r.Target.Name:
		return r.Accounts.CheckUnclaimed(r.Target, r.Target)
	}
	return r.Accounts.With(found[0], func(h *accounts.LockedAccount) error {
		if !h.Enrolled {
			return accounts.NotEnrolled(name)
		}
		return use(h)
	})
}

// RefreshGroups follows a change of the target's groups, which may have made it required.
func (r *Request) RefreshGroups() {
	if record, err := r.Accounts.Store.Get(r.Target.Name); err == nil {
		r.Accounts.RefreshGroups(record.Identity, record.Groups)
	}
}

// Permission is what the caller must show to take an action.
func (r *Request) Permission(h *accounts.LockedAccount, action account.Action) (account.Permission, error) {
	if r.Caller.Root || !h.Enrolled && action == account.Replace {
		return account.NeedsNothing, nil
	}
	if err := h.Readable(); err != nil {
		return account.RootOnly, err
	}
	permission := h.Record.Permit(action, h.Settings(), h.Now)
	switch {
	case permission == account.RootOnly:
		return permission, hint.New(fmt.Sprintf("on this machine only root can %s a profile", action), "ask an administrator")
	case permission == account.IsRequired:
		return permission, hint.New(fmt.Sprintf("your account must stay enrolled, so only root can %s its profile", action), "ask an administrator")
	case permission == account.IsOverdue:
		return permission, hint.New("the time to enroll your typing has run out", `ask root to run "keyrhythm grant"`)
	case permission == account.NotConfirmed:
		return permission, hint.New(fmt.Sprintf("you cannot %s a profile until its enrollment is complete", action), `run "keyrhythm setup"`)
	case h.Identity != r.Target && r.Target.UID != account.NoUID:
		return account.NeedsLogin, nil // it may be someone else's
	}
	return permission, nil
}

// with is With, except that an account that is about to be enrolled need not be yet.
func (r *Request) with(use func(*accounts.LockedAccount) error) error {
	if r.action == account.Replace {
		return r.Accounts.With(r.Target, use)
	}
	return r.With(use)
}

// Authorize has the caller show what an action takes.
func (r *Request) Authorize(action account.Action) (err error) {
	r.action = action
	r.RefreshGroups()
	err = r.with(func(h *accounts.LockedAccount) (err error) {
		r.basis = r.basisOf(h)
		r.proven, err = r.Permission(h, action)
		return err
	})
	if err == nil && r.proven == account.NeedsLogin {
		r.Proof, err = r.Logins.Prove(r.Conn, action)
	} else if err == nil {
		err = r.Logins.Limit(r.Conn)
	}
	return err
}

// WithProof is With for a caller who has been authorized. The account was not locked while they typed, so it checks again.
func (r *Request) WithProof(use func(*accounts.LockedAccount) error) error {
	return r.with(func(h *accounts.LockedAccount) error {
		needed, err := r.Permission(h, r.action)
		firstSeen := r.basis.enrollment == "" && h.Record != nil && h.Record.Stage == account.StageLearning
		if needed < r.proven && err == nil || r.basisOf(h) != r.basis && !firstSeen {
			return hint.New("the profile, its password or its codes changed while you typed, so nothing was stored", "run the command again")
		}
		if err != nil {
			return err
		}
		return use(h)
	})
}

// Deliver makes new codes and waits until the CLI has written them out. The old ones still work when it returns.
func (r *Request) Deliver(codes *profile.Codes) (issued int64, err error) {
	fresh := wire.Codes{User: r.Target.Name}
	err = r.WithProof(func(h *accounts.LockedAccount) (err error) {
		if fresh.Codes, issued, err = codes.Prepare(h.Name, h.Now); err != nil {
			return fmt.Errorf("%w; nothing was stored, and any old profile and codes still work", err)
		}
		return nil
	})
	if err == nil {
		err = wire.WriteData(r.Conn, fresh)
	}
	if err == nil {
		err = r.AwaitReceipt()
	}
	return issued, err
}

// Issue delivers codes, and then puts them in place of the old.
func (r *Request) Issue(codes *profile.Codes) error {
	issued, err := r.Deliver(codes)
	if err != nil {
		return err
	}
	return NotInForce(r.WithProof(func(h *accounts.LockedAccount) error {
		err := codes.Activate(h.Name, issued)
		if err == nil {
			r.Log(h.Name, "")
		}
		return err
	}))
}

// NotInForce adds to an error that the codes which were just shown do not work.
func NotInForce(err error) error {
	if err == nil {
		return nil
	}
	return hint.New(fmt.Sprintf("%v; the codes above do not work, and any old ones still do", err), hint.Of(err, "mend that, and run the command again"))
}

// Log writes to the journal that the command changed an account.
func (r *Request) Log(name, detail string) { r.Caller.LogAction(name, string(r.Action), detail) }
