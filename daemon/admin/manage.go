package admin

import (
	"cmp"
	"fmt"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// edit changes a record, and says how the account then stands.
func (r *request) edit(h *accounts.Held, detail string, change func(*profile.Record)) error {
	err := h.Commit(func(record *profile.Record) error {
		record.Changed = h.Now
		change(record)
		return nil
	})
	if err == nil {
		r.logAction(h.Name, detail)
		r.conn.Say(h.Name + ": " + r.describe(h))
	}
	return err
}

func (r *request) editAs(action account.Action, detail string, change func(*profile.Record, time.Time)) error {
	right, err := r.authorize(action, false)
	if err != nil {
		return err
	}
	return r.withRight(right, func(h *accounts.Held) error {
		return r.edit(h, detail, func(record *profile.Record) { change(record, h.Now) })
	})
}

func (r *request) pause() error {
	if r.Duration < time.Second || r.Duration > account.LongestPause {
		return hint.New("a pause lasts from 1s to 90d", `for longer, run "sudo keyrhythm set USER --mode observe"`)
	}
	return r.editAs(account.PauseCheck, r.Duration.String(), func(record *profile.Record, now time.Time) { record.Pause(now.Add(r.Duration)) })
}

func (r *request) resume() error {
	return r.editAs(account.Resume, "", func(record *profile.Record, _ time.Time) { record.Resume() })
}

func (r *request) delete() error {
	right, err := r.authorize(account.Delete, false)
	if err != nil {
		return err
	}
	return r.withRight(right, func(h *accounts.Held) error {
		switch err := h.Remove(); {
		case err != nil && r.accounts.Store.OpenErr() != nil && !h.Enrolled:
			r.conn.Say("the account is no longer checked, but its record stays in the damaged store")
		case err != nil:
			return err
		default:
			r.conn.Say(h.Name + " is no longer enrolled")
		}
		r.logAction(h.Name, "")
		return nil
	})
}

// unlock also ties a profile to its account's present name and uid.
func (r *request) unlock() error {
	if found := r.accounts.Find(r.target); len(found) > 0 && found[0] != r.target && r.target.UID != account.NoUID {
		if err := r.accounts.Rename(found[0], r.target); err != nil {
			return err
		}
	}
	return r.with(func(h *accounts.Held) error {
		r.logins.Forgive(h.Name)
		return r.edit(h, "", (*profile.Record).Unlock)
	})
}

// grant admits one login or, for an account that has yet to finish enrolling, gives it more time.
func (r *request) grant() error {
	return r.with(func(h *accounts.Held) error {
		r.logins.Forgive(h.Name)
		if h.Record != nil && h.Record.Stage != account.StageConfirmed {
			if _, required := h.Record.Deadline(h.Settings()); !required {
				return hint.New(h.Name+" has not finished enrolling, so the password alone logs in", "there is nothing to grant")
			}
			return r.edit(h, "grace extended", func(record *profile.Record) { record.ExtendGrace(h.Settings(), h.Now) })
		}
		if err := r.accounts.Grants.Issue(h.Name, h.Now.Add(profile.GrantPeriod)); err != nil {
			return err
		}
		r.logAction(h.Name, "")
		r.conn.Say(h.Name + ": " + r.describe(h))
		return nil
	})
}

func (r *request) set() error {
	return r.with(func(h *accounts.Held) error {
		if err := h.Readable(); err != nil {
			return err
		}
		wanted, err := override(h.Record.Overrides, r.Mode, r.Strictness, r.Phrase)
		if err != nil {
			return err
		}
		if h.UID == 0 && wanted.Mode == account.ModeEnforce && r.Mode != "" && !r.EnforceRoot {
			return hint.New("enforcing root can leave nobody able to repair the machine", "keep root's recovery codes at hand, and add --enforce-root")
		}
		changed := wanted != h.Record.Overrides
		if changed {
			detail := fmt.Sprintf("mode=%s strictness=%s phrase=%s", r.Mode, r.Strictness, r.Phrase)
			err = r.edit(h, detail, func(record *profile.Record) { record.Overrides = wanted })
		} else {
			r.conn.Say(h.Name + ": " + r.describe(h))
		}
		if err != nil {
			return err
		}
		return wire.WriteData(r.conn, wire.Changed{Changed: changed})
	})
}

// override applies the settings that are given.
func override(o account.Overrides, mode, strictness, phrase string) (account.Overrides, error) {
	err := cmp.Or(
		choose(&o.Mode, "mode", mode, account.Modes),
		choose(&o.Strictness, "strictness", strictness, policy.Strictnesses),
		choose(&o.Phrase, "phrase", phrase, account.PhraseUses))
	return o, err
}

func choose[T ~string](setting *T, name, given string, choices []T) (err error) {
	if given != "" {
		*setting, err = config.OneOf(name, given, append([]T{wire.Default}, choices...))
	}
	if *setting == wire.Default {
		*setting = ""
	}
	return err
}
