// Package admin serves the CLI's commands.
package admin

import (
	"encoding/json"
	"fmt"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/authority"
	"keyrhythm/daemon/conversation"
	"keyrhythm/daemon/login"
	"keyrhythm/daemon/setup"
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
	*authority.Request
	version string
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
	wire.ActionSetup:    {self, (*request).setUp},
	wire.ActionEnroll:   {self, (*request).setUp},
	wire.ActionAdd:      {self, (*request).setUp},
	wire.ActionPhrase:   {self, (*request).setUp},
	wire.ActionRecovery: {self, (*request).setUp},
	wire.ActionTest:     {self, (*request).test},
	wire.ActionResume:   {self, (*request).resume},
	wire.ActionPause:    {self, (*request).pause},
	wire.ActionDelete:   {self, (*request).delete},
	wire.ActionEscrow:   {rootOnly, (*request).escrow},
	wire.ActionReport:   {rootOnly, (*request).report},
	wire.ActionUnlock:   {rootOnly, (*request).unlock},
	wire.ActionGrant:    {rootOnly, (*request).grant},
	wire.ActionRevoke:   {rootOnly, (*request).revoke},
	wire.ActionSet:      {rootOnly, (*request).set},
	wire.ActionExport:   {rootOnly, (*request).export},
	wire.ActionImport:   {rootOnly, (*request).importBackups},
}

// Serve answers the CLI.
func (s *Service) Serve(conn *conversation.Conn) {
	err := (&request{&authority.Request{Conn: conn, Accounts: s.accounts, Logins: s.logins}, s.version}).run()
	if err == nil {
		conn.Finish(wire.Pass)
		return
	}
	failure, _ := json.Marshal(hint.Error{Message: err.Error(), Hint: hint.Of(err, `run "sudo keyrhythm doctor"`)})
	_ = wire.Write(conn, wire.KindFail, failure) // the CLI may have gone
}

const useSudo = "run it with sudo"

func (r *request) run() error {
	frame, err := r.ReceiveRequest()
	if err != nil {
		return err
	}
	r.Command, err = wire.ParseData[wire.Command](frame)
	handler, known := handlers[r.Action]
	switch {
	case err != nil || !known:
		return hint.New("keyrhythmd does not know this command", `run "sudo systemctl restart keyrhythmd" after an upgrade`)
	case r.Caller.Root, handler.access == anyone:
	case handler.access == rootOnly:
		return hint.New(fmt.Sprintf("only root can %s", r.Action), useSudo)
	case !r.Logins.OwnsTarget(r.Conn):
		return hint.New("only root can ask about another account", useSudo)
	}
	r.Everyone = r.Everyone && r.Caller.Root
	return handler.run(r)
}

func (r *request) setUp() error {
	if err := setup.Run(r.Request); err != nil || r.Action != wire.ActionSetup && r.Action != wire.ActionEnroll {
		return err
	}
	return r.With(func(h *accounts.LockedAccount) error {
		r.Say(h.Name + " is enrolled: " + r.describe(h))
		return nil
	})
}

func (r *request) test() error {
	var needed account.Permission
	err := r.With(func(h *accounts.LockedAccount) (err error) {
		needed, err = r.Permission(h, account.Test)
		return err
	})
	if err != nil {
		return err
	}
	verdict, err := r.Logins.Test(r.Conn, needed == account.NeedsLogin)
	if err != nil {
		return err
	}
	return wire.WriteData(r.Conn, verdict)
}
