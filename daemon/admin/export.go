package admin

import (
	"bufio"

	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/login"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

func (r *request) export() error {
	all, err := r.selected()
	if err != nil {
		return err
	}
	if len(all) == 0 && !r.Everyone {
		return accounts.NotEnrolled(caller.Printable(r.Target.Name))
	}
	out := bufio.NewWriterSize(r.Conn, 1<<16)
	for _, l := range all {
		backup := wire.Backup{User: l.Name, UID: l.UID} // with no profile if it is damaged
		_ = r.Accounts.With(l.Identity, func(h *accounts.LockedAccount) error {
			if h.Record != nil {
				backup.Profile = profile.Backup{Record: h.Record, Codes: r.Accounts.Codes.Get(h.Name), Escrow: r.Accounts.Escrow.Get(h.Name)}.Encode()
			}
			return nil
		})
		if err := wire.WriteBackup(out, backup); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if r.Everyone {
		r.Target.Name = ""
	}
	r.Log(r.Target.Name, login.Plural(len(all), "account"))
	return nil
}
