package admin

import (
	"fmt"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

// deliver makes new codes and waits until the CLI has written them out. The old ones still work when it returns.
func (r *request) deliver(codes *profile.Codes, id account.Identity) (issued int64, err error) {
	var fresh []string
	err = r.accounts.With(id, func(h *accounts.Held) (err error) {
		fresh, issued, err = codes.Prepare(id.Name, h.Now)
		return err
	})
	if err == nil {
		err = wire.WriteData(r.conn, wire.Codes{User: id.Name, Codes: fresh})
	}
	if err == nil {
		err = r.conn.AwaitReceipt()
	}
	return issued, err
}

func notInForce(err error) error {
	if err == nil {
		return nil
	}
	return hint.New(fmt.Sprintf("%v; the codes above do not work, and any old ones still do", err), hint.Of(err, "mend that, and run the command again"))
}

func (r *request) recovery() error { return r.issue(r.accounts.Codes) }

func (r *request) escrow() error { return r.issue(r.accounts.Escrow) }

func (r *request) issue(codes *profile.Codes) error {
	right, err := r.authorize(account.IssueCodes, false)
	var id account.Identity
	if err == nil {
		err = r.withRight(right, func(h *accounts.Held) error {
			id = h.Identity
			return nil
		})
	}
	if err != nil {
		return err
	}
	issued, err := r.deliver(codes, id)
	if err != nil {
		return err
	}
	return notInForce(r.withRight(right, func(h *accounts.Held) error {
		err := codes.Activate(h.Name, issued)
		if err == nil {
			r.logAction(h.Name, "")
		}
		return err
	}))
}
