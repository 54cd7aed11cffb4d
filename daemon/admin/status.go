package admin

import (
	"cmp"
	"slices"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/login"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// listed is an account as a list shows it.
type listed struct {
	*profile.Summary
	state account.State
}

func listingOf(h *accounts.Held) listed {
	if h.Record == nil {
		return listed{&profile.Summary{Identity: h.Identity}, h.State()}
	}
	return listed{&h.Record.Summary, h.State()}
}

// selected returns the accounts that a command is about, in order of name.
func (r *request) selected() (all []listed, err error) {
	add := func(h *accounts.Held) error {
		all = append(all, listingOf(h))
		return nil
	}
	if !r.Everyone {
		_ = r.with(add) // an account that is not enrolled makes an empty list
		return all, nil
	}
	summaries, err := r.accounts.Store.Summaries()
	settings, now, stale := r.accounts.Settings(), r.accounts.Clock.Now(), r.accounts.Stale()
	for i := range summaries {
		s := &summaries[i]
		if slices.Contains(stale, s.Identity) {
			_ = r.accounts.With(s.Identity, add)
		} else {
			all = append(all, listed{s, s.State(settings.For(s.Name, s.Groups), now)})
		}
	}
	for _, name := range r.accounts.Markers.Names() {
		if _, found := slices.BinarySearchFunc(summaries, name, func(s profile.Summary, name string) int { return cmp.Compare(s.Name, name) }); !found {
			_ = r.accounts.With(account.Identity{Name: name, UID: r.accounts.Markers.ByName(name).UID}, add)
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
	}
}

func (r *request) list() error {
	all, err := r.selected()
	if err != nil {
		return err
	}
	rows, disabled := make([]wire.Summary, len(all)), r.accounts.Disabled()
	for i, l := range all {
		rows[i] = summaryOf(l, disabled)
	}
	return wire.WriteRows(r.conn, rows)
}

func (r *request) status() error {
	var status wire.Status
	var summary profile.Summary
	if r.with(func(h *accounts.Held) error {
		summary = *listingOf(h).Summary
		return h.Readable()
	}) == nil {
		_ = r.accounts.RefreshGroups(summary.Identity, summary.Groups) // while the directory is down, the old groups stand
	}
	err := r.with(func(h *accounts.Held) error {
		err := h.Readable()
		if err == nil {
			status = r.statusOf(h)
		}
		return err
	})
	if err != nil {
		return err
	}
	return wire.WriteData(r.conn, status)
}

func (r *request) statusOf(h *accounts.Held) wire.Status {
	record, settings, codes := h.Record, r.accounts.Settings(), r.accounts.Codes.Get(h.Name)
	escrow := r.accounts.Escrow.Get(h.Name)
	status := wire.Status{
		Summary: summaryOf(listingOf(h), r.accounts.Disabled()), Description: r.describe(h), Detector: settings.Detector,
		Strictness: string(cmp.Or(record.Strictness, settings.Strictness.For(h.Name, record.Groups, ""))),
		PhraseUse:  string(cmp.Or(record.Phrase, settings.Phrase.For(h.Name, record.Groups, ""))), HasPhrase: record.HasPhrase,
		Keyboards: append([]string{}, record.Keyboards...), CodesLeft: codes.Left(), EscrowLeft: escrow.Left(),
		Enrolled: record.Enrolled.Truncate(time.Second), Recent: r.decisionsOf(record),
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
		status.Problem = `The account should be enforced, but the disk would not take that change. Run "sudo keyrhythm doctor".`
	case h.Identity != r.target && r.target.UID != account.NoUID:
		what, next := login.Explain(policy.Renamed)
		status.Problem = what + " " + next
	case record.PasswordChanged && h.State() == account.Observed:
		status.Problem = "The password has changed. It is learned from the next logins at the keyboard."
	case record.PasswordChanged:
		status.Problem = "The password has changed. The next login also needs the phrase, the previous password or a recovery code."
	}
	return status
}
