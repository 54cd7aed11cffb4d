package admin

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/journal"
	"keyrhythm/daemon/login"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// enroll makes a new profile. Nothing is stored until the last entry is in, and the codes are delivered.
func (r *request) enroll() error {
	password := r.conn.Hello.Password
	if err := r.checkEnrollable(password); err != nil {
		return err
	}
	var right *authority
	err := r.logins.Limit(r.conn)
	if len(r.accounts.Find(r.target)) > 0 && err == nil {
		right = new(authority)
		*right, err = r.authorize(account.Replace, false)
	}
	if err != nil {
		return err
	}

	collector := r.logins.NewCollector(r.conn, password)
	defer collector.Wipe()
	collector.AnyTerminal = true
	var entries, phrases []policy.Sample
	err = r.accounts.Listening(func() (err error) {
		if entries, err = collector.All(policy.Password); err != nil || r.NoPhrase {
			return err
		}
		r.conn.Say("Now a phrase. It lets you in when your password's typing does not.")
		if phrases, err = collector.All(policy.Phrase); errors.Is(err, login.ErrSkipped) {
			return nil // if the CLI has gone, delivering the codes fails
		}
		return err
	})
	if err != nil {
		return err
	}

	record := &profile.Record{Seal: profile.NewSeal()}
	key := r.logins.Derive(r.conn, &record.Seal, password)
	secret := &profile.Secret{}
	defer secret.Wipe()
	rules := r.accounts.Settings().Policy()
	rules.Enroll(&secret.Profile, entries...)
	if rules.Enroll(&secret.Profile, phrases...); len(phrases) > 0 {
		secret.Phrase = collector.Phrase
		err = record.SealPhrase(secret)
	}
	if err = errors.Join(err, record.SealPassword(key, secret)); err != nil {
		return err
	}
	if record.CodesIssued, err = r.deliver(r.accounts.Codes, r.target); err != nil {
		return err
	}
	record.Groups, _ = r.accounts.GroupsOf(r.target.Name, nil) // if the directory is down, the next login looks again
	return r.accounts.With(r.target, func(h *accounts.Held) error { return r.install(h, right, record, secret, entries[0].Path) })
}

func (r *request) checkEnrollable(password []byte) error {
	switch {
	case !r.target.Valid():
		return hint.New(fmt.Sprintf("%q cannot be enrolled", r.target.Name), "name an existing account, of at most 200 bytes")
	case !login.Checkable(password):
		return hint.New(login.UncheckableRule, `choose another with "passwd"; 10 characters or more work best`)
	}
	return cmp.Or(r.accounts.Store.OpenErr(), r.accounts.CheckUnclaimed(r.target, r.target))
}

// install stores a new record in place of any old one. Its codes come into force with it.
func (r *request) install(h *accounts.Held, right *authority, record *profile.Record, secret *profile.Secret, path policy.Path) error {
	err := r.accounts.CheckUnclaimed(r.target, r.target)
	switch {
	case err != nil, !h.Enrolled:
	case right != nil:
		err = r.stillHolds(*right, h)
	default: // a login may have started to learn the account meanwhile
		err = r.stillHolds(authority{action: account.Replace, proven: account.NeedsNothing, enrolled: enrolledAt(h)}, h)
	}
	if err != nil {
		return notInForce(err)
	}
	replaces := h.Record != nil
	if replaces {
		record.Account, record.Recent, record.LastSeen = h.Record.Account, h.Record.Recent, h.Record.LastSeen
	}
	record.Identity, record.Enrolled, record.Changed, record.PhraseSuggested = r.target, h.Now, h.Now, !r.NoPhrase
	if replaces && !h.Now.After(h.Record.Enrolled) { // the clock was set back
		record.Enrolled = h.Record.Enrolled.Add(1)
	}
	if r.EnforceRoot && r.caller.Root && record.UID == 0 {
		record.Mode = account.ModeEnforce
	}
	record.Enroll(r.caller.Root, path)
	if err := h.Install(record); err != nil && !enrolledAt(h).Equal(record.Enrolled) {
		return notInForce(err)
	} else if err != nil {
		return hint.New(fmt.Sprintf("%s is enrolled, but: %v", h.Name, err), `keep the codes above, and run "sudo keyrhythm doctor"`)
	}

	journal.Fault(r.accounts.Grants.Delete(h.Name))
	if secret.PhraseKey != nil {
		journal.Fault(r.accounts.PhraseKeys.Put(h.Name, secret.PhraseKey))
	} else {
		journal.Fault(r.accounts.PhraseKeys.Delete(h.Name))
	}
	if replaces {
		journal.Fault(r.accounts.Store.Scrub())
	}
	r.logAction(h.Name, string(h.State()))
	if path == policy.Terminal {
		r.conn.Say("no local keyboard typed these entries, so the profile holds key presses only, which is less accurate")
	}
	r.conn.Say(fmt.Sprintf("%s is enrolled: %s", h.Name, r.describe(h)))
	if r.accounts.Codes.Get(h.Name).Issued != record.CodesIssued {
		return hint.New("the new recovery codes could not be put in force yet, so the old ones still work", "keep both sets, and free some disk space")
	}
	return nil
}

