package daemon

import (
	"runtime"
	"runtime/debug"
	"time"
)

const (
	idleAfter   = 2 * time.Second
	memoryLimit = 96 << 20
)

// tuneMemory makes the collector run after a key derivation, not during one
// and not on a timer, so that it neither slows a login nor wakes an idle daemon.
func tuneMemory() {
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(memoryLimit)
}

// releaseMemory hands freed memory back to the kernel, and with it whatever
// Argon2 and the detectors left there.
func (d *daemon) releaseMemory() {
	d.accounts.Store.ReleasePages()
	debug.FreeOSMemory()
}

// tidy follows each connection.
func (d *daemon) tidy() {
	if d.collecting.TryLock() {
		if d.logins.TakeDerived() {
			runtime.GC()
		}
		d.collecting.Unlock()
	}
	d.idle.Reset(idleAfter)
}
