package accounts

import (
	"errors"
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
// stricter one then holds, and the daemon keeps trying to mend the other.

const (
	retryAfter = 5 * time.Second
	syncBatch  = 500
)

func (a *Accounts) markerOf(summary *profile.Summary, now time.Time) account.Marker {
	return summary.Marker(a.Settings().For(summary.Name, summary.Groups), now)
}

// load reads an account that is locked, and mends it.
func (a *Accounts) load(id account.Identity) *Held {
	h := a.read(id)
	if h.Record != nil {
		_ = a.mend([]*Held{h}) // it is logged, and tried again
	}
	return h
}

func (a *Accounts) read(id account.Identity) *Held {
	h := &Held{Identity: id, Now: a.Clock.Now(), accounts: a}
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

// mend brings records and markers back in step, and finishes what a crash cut short.
func (a *Accounts) mend(held []*Held) (err error) {
	var stale []*Held
	var markers []account.Marker
	for _, h := range held {
		if h.Record == nil {
			continue
		}
		h.mendRecord()
		wanted := a.markerOf(&h.Record.Summary, h.Now)
		if until := h.Record.PausedUntil; !until.IsZero() {
			a.mendLater(h.Identity, until.Sub(h.Now))
		}
		if slices.ContainsFunc(h.files[:], func(file profile.MarkerFile) bool { return !file.Sound || !file.Equal(wanted) }) {
			stale, markers = append(stale, h), append(markers, wanted)
		}
		if slices.ContainsFunc(h.files[:], func(file profile.MarkerFile) bool { return file.Exists && (!file.Sound || file.Identity != h.Identity) }) {
			a.mending.noteDamage(h.Name)
		}
	}
	if len(stale) > 0 {
		err = a.Markers.Write(markers...)
	}
	for i, h := range stale {
		if err == nil {
			h.Marker = markers[i]
		} else {
			a.mendLater(h.Identity, retryAfter)
		}
	}
	for _, h := range held {
		a.mending.setStale(h.Identity, err != nil && slices.Contains(stale, h), err)
	}
	return err
}

func (h *Held) mendRecord() {
	a, record := h.accounts, h.Record
	for _, file := range h.files {
		// A marker that only a changed setting has made too strict is no sign of a lost write.
		before := record.Marker(a.applied.Load().For(h.Name, record.Groups), h.Now)
		if file.Sound && file.Identity == h.Identity && file.Stricter(a.markerOf(&record.Summary, h.Now), h.Now) && file.Stricter(before, h.Now) {
			record.Adopt(file.Marker, h.Settings(), h.Now)
			journal.Action.Log(journal.F("ACCOUNT", h.Name), journal.F("ACTION", "mend"), journal.F("DETAIL", "the marker was stricter than the record, and holds"))
			h.Save()
		}
	}
	if !record.PausedUntil.IsZero() && !h.Now.Before(record.PausedUntil) { // or setting the clock back would revive it
		record.Resume()
		h.Save()
	}
	// The record goes first: a grant that a crash loses can be given again, and one that it revives could be used twice.
	if until := record.GrantedUntil; !until.IsZero() {
		record.GrantedUntil = time.Time{}
		if a.Store.Put(record) == nil && until.After(h.Now) {
			journal.Fault(a.Grants.Issue(h.Name, until))
		}
	}
	if record.CodesIssued != 0 && a.Codes.Prepared(h.Name).Issued == record.CodesIssued {
		journal.Fault(a.Codes.Activate(h.Name, record.CodesIssued))
	}
}

// Sync makes every marker agree with its record and the configuration. It never
// removes one: a marker without a record is damage, not an unenrollment.
func (a *Accounts) Sync() {
	settings := a.Settings()
	err := a.Markers.SetAutoEnroll(len(settings.AutoEnroll)+len(settings.Require) > 0)
	a.listenIfNeeded()
	summaries, storeErr := a.Store.Summaries()
	a.refreshAllGroups(summaries)
	for batch := range slices.Chunk(summaries, syncBatch) {
		names := make([]string, len(batch))
		for i := range batch {
			names[i] = batch[i].Name
		}
		unlock := a.locks.lock(names...)
		held := make([]*Held, len(batch))
		for i := range batch {
			held[i] = a.read(batch[i].Identity)
		}
		err = errors.Join(err, a.mend(held))
		unlock()
	}
	a.listenIfNeeded()
	if journal.Fault(err); err == nil && storeErr == nil {
		a.markApplied(settings)
	}
	if damaged := a.Damaged(); storeErr == nil && len(damaged) > 0 {
		journal.Fault(fmt.Errorf("the profiles of these accounts are damaged or missing: %q", damaged))
	}
}

// Damaged lists the accounts that have a marker, but no record that can be read.
func (a *Accounts) Damaged() []string {
	intact, _ := a.Store.Intact() // what a failure hides counts as damaged
	names := slices.DeleteFunc(a.Markers.Names(), func(name string) bool { return intact[name] })
	slices.Sort(names)
	return names
}

// mending holds the timers of accounts that are to be looked at again.
type mending struct {
	mu      sync.Mutex
	timers  map[account.Identity]*time.Timer
	stale   map[account.Identity]bool
	damaged []string
}

func (a *Accounts) mendLater(id account.Identity, after time.Duration) {
	m := &a.mending
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timers == nil {
		m.timers = map[account.Identity]*time.Timer{}
	}
	if timer := m.timers[id]; timer != nil {
		timer.Reset(after)
		return
	}
	m.timers[id] = time.AfterFunc(after, func() { a.Flush(id) })
}

func (m *mending) setStale(id account.Identity, stale bool, cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !stale {
		delete(m.stale, id)
		return
	}
	if m.stale == nil {
		m.stale = map[account.Identity]bool{}
	}
	if !m.stale[id] {
		journal.Fault(fmt.Errorf("cannot write the marker of %s: %w", id.Name, cause))
	}
	m.stale[id] = true
}

// Stale lists the accounts whose marker could not be written.
func (a *Accounts) Stale() []account.Identity {
	a.mending.mu.Lock()
	defer a.mending.mu.Unlock()
	return slices.Collect(maps.Keys(a.mending.stale))
}

func (m *mending) noteDamage(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.damaged, name) {
		m.damaged = append(m.damaged, name)
		journal.Fault(fmt.Errorf("the marker of %s is damaged", name))
	}
}

// Mended lists the accounts whose marker has been found damaged since the daemon started.
func (a *Accounts) Mended() []string {
	a.mending.mu.Lock()
	defer a.mending.mu.Unlock()
	return slices.Clone(a.mending.damaged)
}
