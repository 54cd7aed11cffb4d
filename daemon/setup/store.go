package setup

import (
	"errors"
	"fmt"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/authority"
	"keyrhythm/daemon/journal"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// store delivers any new codes, and then commits them with all that was collected.
func (s *session) store() (err error) {
	entries := len(s.samples[policy.Password]) + len(s.samples[policy.Phrase])
	switch {
	case entries == 0 && s.Action == wire.ActionPhrase:
		return hint.New("no phrase was typed, and nothing was stored", "run the command again")
	case !s.codes && entries == 0:
		s.Say("Nothing was changed.")
		return nil
	case len(s.seal.Salt) == 0: // codes must be had even if the store is damaged
		return s.Issue(s.Accounts.Codes)
	case s.codes:
		if s.issued, err = s.Deliver(s.Accounts.Codes); err != nil {
			return err
		}
	}
	if s.replace {
		s.groups, _ = s.Accounts.GroupsOf(s.Target.Name, nil) // if the directory is down, the next login looks again
	}
	if s.plan == (plan{codes: true}) && s.key == nil {
		err = s.WithProof(func(h *accounts.LockedAccount) error { return s.commit(h, nil) })
	} else {
		err = s.unsealed(s.commit)
	}
	if s.codes && !s.stored {
		return authority.NotInForce(err)
	}
	return err
}

// commit writes the record. Its codes come into force with it. u is nil if only they are new.
func (s *session) commit(h *accounts.LockedAccount, u *accounts.Unsealed) error {
	if s.codes && s.Accounts.Codes.Prepared(h.Name).Issued != s.issued {
		return errors.New("other recovery codes have been issued meanwhile")
	}
	old, record := h.Record, &profile.Record{}
	if old != nil {
		*record = *old
	}
	s.tellOwner(record, h)
	if record.Changed, record.Revision = h.Now, record.Revision+1; s.codes {
		record.CodesIssued = s.issued
	}
	if u != nil {
		if err := s.addEntries(record, h, u); err != nil {
			return err
		}
	}
	err := h.Install(record)
	if s.stored = h.Record != nil && h.Record.Revision == record.Revision; !s.stored {
		return fmt.Errorf("nothing was stored: %w", err)
	}
	if u != nil {
		u.KeepPhraseKey()
	}
	if s.replace && old != nil {
		journal.Fault(errors.Join(s.Accounts.Grants.Delete(h.Name), s.Accounts.Store.Scrub()))
	}
	if s.replace && u.Phrase == "" {
		journal.Fault(s.Accounts.PhraseKeys.Delete(h.Name))
	}
	s.Log(h.Name, string(h.State()))
	switch {
	case err != nil:
		return hint.New(fmt.Sprintf("the profile of %s is stored, but: %v", h.Name, err), `keep any codes above, and run "sudo keyrhythm doctor"`)
	case s.codes && s.Accounts.Codes.Get(h.Name).Issued != s.issued:
		return hint.New("the new recovery codes could not be put in force yet, so the old ones still work", "keep both sets, and free some disk space")
	}
	return nil
}

// tellOwner notes each change for her next login, since the person here may have had only her codes.
func (s *session) tellOwner(record *profile.Record, h *accounts.LockedAccount) {
	tell := func(changed bool, what string) {
		if changed && record.Stage == account.StageConfirmed {
			record.Tell(what, h.Now)
		}
	}
	phrases := len(s.samples[policy.Phrase]) > 0
	tell(s.replace, "Your profile and codes were replaced")
	tell(!s.replace && (len(s.samples[policy.Password]) > 0 || phrases && s.newPhrase == omitted), "Another way of typing was added to your profile")
	tell(!s.replace && phrases && s.newPhrase != omitted, "Your phrase was set")
	tell(!s.replace && s.codes, "Your recovery codes were replaced")
}

func (s *session) addEntries(record *profile.Record, h *accounts.LockedAccount, u *accounts.Unsealed) error {
	passwords, phrases := s.samples[policy.Password], s.samples[policy.Phrase]
	if s.replace {
		u.Wipe()
		u.Secret = &profile.Secret{}
		s.startAnew(record, h)
	} else if s.Action == wire.ActionSetup && record.Learned() {
		record.Confirm(h.Settings())
		record.Enrolled = h.Now
	}
	if len(passwords) > 0 && u.Full(policy.Password, passwords[0].Path) {
		s.Say(fmt.Sprintf("a profile holds %d ways of typing, so this replaces the one that was used longest ago", policy.MaxVariants))
	}
	if s.newPhrase != omitted && len(phrases) > 0 {
		u.Phrase, u.Profile[policy.Phrase] = s.phrase, nil
	}
	record.PhraseWaived = u.Phrase == "" && (record.PhraseWaived || s.newPhrase == optional || s.NoPhrase && s.replace)
	rules := s.Accounts.Settings().Policy()
	rules.Enroll(&u.Profile, passwords...)
	rules.Enroll(&u.Profile, phrases...)
	return u.Reseal(record, s.key)
}

// startAnew makes the record another enrollment. Settings, the grace period and the log outlast the old one.
func (s *session) startAnew(record *profile.Record, h *accounts.LockedAccount) {
	if record.Stage == "" {
		record.Groups = s.groups
	}
	record.Identity, record.Seal, record.PhraseBox, record.Contents = s.Target, s.seal, nil, account.Contents{}
	record.Enrolled, record.RecentOutcomes, record.Unreported = h.Now, "", profile.Unreported{}
	if s.EnforceRoot && s.Caller.Root && record.UID == 0 {
		record.Mode = account.ModeEnforce
	}
	record.Enroll(s.Caller.Root, s.path, s.Accounts.Settings().For(record.Name, record.Groups))
	if s.path == policy.Terminal {
		s.Say("no local keyboard typed these entries, so the profile holds key presses only, which is less accurate")
	}
}
