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
func (r *request) edit(h *accounts.LockedAccount, detail string, change func(*profile.Record)) error {
	err := h.Commit(func(record *profile.Record) error {
		record.Changed = h.Now
		change(record)
		return nil
	})
	if err == nil {
		r.Log(h.Name, detail)
		r.Say(h.Name + ": " + r.describe(h))
	}
	return err
}

func (r *request) editAs(action account.Action, detail string, change func(*profile.Record, time.Time)) error {
	if err := r.Authorize(action); err != nil {
		return err
	}
	return r.WithProof(func(h *accounts.LockedAccount) error {
		return r.edit(h, detail, func(record *profile.Record) { change(record, h.Now) })
	})
}

func (r *request) pause() error {
	if r.Duration < time.Second || r.Duration > account.LongestPause {
		return hint.New("a pause lasts from 1s to 90d", `for longer, run "sudo keyrhythm set USER --mode observe"`)
	}
	return r.editAs(account.PauseCheck, r.Duration.String(), func(record *profile.Record, now time.Time) {
		record.Pause(now.Add(r.Duration))
		record.Tell("The check of your typing was paused", now)
	})
}

func (r *request) resume() error {
	return r.editAs(account.Resume, "", func(record *profile.Record, _ time.Time) { record.Resume() })
}

func (r *request) delete() error {
	if err := r.Authorize(account.Delete); err != nil {
		return err
	}
	return r.WithProof(func(h *accounts.LockedAccount) error {
		switch err := h.Remove(); {
		case err != nil && r.Accounts.Store.OpenErr() != nil && !h.Enrolled:
			r.Say("the account is no longer checked, but its record stays in the damaged store")
		case err != nil:
			return err
		default:
			r.Say(h.Name + " is no longer enrolled")
		}
		r.Log(h.Name, "")
		return nil
	})
}

// unlock also ties a profile to its account's present uid.
func (r *request) unlock() error {
	if found := r.Accounts.Find(r.Target); len(found) > 0 && found[0].Name == r.Target.Name && found[0] != r.Target && r.Target.Valid() {
		if err := r.Accounts.Rename(found[0], r.Target); err != nil {
			return err
		}
	}
	return r.With(func(h *accounts.LockedAccount) error {
		r.Logins.Forgive(h.Name)
		return r.edit(h, "", (*profile.Record).Unlock)
	})
}

func (r *request) set() error {
	return r.With(func(h *accounts.LockedAccount) error {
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
			r.Say(h.Name + ": " + r.describe(h))
		}
		if err != nil {
			return err
		}
		return wire.WriteData(r.Conn, wire.Changed{Changed: changed})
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
