package accounts

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/journal"
	"keyrhythm/profile"
)

// A record and its marker can disagree after a crash, a full disk or damage. The
// stricter one then holds, and the daemon keeps trying to reconcile them.

const retryAfter = 5 * time.Second

func (a *Accounts) markerOf(summary *profile.Summary, now time.Time) account.Marker {
	return summary.Marker(a.Settings().For(summary.Name, summary.Groups), now)
}

// load reads an account that is locked, and reconciles it.
func (a *Accounts) load(id account.Identity) *LockedAccount {
	h := a.read(id)
	_ = a.reconcile([]*LockedAccount{h}, unchanged) // it is logged, and tried again
	return h
}

func unchanged(*profile.Record) bool { return false }

func (a *Accounts) read(id account.Identity) *LockedAccount {
	h := &LockedAccount{Identity: id, Now: a.Clock.Now(), accounts: a}
	if h.Record, _ = a.Store.Get(id.Name); h.Record != nil {
		h.Identity = h.Record.Identity
	}
	h.files = [2]profile.MarkerFile{a.Markers.ByName(h.Name), a.Markers.ByUID(h.UID)}
	h.Enrolled = h.Record != nil || h.files[0].Exists || h.files[1].Exists
	h.Found = account.Marker{Enforcement: account.Exempt}
	for i, file := range h.files {
		if file.Exists && (i == 0 || !h.files[0].Exists || file.Stricter(h.Found, h.Now)) {
			h.Found = file.Marker
		}
	}
	h.Marker = h.Found
	return h
}

// reconcile applies change to each record, brings records and markers in step, and finishes what a crash cut short.
func (a *Accounts) reconcile(all []*LockedAccount, change func(*profile.Record) (changed bool)) (err error) {
	var stale []*LockedAccount
	var records []*profile.Record
	var markers []account.Marker
	for _, h := range all {
		record := h.Record
		if record == nil {
			continue
		}
		if slices.Contains([]bool{h.adoptMarker(), change(record), record.Follow(h.Settings(), h.Now)}, true) {
			records = append(records, record)
		}
		if record.CodesIssued != 0 && a.Codes.Prepared(h.Name).Issued == record.CodesIssued {
			journal.Fault(a.Codes.Activate(h.Name, record.CodesIssued))
		}
		if !record.PausedUntil.IsZero() {
			a.reconcileLater(h.Identity, record.PausedUntil.Sub(h.Now))
		}
		wanted := a.markerOf(&record.Summary, h.Now)
		if slices.ContainsFunc(h.files[:], func(file profile.MarkerFile) bool { return !file.Sound || !file.Equal(wanted) }) {
			stale, markers = append(stale, h), append(markers, wanted)
		}
		if slices.ContainsFunc(h.files[:], func(file profile.MarkerFile) bool { return file.Exists && (!file.Sound || file.Identity != h.Identity) }) &&
			a.damagedMarkers.set(h.Identity, true) {
			journal.Fault(fmt.Errorf("the marker of %s is damaged", h.Name))
		}
	}
	a.keep(records...)
	if len(stale) > 0 {
		err = a.Markers.Write(markers...)
	}
	for _, h := range all {
		i := slices.Index(stale, h)
		if a.staleMarkers.set(h.Identity, i >= 0 && err != nil) {
			journal.Fault(fmt.Errorf("cannot write the marker of %s: %w", h.Name, err))
		}
		if i >= 0 && err != nil {
			a.reconcileLater(h.Identity, retryAfter)
		} else if i >= 0 {
			file := profile.MarkerFile{Marker: markers[i], Exists: true, Sound: true}
			h.Marker, h.files = markers[i], [2]profile.MarkerFile{file, file}
		}
	}
	return err
}

// adoptMarker makes the record as strict as a marker that shows it to have lost a write.
func (h *LockedAccount) adoptMarker() (changed bool) {
	a, record := h.accounts, h.Record
	for _, file := range h.files {
		// A marker that only a changed setting has made too strict is no sign of a lost write.
		before := record.Marker(a.applied.Load().For(h.Name, record.Groups), h.Now)
		if file.Sound && file.Identity == h.Identity && file.Stricter(a.markerOf(&record.Summary, h.Now), h.Now) && file.Stricter(before, h.Now) {
			record.Adopt(file.Marker, h.Settings(), h.Now)
			journal.Action.Log(journal.F("ACCOUNT", h.Name), journal.F("ACTION", "reconcile"), journal.F("DETAIL", "the marker was stricter than the record, and holds"))
			changed = true
		}
	}
	return changed
}

func (a *Accounts) reconcileLater(id account.Identity, after time.Duration) {
	a.timersMu.Lock()
	defer a.timersMu.Unlock()
	if timer := a.timers[id]; timer != nil {
		timer.Reset(after)
	} else {
		a.timers[id] = time.AfterFunc(after, func() { a.Flush(id) })
	}
}

// Stale lists the accounts whose marker could not be written.
func (a *Accounts) Stale() []account.Identity { return a.staleMarkers.list() }

// Rewritten lists the accounts whose marker has been found damaged since the daemon started.
func (a *Accounts) Rewritten() []account.Identity { return a.damagedMarkers.list() }

// accountSet is safe for concurrent use.
type accountSet struct {
	mu      sync.Mutex
	members map[account.Identity]bool
}

// set reports whether it has added the account.
func (s *accountSet) set(id account.Identity, member bool) (added bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members == nil {
		s.members = map[account.Identity]bool{}
	}
	if added = member && !s.members[id]; member {
		s.members[id] = true
	} else {
		delete(s.members, id)
	}
	return added
}

func (s *accountSet) list() []account.Identity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.members))
}
