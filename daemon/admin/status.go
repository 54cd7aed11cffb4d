package admin

import (
	"cmp"
	"slices"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/login"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

// listed is an account as a list shows it.
type listed struct {
	*profile.Summary
	state      account.State
	exceptions []string
	granted    int
	grantUntil time.Time
}

// listing names the state that holds at a service with no setting of its own.
func (r *request) listing(s *profile.Summary, state account.State, marker account.Marker, now time.Time) listed {
	if (state == account.Enforced || state == account.Locked) && marker.At(now) != account.Enforce {
		state = account.Observed
	}
	return listed{Summary: s, state: state, exceptions: r.exceptions(s, marker, now)}
}

func (r *request) listingOf(h *accounts.LockedAccount) listed {
	s := &profile.Summary{Identity: h.Identity}
	if h.Record != nil {
		s = &h.Record.Summary
	}
	l := r.listing(s, h.State(), h.Marker, h.Now)
	l.granted, l.grantUntil = h.Grant()
	return l
}

// selected returns the accounts that a command is about, in order of name.
func (r *request) selected() (all []listed, err error) {
	add := func(h *accounts.LockedAccount) error {
		all = append(all, r.listingOf(h))
		return nil
	}
	if !r.Everyone {
		_ = r.With(add) // an account that is not enrolled makes an empty list
		return all, nil
	}
	summaries, err := r.Accounts.Store.Summaries()
	settings, now, stale := r.Accounts.Settings(), r.Accounts.Clock.Now(), r.Accounts.Stale()
	granted := slices.Sorted(slices.Values(r.Accounts.Grants.Names()))
	for i := range summaries {
		s := &summaries[i]
		_, hasGrant := slices.BinarySearch(granted, s.Name)
		if own := settings.For(s.Name, s.Groups); hasGrant || slices.Contains(stale, s.Identity) {
			_ = r.Accounts.With(s.Identity, add)
		} else {
			all = append(all, r.listing(s, s.State(own, now), s.Marker(own, now), now))
		}
	}
	for _, name := range r.Accounts.Markers.Names() {
		if _, found := slices.BinarySearchFunc(summaries, name, func(s profile.Summary, name string) int { return cmp.Compare(s.Name, name) }); !found {
			_ = r.Accounts.With(account.Identity{Name: name, UID: r.Accounts.Markers.ByName(name).UID}, add)
		}
	}
	slices.SortFunc(all, func(a, b listed) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

func summaryOf(l listed, disabled bool) wire.Summary {
	if disabled {
		l.state = account.Disabled
	}
	return wire.Summary{
		User: l.Name, UID: l.UID, State: string(l.state), Entries: l.Entries, Rejections: l.Streaks.Rejections(), LastSeen: l.LastSeen,
		Exceptions: l.exceptions, GrantCodes: l.granted, GrantUntil: l.grantUntil,
	}
}

func (r *request) list() error {
	all, err := r.selected()
	if err != nil {
		return err
	}
	rows, disabled := make([]wire.Summary, len(all)), r.Accounts.Disabled()
	for i, l := range all {
		rows[i] = summaryOf(l, disabled)
	}
	return wire.WriteRows(r.Conn, rows)
}

func (r *request) status() error {
	var status wire.Status
	r.RefreshGroups()
	err := r.With(func(h *accounts.LockedAccount) error {
		err := h.Readable()
		if err == nil {
			status = r.statusOf(h)
		}
		return err
	})
	if err != nil {
		return err
	}
	return wire.WriteData(r.Conn, status)
}

func (r *request) statusOf(h *accounts.LockedAccount) wire.Status {
	record, settings, codes := h.Record, r.Accounts.Settings(), r.Accounts.Codes.Get(h.Name)
	escrow := r.Accounts.Escrow.Get(h.Name)
	status := wire.Status{
		Summary: summaryOf(r.listingOf(h), r.Accounts.Disabled()), Description: r.describe(h), Detector: settings.Detector,
		Strictness: string(cmp.Or(record.Strictness, settings.Strictness.For(h.Name, record.Groups, ""))),
		PhraseUse:  string(cmp.Or(record.Phrase, settings.Phrase.For(h.Name, record.Groups, ""))), HasPhrase: record.HasPhrase,
		Keyboards: append([]string{}, record.Keyboards...), CodesLeft: codes.Left(), EscrowLeft: escrow.Left(),
		Enrolled: record.Enrolled.Truncate(time.Second), Enrollment: string(record.Enrollment()), Recent: r.decisionsOf(record),
	}
	for _, task := range h.Tasks() {
		status.ToDo = append(status.ToDo, string(task))
	}
	for _, change := range record.Untold {
		status.Changes = append(status.Changes, change.What+" at "+login.At(change.At))
	}
	if h.State() == account.Paused {
		status.PausedUntil = record.PausedUntil
	}
	for _, decision := range status.Recent {
		if decision.Score != nil {
			status.Judged++
		}
		if decision.Score != nil && !decision.Verdict.Passed() {
			status.Rejected++
		}
	}
	switch {
	case h.MarkerIsStale():
		status.Problem = `The account should be in another state, but the disk would not take that change. Run "sudo keyrhythm doctor".`
	case record.PasswordChanged && record.Stage == account.StageConfirmed:
		status.Problem = "The password has changed. A login that is enforced also needs the phrase, the previous password or a recovery code."
	}
	return status
}
