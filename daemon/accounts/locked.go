package accounts

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/journal"
	"keyrhythm/internal/hint"
	"keyrhythm/profile"
)

// LockedAccount is one account, locked and freshly read. It is valid only inside With.
type LockedAccount struct {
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
func (a *Accounts) With(id account.Identity, use func(*LockedAccount) error) error {
	return a.WithAll([]account.Identity{id}, func(held []*LockedAccount) error { return use(held[0]) })
}

// WithAll is With for several accounts.
func (a *Accounts) WithAll(ids []account.Identity, use func([]*LockedAccount) error) error {
	return a.withAll(ids, a.load, use)
}

func (a *Accounts) withAll(ids []account.Identity, read func(account.Identity) *LockedAccount, use func([]*LockedAccount) error) error {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.Name
	}
	defer a.locks.lock(names...)()
	held := make([]*LockedAccount, len(ids))
	for i, id := range ids {
		held[i] = read(id)
	}
	return use(held)
}

// Settings is what the configuration says of the account.
func (h *LockedAccount) Settings() account.Settings {
	var groups []string
	if h.Record != nil {
		groups = h.Record.Groups
	}
	return h.accounts.Settings().For(h.Name, groups)
}

// State is how the account stands, whether or not the machine is disabled.
func (h *LockedAccount) State() account.State {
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

// Tasks lists what "keyrhythm setup" is wanted for.
func (h *LockedAccount) Tasks() []account.Task {
	codes := h.accounts.Codes.Get(h.Name)
	return h.accounts.Tasks(&h.Record.Summary, codes.Left())
}

// Tasks is the same for an account that is not locked.
func (a *Accounts) Tasks(s *profile.Summary, codesLeft int) []account.Task {
	return s.Tasks(s.Contents, cmp.Or(s.Phrase, a.Settings().Phrase.ForAnyService(s.Name, s.Groups)), codesLeft)
}

// MarkerIsStale reports whether a marker that could not be written has a login go otherwise than the record would.
// A deadline that the record has put off holds all the same, so that root can extend it on a full disk.
func (h *LockedAccount) MarkerIsStale() bool {
	if h.Record == nil {
		return false
	}
	wanted := h.Record.Marker(h.Settings(), h.Now)
	missesDeadline := wanted.State(h.Now) == account.Overdue && h.Marker.State(h.Now) != account.Overdue
	return missesDeadline || wanted.Stricter(h.Marker, h.Now) || h.Marker.Stricter(wanted, h.Now)
}

// Readable returns why there is no record, if there is none.
func (h *LockedAccount) Readable() error {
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
	return hint.New(name+" is not enrolled", fmt.Sprintf(`run "keyrhythm setup" as %s, or "sudo keyrhythm enroll %[1]s"`, name))
}

// Save writes what a login has changed in the record.
func (h *LockedAccount) Save() { h.accounts.keep(h.Record) }

// Update is Save for a change that the marker has to follow.
func (h *LockedAccount) Update(change func(*profile.Record) (changed bool)) {
	_ = h.accounts.reconcile([]*LockedAccount{h}, change) // it is logged, and tried again
}

// keep writes records. A failure never fails a login: they then live in memory until the disk will take them.
func (a *Accounts) keep(records ...*profile.Record) {
	err := a.put(records)
	for _, record := range records {
		if err == nil {
			break
		}
		if !a.Store.Unsaved(record.Name) {
			journal.Fault(err)
		}
		a.Store.PutInMemory(record)
		_ = a.rejections.Put(record.Name, record.Streaks) // a read-only disk takes not even this
		a.reconcileLater(record.Identity, retryAfter)
	}
}

func (a *Accounts) put(records []*profile.Record) error {
	if len(records) == 0 {
		return nil
	}
	if err := a.Store.Put(records...); err != nil {
		return err
	}
	for _, record := range records {
		journal.Fault(a.rejections.Delete(record.Name))
	}
	return nil
}

// SaveInMemory is Save, except that the write is left to Flush.
func (h *LockedAccount) SaveInMemory() { h.accounts.Store.PutInMemory(h.Record) }

// Flush writes a record that lives only in memory.
func (a *Accounts) Flush(id account.Identity) {
	_ = a.With(id, func(h *LockedAccount) error {
		if h.Record != nil && a.Store.Unsaved(h.Name) {
			h.Save()
		}
		return nil
	})
}

// Commit makes a change that may move the account to another state. If the record cannot be written, nothing changes.
func (h *LockedAccount) Commit(change func(*profile.Record) error) error {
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
func (h *LockedAccount) Install(record *profile.Record) error {
	return InstallAll([]*LockedAccount{h}, []*profile.Record{record})
}

// InstallAll installs a record for each of the accounts, in one write.
func InstallAll(held []*LockedAccount, records []*profile.Record) error {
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
	if err := a.put(records); err != nil {
		return err
	}
	return a.Markers.Write(markers...)
}

// Remove unenrolls the account. The markers go first, since without a record they would
// refuse its owner. The codes go last, since a record that survives gets its markers back.
func (h *LockedAccount) Remove() error {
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
	return errors.Join(a.rejections.Delete(h.Name), a.Grants.Delete(h.Name), a.PhraseKeys.Delete(h.Name), a.Codes.Delete(h.Name), a.Escrow.Delete(h.Name), a.Store.Scrub())
}
