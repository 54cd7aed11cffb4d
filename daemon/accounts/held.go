package accounts

import (
	"errors"
	"fmt"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/journal"
	"keyrhythm/internal/hint"
	"keyrhythm/profile"
)

// Held is one account, locked and freshly read. It is valid only inside With.
type Held struct {
	account.Identity
	Record *profile.Record // nil if there is none that can be read
	Now    time.Time

	// Found is the marker as the module has just seen it, and Marker as it will see it next.
	Found, Marker account.Marker
	Enrolled      bool

	accounts *Accounts
	files    [2]profile.MarkerFile // under the name and under the uid
}

// With runs use while nothing else can change the account. It must not wait for a person.
func (a *Accounts) With(id account.Identity, use func(*Held) error) error {
	return a.WithAll([]account.Identity{id}, func(held []*Held) error { return use(held[0]) })
}

// WithAll is With for several accounts.
func (a *Accounts) WithAll(ids []account.Identity, use func([]*Held) error) error {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.Name
	}
	defer a.locks.lock(names...)()
	held := make([]*Held, len(ids))
	for i, id := range ids {
		held[i] = a.load(id)
	}
	return use(held)
}

// Settings is what the configuration says of the account.
func (h *Held) Settings() account.Settings {
	var groups []string
	if h.Record != nil {
		groups = h.Record.Groups
	}
	return h.accounts.Settings().For(h.Name, groups)
}

// State is how the account stands, whether or not the machine is disabled.
func (h *Held) State() account.State {
	switch {
	case !h.Enrolled:
		return account.Unenrolled
	case h.Record == nil:
		return account.Damaged
	case h.MarkerIsStale():
		return h.Marker.State(h.Now)
	}
	return h.Record.State(h.Settings(), h.Now)
}

// MarkerIsStale reports whether a marker that could not be written is laxer than the record.
func (h *Held) MarkerIsStale() bool {
	return h.Record != nil && h.Record.Marker(h.Settings(), h.Now).Stricter(h.Marker, h.Now)
}

// Readable returns why there is no record, if there is none.
func (h *Held) Readable() error {
	switch {
	case !h.Enrolled:
		return NotEnrolled(h.Name)
	case h.Record == nil:
		return hint.New("the profile of "+h.Name+" is damaged or missing", fmt.Sprintf(`import a backup, or run "sudo keyrhythm enroll %s"`, h.Name))
	}
	return nil
}

// NotEnrolled is the error for an account that has no profile.
func NotEnrolled(name string) error {
	return hint.New(name+" is not enrolled", fmt.Sprintf(`run "sudo keyrhythm enroll %s"`, name))
}

// Save writes what a login has changed in the record. A failure never fails the
// login: the record then lives in memory until the disk will take it.
func (h *Held) Save() {
	if h.Record == nil {
		return
	}
	if err := h.accounts.Store.Keep(h.Record); err != nil {
		journal.Fault(err)
		h.accounts.mendLater(h.Identity, retryAfter)
	}
}

// SaveInMemory is Save, except that the write is left to Flush.
func (h *Held) SaveInMemory() { h.accounts.Store.PutInMemory(h.Record) }

// Flush writes a record that lives only in memory.
func (a *Accounts) Flush(id account.Identity) {
	_ = a.With(id, func(h *Held) error {
		if h.Record != nil && a.Store.Unsaved(h.Name) && a.Store.Put(h.Record) != nil {
			a.mendLater(id, retryAfter)
		}
		return nil
	})
}

// Commit makes a change that may move the account to another state. If the record cannot be written, nothing changes.
func (h *Held) Commit(change func(*profile.Record) error) error {
	if err := h.Readable(); err != nil {
		return err
	}
	changed := *h.Record
	if err := change(&changed); err != nil {
		return err
	}
	return h.Install(&changed)
}

// Install is Commit for a whole record.
func (h *Held) Install(record *profile.Record) error {
	return InstallAll([]*Held{h}, []*profile.Record{record})
}

// InstallAll installs a record for each of the accounts, in one write.
func InstallAll(held []*Held, records []*profile.Record) error {
	a := held[0].accounts
	err := a.install(records...)
	for _, h := range held {
		*h = *a.load(h.Identity) // after a failure, whichever of record and marker is the stricter holds
	}
	a.listenIfNeeded()
	return err
}

// install writes records and then their markers.
func (a *Accounts) install(records ...*profile.Record) error {
	markers := make([]account.Marker, len(records))
	for i, record := range records {
		markers[i] = a.markerOf(&record.Summary, a.Clock.Now())
	}
	if err := a.Store.Put(records...); err != nil {
		return err
	}
	return a.Markers.Write(markers...)
}

// Remove unenrolls the account. The markers go first, since without a record they would
// refuse its owner. The codes go last, since a record that survives gets its markers back.
func (h *Held) Remove() error {
	a := h.accounts
	defer a.listenIfNeeded()
	if err := a.Markers.Remove(h.Identity); err != nil {
		return err
	}
	if err := a.Store.Delete(h.Name); err != nil {
		*h = *a.load(h.Identity)
		return err
	}
	h.Record, h.Enrolled = nil, false
	return errors.Join(a.Grants.Delete(h.Name), a.PhraseKeys.Delete(h.Name), a.Codes.Delete(h.Name), a.Escrow.Delete(h.Name), a.Store.Scrub())
}
