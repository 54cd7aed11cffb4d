package daemon

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"keyrhythm/profile"
)

const (
	idleAfter   = 2 * time.Second
	memoryLimit = 96 << 20
)

// TuneMemory makes the collector run after a key derivation, not during one
// and not on a timer, so that it neither slows a login nor wakes an idle daemon.
func TuneMemory() {
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(memoryLimit)
}

// ReleaseMemory hands freed memory back to the kernel, and with it whatever
// Argon2 and the detectors left there.
func (d *Daemon) ReleaseMemory() {
	d.store.ReleasePages()
	debug.FreeOSMemory()
}

// derivationLimits bound Argon2's memory. Unprivileged peers queue on their
// own, so that they cannot hold up a login.
type derivationLimits struct{ trusted, untrusted chan struct{} }

func newDerivationLimits() derivationLimits {
	return derivationLimits{trusted: make(chan struct{}, 2), untrusted: make(chan struct{}, 1)}
}

func (s *session) derive(seal *profile.Seal, password []byte) *profile.Key {
	slots := s.derivations.untrusted
	if s.caller.trusted {
		slots = s.derivations.trusted
	}
	slots <- struct{}{}
	defer func() { <-slots }()
	key := seal.Derive(password)
	s.derived = true
	s.wipeLater(key[:])
	return key
}

// wipeLater has a secret zeroed when the session ends.
func (s *session) wipeLater(secret []byte) { s.secrets = append(s.secrets, secret) }

var collecting sync.Mutex

func (s *session) tidy() {
	for _, secret := range s.secrets {
		clear(secret)
	}
	if s.derived && collecting.TryLock() {
		runtime.GC()
		collecting.Unlock()
	}
	s.idle.Reset(idleAfter)
}
