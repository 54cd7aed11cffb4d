// Package admin serves the CLI's commands. account.Permit says what each takes.
package admin

import (
	"encoding/json"
	"fmt"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/conversation"
	"keyrhythm/daemon/login"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
)

// Service runs commands.
type Service struct {
	accounts *accounts.Accounts
	logins   *login.Service
	version  string
}

// New returns a service for the accounts.
func New(all *accounts.Accounts, logins *login.Service, version string) *Service {
	return &Service{all, logins, version}
}

// request is one command.
type request struct {
	*Service
	wire.Command
	conn   *conversation.Conn
	caller *caller.Caller
	target account.Identity
}

// access says who may ask for a command.
type access uint8

const (
	anyone access = iota
	self          // on one's own account, or root
	rootOnly
)

var handlers = map[wire.Action]struct {
	access access
	run    func(*request) error
}{
	wire.ActionHealth:   {anyone, (*request).health},
	wire.ActionList:     {self, (*request).list},
	wire.ActionStatus:   {self, (*request).status},
	wire.ActionLog:      {self, (*request).log},
	wire.ActionEnroll:   {self, (*request).enroll},
	wire.ActionAdd:      {self, (*request).addVariant},
	wire.ActionPhrase:   {self, (*request).setPhrase},
	wire.ActionTest:     {self, (*request).test},
	wire.ActionRecovery: {self, (*request).recovery},
	wire.ActionResume:   {self, (*request).resume},
	wire.ActionPause:    {self, (*request).pause},
	wire.ActionDelete:   {self, (*request).delete},
	wire.ActionEscrow:   {rootOnly, (*request).escrow},
	wire.ActionReport:   {rootOnly, (*request).report},
	wire.ActionUnlock:   {rootOnly, (*request).unlock},
	wire.ActionGrant:    {rootOnly, (*request).grant},
	wire.ActionSet:      {rootOnly, (*request).set},
	wire.ActionExport:   {rootOnly, (*request).export},
	wire.ActionImport:   {rootOnly, (*request).importBackups},
}

// Serve answers the CLI.
func (s *Service) Serve(conn *conversation.Conn) {
	err := (&request{Service: s, conn: conn, caller: &conn.Caller, target: conn.Target}).run()
	if err == nil {
		conn.Finish(wire.Pass)
		return
	}
	failure, _ := json.Marshal(hint.Error{Message: err.Error(), Hint: hint.Of(err, `run "sudo keyrhythm doctor"`)})
	_ = wire.Write(conn, wire.KindFail, failure) // the CLI may have gone
}

const useSudo = "run it with sudo"

func (r *request) run() error {
	frame, err := r.conn.ReceiveRequest()
	if err != nil {
		return err
	}
	r.Command, err = wire.ParseData[wire.Command](frame)
	handler, known := handlers[r.Action]
	switch {
	case err != nil || !known:
		return hint.New("keyrhythmd does not know this command", `run "sudo systemctl restart keyrhythmd" after an upgrade`)
	case r.caller.Root, handler.access == anyone:
	case handler.access == rootOnly:
		return hint.New(fmt.Sprintf("only root can %s", r.Action), useSudo)
	case !r.logins.OwnsTarget(r.conn):
		return hint.New("only root can ask about another account", useSudo)
	}
	r.Everyone = r.Everyone && r.caller.Root
	return handler.run(r)
}

// with runs use on the target's enrollment, found by name before uid.
func (r *request) with(use func(*accounts.Held) error) error {
	found := r.accounts.Find(r.target)
	if len(found) == 0 {
		return accounts.NotEnrolled(caller.Printable(r.target.Name))
	}
	return r.accounts.With(found[0], func(h *accounts.Held) error {
		if !h.Enrolled {
			return accounts.NotEnrolled(h.Name)
		}
		return use(h)
	})
}

// authority is a caller's proven right to take an action on one enrollment.
type authority struct {
	login.Proof
	action   account.Action
	proven   account.Permission
	enrolled time.Time
}

func (r *request) permission(h *accounts.Held, action account.Action) (account.Permission, error) {
	if r.caller.Root {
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
	case permission == account.NotConfirmed:
		return permission, hint.New(fmt.Sprintf("you cannot %s a profile until its enrollment is complete", action), `"keyrhythm status" says what is left to do`)
	case h.Identity != r.target && r.target.UID != account.NoUID:
		return account.NeedsLogin, nil // it may be someone else's
	}
	return permission, nil
}

// authorize has the caller show what an action takes, and at least the password if the seal is to be opened.
func (r *request) authorize(action account.Action, opensSeal bool) (right authority, err error) {
	err = r.with(func(h *accounts.Held) (err error) {
		right = authority{action: action}
		if h.Record != nil {
			right.enrolled = h.Record.Enrolled
		}
		right.proven, err = r.permission(h, action)
		return err
	})
	if err != nil {
		return right, err
	}
	if opensSeal {
		right.proven = min(right.proven, account.NeedsPassword)
	}
	right.Proof, err = r.logins.Prove(r.conn, right.proven)
	return right, err
}

// stillHolds checks the right again, since the account was not held while the person typed.
func (r *request) stillHolds(right authority, h *accounts.Held) error {
	needed, err := r.permission(h, right.action)
	if err == nil && !r.caller.Root && (needed < right.proven || !h.Record.Enrolled.Equal(right.enrolled)) {
		return hint.New("the profile changed while you typed", "run the command again")
	}
	return err
}

// withRight is with, for a caller who has been authorized.
func (r *request) withRight(right authority, use func(*accounts.Held) error) error {
	return r.with(func(h *accounts.Held) error {
		if err := r.stillHolds(right, h); err != nil {
			return err
		}
		return use(h)
	})
}

func (r *request) logAction(name, detail string) { r.caller.LogAction(name, string(r.Action), detail) }
