package admin

import (
	"bufio"
	"strings"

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
		return accounts.NotEnrolled(caller.Printable(r.target.Name))
	}
	out := bufio.NewWriterSize(r.conn, 1<<16)
	var unreadable []string
	for _, l := range all {
		var backup wire.Backup
		err := r.accounts.With(l.Identity, func(h *accounts.Held) error {
			err := h.Readable()
			if err == nil {
				encoded := profile.Backup{Record: h.Record, Codes: r.accounts.Codes.Get(h.Name), Escrow: r.accounts.Escrow.Get(h.Name)}.Encode()
				backup = wire.Backup{User: h.Name, UID: h.UID, Profile: encoded}
			}
			return err
		})
		if err != nil { // one damaged record must not cost everyone else their backup
			unreadable = append(unreadable, l.Name)
		} else if err := wire.WriteBackup(out, backup); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if r.Everyone {
		r.target.Name = ""
	}
	r.logAction(r.target.Name, login.Plural(len(all)-len(unreadable), "account"))
	if len(unreadable) > 0 {
		r.conn.Say("these profiles are damaged and were left out: " + strings.Join(unreadable, ", "))
	}
	return nil
}
