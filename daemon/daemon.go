// Package daemon answers the PAM module and the CLI.
//
// A login reads top to bottom in login.go. caller.go decides whom to believe,
// typing.go finds the entry, judge.go scores it, decision.go records the result,
// and wayout.go is what remains when rhythm cannot pass. The CLI's commands
// start in command.go.
package daemon

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"keyrhythm/capture"
	"keyrhythm/internal/paths"
	"keyrhythm/profile"
)

// Daemon holds everything that outlives a connection.
type Daemon struct {
	root      paths.Root
	version   string
	superuser uint32
	settings  atomic.Pointer[settings]

	capture *capture.Capture
	store   *profile.Store
	markers profile.Markers
	codes   *profile.Codes

	accounts accountLocks
	changing sync.Mutex // keeps records and markers in step; taken after an account's lock

	connections connectionLimits
	derivations derivationLimits
	attempts    *rateLimit
	codeTries   *rateLimit
	relearning  relearning
	tries       pendingTries
	enrolling   atomic.Int32
	idle        *time.Timer
}

// New opens the daemon's state. A bad configuration or a damaged store is
// reported and does not stop it: recovery codes must still work.
func New(root paths.Root, version string) (*Daemon, error) {
	keyboards, err := capture.New(root.Input())
	if err != nil {
		return nil, err
	}
	d := &Daemon{
		root: root, version: version, capture: keyboards,
		markers:     profile.OpenMarkers(filepath.Join(root.State(), "markers")),
		codes:       profile.OpenCodes(filepath.Join(root.State(), "codes")),
		derivations: newDerivationLimits(),
		attempts:    newRateLimit(20, 3*time.Second),
		codeTries:   newRateLimit(5, time.Minute),
	}
	if root != paths.System {
		// In a folder of one's own, as in the demo, one is root.
		d.superuser = uint32(os.Geteuid())
	}
	// systemd makes the folder on a real system. If this fails, so does the store, with the cause.
	_ = os.MkdirAll(root.State(), 0o711)
	d.store = profile.OpenStore(filepath.Join(root.State(), "profiles.db"))
	logFault(d.store.Err())
	d.idle = time.AfterFunc(idleAfter, d.ReleaseMemory)
	d.loadSettings()
	d.listenIfNeeded()
	return d, nil
}

// Close waits for what is being saved, and closes the store.
func (d *Daemon) Close() {
	for _, name := range d.accounts.names() {
		d.accounts.lock(name)()
	}
	d.changing.Lock()
	d.capture.Stop()
	d.store.Close()
}

// Probe returns once it has been through the locks that every login needs, so
// a daemon that hangs on them stops feeding the watchdog.
func (d *Daemon) Probe() {
	d.capture.Keyboards()
	_, _ = d.store.Get("/")
}

// listenIfNeeded keeps the keyboards closed while nobody is enrolled or enrolling.
func (d *Daemon) listenIfNeeded() {
	if d.enrolling.Load() > 0 || d.markers.Any() {
		logFault(d.capture.Start())
	} else {
		d.capture.Stop()
	}
}
