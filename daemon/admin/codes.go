package admin

import (
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/login"
	"keyrhythm/internal/hint"
	"keyrhythm/profile"
)

// issue delivers codes of root's, and has the owner told.
func (r *request) issue(codes *profile.Codes, told string) error {
	err := r.Authorize(account.IssueCodes)
	if err == nil {
		err = r.Issue(codes)
	}
	if err != nil {
		return err
	}
	return r.With(func(h *accounts.LockedAccount) error {
		h.Grant() // which starts its day
		h.Update(func(record *profile.Record) bool {
			record.Tell(told, h.Now)
			return true
		})
		return nil
	})
}

func (r *request) escrow() error {
	return r.issue(r.Accounts.Escrow, "Codes were issued to the helpdesk")
}

// grant issues two codes. An account that is required to enroll also gets more time, even on a full disk.
func (r *request) grant() error {
	extended := false
	err := r.With(func(h *accounts.LockedAccount) (err error) {
		r.Logins.Forgive(h.Name)
		h.Update(func(record *profile.Record) bool {
			if _, extended = record.Deadline(h.Settings()); extended {
				record.ExtendGrace(h.Settings(), h.Now)
			} else if record.Stage != account.StageConfirmed && !record.Learned() {
				err = hint.New(h.Name+" has not finished enrolling, so the password alone logs in", "there is nothing to grant")
			}
			record.VoidedGrant = time.Time{}
			return true
		})
		if extended {
			r.Log(h.Name, "grace extended")
			r.Say(h.Name + ": " + r.describe(h))
		}
		return err
	})
	if err == nil {
		err = r.issue(r.Accounts.Grants, "Root issued two codes")
	}
	if err != nil && extended {
		r.Say("no codes were issued, but none is needed to log in until then: " + err.Error())
		return nil
	}
	return err
}

// revoke ends a grant, and any setup that one of its codes was the proof for.
func (r *request) revoke() error {
	return r.With(func(h *accounts.LockedAccount) error {
		left, _ := h.Grant()
		if err := r.Accounts.Grants.Delete(h.Name); err != nil {
			return err
		}
		h.Update(func(record *profile.Record) bool {
			record.Revision, record.VoidedGrant = record.Revision+1, time.Time{}
			return true
		})
		r.Log(h.Name, "")
		r.Say(h.Name + ": " + login.Plural(left, "code") + " revoked")
		return nil
	})
}
