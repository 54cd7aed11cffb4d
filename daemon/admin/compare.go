package admin

import (
	"cmp"
	"maps"
	"slices"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/internal/config"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

// comparison names what an import would change in one account.
type comparison struct {
	wire.ImportedAccount
	replaces, loosens bool
}

func (c *comparison) note(differs bool, before, after string) bool {
	if differs {
		c.Before, c.After = c.Before+", "+before, c.After+", "+after
	}
	return differs
}

func (c *comparison) weaker(differs bool, before, after string) {
	c.loosens = c.note(differs, before, after) || c.loosens
}

// consider decides whether a copy replaces what is here, and names any change that it makes or would make.
func (r *request) consider(h *accounts.LockedAccount, backup profile.Backup) (take bool, note *wire.ImportedAccount) {
	local, incoming := h.Record, backup.Record
	same := local.Enrollment() == incoming.Enrollment()
	// A finished enrollment beats its own unfinished copy, and one that nobody was ever proved against.
	completes := local != nil && incoming.Stage == account.StageConfirmed && local.Stage != account.StageConfirmed && (same || !local.Learned())
	newCodes := same && backup.Codes.Issued != local.CodesIssued && backup.Codes.Issued > r.Accounts.Codes.Get(h.Name).Issued
	if same && !completes && !newCodes {
		if order := incoming.Changed.Compare(local.Changed); order == 0 || order < 0 && !r.Force {
			return false, nil
		}
	}
	if local != nil {
		keepLocal(incoming, local)
	}
	own := r.Accounts.Settings().For(h.Name, incoming.Groups)
	c := comparison{User: h.Name, Before: string(h.State()), After: string(incoming.State(own, h.Now))}
	c.compareMarkers(h, incoming.Marker(own, h.Now))
	if local != nil {
		c.replaces = c.note(!same && !completes, "enrollment "+string(local.Enrollment()[:8]), "another enrollment, "+string(incoming.Enrollment()[:8]))
		// Only a record that names its codes shows that the owner was proved when they were issued.
		c.replaces = c.note(newCodes && incoming.CodesIssued != backup.Codes.Issued, "these codes", "other codes") || c.replaces
		c.compareRecords(r.Accounts.Settings(), local, incoming)
	}
	if c.replaces && !r.Force {
		c.Needs = append(c.Needs, "--force")
	}
	if c.loosens && !r.Loosen {
		c.Needs = append(c.Needs, "--loosen")
	}
	if c.Refused = len(c.Needs) > 0; c.replaces || newCodes {
		incoming.Tell("Your profile or codes were replaced by an import", h.Now)
	}
	if c.Before == c.After && !c.Refused {
		return true, nil
	}
	return !c.Refused, &c.ImportedAccount
}

// keepLocal has what happened on this machine outlast an import, which ends every proof that was given here.
func keepLocal(incoming, local *profile.Record) {
	incoming.Streaks, incoming.Unreported, incoming.Untold, incoming.Recent = local.Streaks, local.Unreported, local.Untold, local.Recent
	incoming.LastSeen, incoming.RecentOutcomes, incoming.Revision = local.LastSeen, local.RecentOutcomes, local.Revision+1
	if incoming.Stage != account.StageConfirmed {
		incoming.RequiredSince, incoming.GraceUntil, incoming.LastDayFrom = local.RequiredSince, local.GraceUntil, local.LastDayFrom
	}
}

func (c *comparison) compareMarkers(h *accounts.LockedAccount, incoming account.Marker) {
	if c.loosens = h.Enrolled && h.Marker.Stricter(incoming, h.Now); !c.loosens || c.Before != c.After {
		return
	}
	c.note(h.State() == account.Paused, "as set here", "for longer")
	for _, service := range slices.Sorted(maps.Keys(incoming.Services)) {
		before, after := h.Marker.For(service).At(h.Now), incoming.For(service).At(h.Now)
		c.note(before != after, enforcementWords[before]+" at "+service, enforcementWords[after]+" at "+service)
	}
	c.note(h.Marker.At(h.Now) != incoming.At(h.Now), "enforced by default", "observed by default")
}

func (c *comparison) compareRecords(settings *accounts.Settings, local, incoming *profile.Record) {
	finished := local.Stage == account.StageConfirmed
	c.loosens = c.loosens || incoming.Stage != account.StageConfirmed && (finished || local.Learned() && !incoming.Learned())
	c.weaker(finished && local.HasPhrase && !incoming.HasPhrase, "with a phrase", "with no phrase")
	c.weaker(finished && !local.OnlyObserved && incoming.OnlyObserved, "learned under enforcement", "learned while only observed")
	compareSetting(c, &settings.Strictness, local, local.Strictness, incoming.Strictness)
	compareSetting(c, &settings.Phrase, local, local.Phrase, incoming.Phrase)
}

func compareSetting[T ~string](c *comparison, setting *config.Setting[T], record *profile.Record, local, incoming T) {
	for _, service := range append([]string{""}, slices.Sorted(maps.Keys(setting.Service))...) {
		configured, where := setting.For(record.Name, record.Groups, service), ""
		if service != "" {
			where = " at " + service
		}
		before, after := cmp.Or(local, configured), cmp.Or(incoming, configured)
		c.loosens = c.note(before != after, string(before)+where, string(after)+where) && setting.Strictest(after, before) != after || c.loosens
	}
}