func enrolledAt(h *accounts.Held) time.Time {
	if h.Record == nil {
		return time.Time{}
	}
	return h.Record.Enrolled
}

// addVariant adds a layout, a keyboard or another way of typing at a terminal.
func (r *request) addVariant() error {
	return r.extend(account.AddVariant, policy.Password, "Now switch to the layout or keyboard that you are adding.",
		func(u *accounts.Unsealed, _ *login.Collector, path policy.Path) {
			if u.Full(policy.Password, path) {
				r.conn.Say(fmt.Sprintf("a profile holds %d ways of typing, so this replaces the one that was used longest ago", policy.MaxVariants))
			}
		})
}

func (r *request) setPhrase() error {
	return r.extend(account.SetPhrase, policy.Phrase, "A phrase lets you in when your password's typing does not.",
		func(u *accounts.Unsealed, collector *login.Collector, _ policy.Path) {
			u.Phrase, u.Profile[policy.Phrase] = collector.Phrase, nil
		})
}

// extend collects a whole enrollment of one text, and adds it to the profile once prepare has made room.
func (r *request) extend(action account.Action, text policy.Text, introduction string, prepare func(*accounts.Unsealed, *login.Collector, policy.Path)) error {
	if !r.caller.Local && !r.caller.PeerIsRoot { // no trial follows, so false timings could lock the owner out
		return hint.New("only root's timings are believed away from this machine's keyboard", useSudo)
	}
	right, err := r.authorize(action, true)
	if err != nil {
		return err
	}
	if text == policy.Password && !login.Checkable(right.Password) {
		return hint.New(login.UncheckableRule, `choose another with "passwd"`)
	}
	r.conn.Say(introduction)
	collector := r.logins.NewCollector(r.conn, right.Password)
	defer collector.Wipe()
	samples, err := collector.All(text)
	if err != nil {
		return err
	}
	return r.withRight(right, func(h *accounts.Held) error {
		return h.Unseal(right.Key, false, func(u *accounts.Unsealed) error {
			if !u.Opened {
				return login.Refusal(policy.WrongPassword)
			}
			prepare(u, collector, samples[0].Path)
			r.accounts.Settings().Policy().Enroll(&u.Profile, samples...)
			err := h.Commit(func(record *profile.Record) error { return u.Reseal(record, right.Key) })
			if err == nil {
				r.logAction(h.Name, samples[0].Keyboard)
			}
			return err
		})
	})
}

func (r *request) test() error {
	var needed account.Permission
	err := r.with(func(h *accounts.Held) (err error) {
		needed, err = r.permission(h, account.Test)
		return err
	})
	if err != nil {
		return err
	}
	verdict, err := r.logins.Test(r.conn, needed == account.NeedsLogin)
	if err != nil {
		return err
	}
	return wire.WriteData(r.conn, verdict)
}
