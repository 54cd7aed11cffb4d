// Package accounts keeps each account's record, marker and codes in step.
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
	"time"

	"keyrhythm/account"
	"keyrhythm/capture"
	"keyrhythm/daemon/journal"
	"keyrhythm/internal/clock"
	"keyrhythm/internal/config"
	"keyrhythm/internal/groups"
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
	Grants     *profile.Codes // root's, which last a day
	PhraseKeys profile.PhraseKeys

	root      paths.Root
	settings  atomic.Pointer[Settings]
	applied   atomic.Pointer[config.Config] // what the markers were last all written under
	locks     locks
	enrolling atomic.Int32
	listening sync.Mutex

	rejections                             profile.Rejections
	staleMarkers, damagedMarkers, loosened accountSet

	timersMu  sync.Mutex
	timers    map[account.Identity]*time.Timer // of accounts that are to be looked at again
	grantEnds map[int64]time.Duration          // as uptime, by when each was issued
}

// Open opens the daemon's state. A bad configuration or a damaged store is
// reported and does not stop it: recovery codes must still work.
func Open(root paths.Root, clock clock.Clock, keyboards *capture.Capture) *Accounts {
	// systemd makes the folder on a real system. If this fails, so does the store, with the cause.
	_ = os.MkdirAll(root.State(), 0o711)
	a := &Accounts{Clock: clock, Capture: keyboards, root: root, timers: map[account.Identity]*time.Timer{}, grantEnds: map[int64]time.Duration{}}
	a.Store, a.Markers = profile.OpenStore(a.path("profiles.db")), profile.OpenMarkers(a.path("markers"))
	a.Codes, a.Escrow = profile.OpenCodes(a.path("codes"), profile.SetSize), profile.OpenCodes(a.path("escrow"), profile.SetSize)
	a.Grants = profile.OpenCodes(a.path("grant-codes"), grantCodes)
	a.PhraseKeys, a.rejections = profile.OpenPhraseKeys(a.path("phrase-keys")), profile.OpenRejections(a.path("rejections"))
	journal.Fault(a.Store.Err())
	a.loadLastGood()
	a.loadSettings()
	for _, name := range a.rejections.Names() {
		if record, err := a.Store.Get(name); err == nil {
			a.rejections.Restore(name, &record.Streaks)
			a.keep(record)
		}
	}
	a.listenIfNeeded()
	return a
}

func (a *Accounts) path(name string) string { return filepath.Join(a.root.State(), name) }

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
				fmt.Sprintf(`if they are one person, one login moves the profile; if not, run "sudo keyrhythm delete %s"`, other.Name))
		}
	}
	return nil
}

// Gone reports whether the system is known no longer to have an account of this name and uid.
func Gone(id account.Identity) bool {
	_, uid, err := groups.User(id.Name)
	return err == nil && uid != id.UID || err != nil && !errors.Is(err, groups.ErrTimeout)
}

// Rename moves an enrollment to its account's present name and uid.
func (a *Accounts) Rename(from, to account.Identity) error {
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
