// Package accounts keeps each account's record, marker, codes and grant in step.
// All access is through With, which holds the account for the length of a function.
package accounts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"keyrhythm/account"
	"keyrhythm/capture"
	"keyrhythm/daemon/journal"
	"keyrhythm/internal/clock"
	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
	"keyrhythm/profile"
)

// Accounts is everything that is kept on this machine.
type Accounts struct {
	Clock   clock.Clock
	Capture *capture.Capture

	Store      *profile.Store
	Markers    profile.Markers
	Codes      *profile.Codes
	Escrow     *profile.Codes // the administrator's second set
	Grants     profile.Grants
	PhraseKeys profile.PhraseKeys

	root      paths.Root
	settings  atomic.Pointer[Settings]
	applied   atomic.Pointer[config.Config] // what the markers were last all written under
	locks     locks
	enrolling atomic.Int32
	listening sync.Mutex
	mending   mending
}

// Open opens the daemon's state. A bad configuration or a damaged store is
// reported and does not stop it: recovery codes must still work.
func Open(root paths.Root, clock clock.Clock, keyboards *capture.Capture) *Accounts {
	// systemd makes the folder on a real system. If this fails, so does the store, with the cause.
	_ = os.MkdirAll(root.State(), 0o711)
	in := func(name string) string { return filepath.Join(root.State(), name) }
	a := &Accounts{
		Clock: clock, Capture: keyboards, root: root,
		Store: profile.OpenStore(in("profiles.db")), Markers: profile.OpenMarkers(in("markers")),
		Codes: profile.OpenCodes(in("codes")), Escrow: profile.OpenCodes(in("escrow")),
		Grants: profile.OpenGrants(in("grants")), PhraseKeys: profile.OpenPhraseKeys(in("phrase-keys")),
	}
	journal.Fault(a.Store.Err())
	a.loadLastGood()
	a.loadSettings()
	a.listenIfNeeded()
	return a
}

// Close waits for what is being saved, and closes the store.
func (a *Accounts) Close() {
	a.locks.closeAll()
	a.Capture.Stop()
	a.Store.Close()
}

// Disabled reports whether the module has been turned off, as pam/markers.c judges that.
func (a *Accounts) Disabled() bool {
	node, err := os.Lstat(a.root.Disabled())
	if err != nil {
		return false
	}
	stat, ok := node.Sys().(*syscall.Stat_t)
	return ok && stat.Uid == 0
}

// Listening keeps the keyboards open for the length of an enrollment.
func (a *Accounts) Listening(enroll func() error) error {
	a.enrolling.Add(1)
	a.listenIfNeeded()
	defer a.listenIfNeeded()
	defer a.enrolling.Add(-1)
	return enroll()
}

// listenIfNeeded keeps the keyboards closed while nobody is enrolled or enrolling.
func (a *Accounts) listenIfNeeded() {
	a.listening.Lock()
	defer a.listening.Unlock()
	if a.enrolling.Load() > 0 || a.Markers.Any() {
		journal.Fault(a.Capture.Start())
	} else {
		a.Capture.Stop()
	}
}

// Find returns the enrollments that an account's name or uid points to, the
// name's first. After a rename they are not the account that was asked about.
func (a *Accounts) Find(target account.Identity) (found []account.Identity) {
	byName, byUID := a.Markers.ByName(target.Name), a.Markers.ByUID(target.UID)
	if byName.Sound && byName.Identity == target && byUID.Identity == target {
		return []account.Identity{target}
	}
	// A marker may be damaged, so wherever the store can say, it is believed.
	switch record, err := a.Store.Get(target.Name); {
	case err == nil:
		found = append(found, record.Identity)
	case byName.Sound:
		found = append(found, byName.Identity)
	case byName.Exists:
		found = append(found, target)
	}
	if !byUID.Exists || len(found) > 0 && found[0].UID == target.UID {
		return found
	}
	if other := a.Markers.ByName(byUID.Name); byUID.Sound && other.Sound && other.UID == target.UID {
		return append(found, other.Identity)
	}
	summaries, _ := a.Store.Summaries()
	if i := slices.IndexFunc(summaries, func(s profile.Summary) bool { return s.UID == target.UID }); i >= 0 {
		return append(found, summaries[i].Identity)
	}
	if len(found) == 0 && target.Valid() {
		return []account.Identity{target}
	}
	return found
}

// CheckUnclaimed refuses an account whose name or uid is in anyone's enrollment but owner's.
func (a *Accounts) CheckUnclaimed(id, owner account.Identity) error {
	for _, other := range a.Find(id) {
		if other != owner {
			return hint.New(
				fmt.Sprintf("%s (uid %d) clashes with the profile of %s (uid %d)", id.Name, id.UID, other.Name, other.UID),
				fmt.Sprintf(`if they are one person, run "sudo keyrhythm unlock %s"; if not, "sudo keyrhythm delete %s"`, id.Name, other.Name))
		}
	}
	return nil
}

// Rename moves an enrollment to its account's present name and uid.
func (a *Accounts) Rename(from, to account.Identity) error {
	if !to.Valid() {
		return hint.New(fmt.Sprintf("there is no account %q", to.Name), "name the account as it is called now")
	}
	defer a.locks.lock(from.Name, to.Name)()
	old := a.load(from)
	if err := errors.Join(old.Readable(), a.CheckUnclaimed(to, from)); err != nil {
		return err
	}
	for _, codes := range []*profile.Codes{a.Codes, a.Escrow} {
		if _, err := codes.Merge(map[string]profile.CodeSet{to.Name: codes.Get(from.Name)}); err != nil {
			return err
		}
	}
	if key := a.PhraseKeys.Get(from.Name); key != nil {
		defer clear(key[:])
		if err := a.PhraseKeys.Put(to.Name, key); err != nil {
			return err
		}
	}
	moved := *old.Record
	moved.Rename(to)
	if err := a.install(&moved); err != nil {
		return err
	}
	if from.Name == to.Name {
		return a.Markers.RemoveUID(from.UID)
	}
	return old.Remove()
}
