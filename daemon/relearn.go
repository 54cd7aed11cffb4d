package daemon

import (
	"maps"
	"sync"
	"time"

	"keyrhythm/capture"
	"keyrhythm/policy"
)

// After a recovery code, any real typing of the password passes and is learned, within these limits.
const (
	relearnPeriod  = time.Hour
	relearnEntries = policy.EnrollmentSize
)

// relearnKey confines a period to the keyboard, or to one user's or host's
// terminals, so that a code used at the desk opens nothing over the network.
type relearnKey struct {
	account    string
	path       policy.Path
	realUID    uint32
	remoteHost string
}

func (a *attempt) relearnKey(path policy.Path) relearnKey {
	if path == policy.Keyboard {
		return relearnKey{account: a.owner.Name, path: path}
	}
	return relearnKey{a.owner.Name, path, a.caller.realUID, a.caller.remoteHost}
}

// relearning lives in memory, so that it needs no store and a restart ends it.
type relearning struct {
	mu      sync.Mutex
	periods map[relearnKey]period
}

type period struct {
	until time.Duration
	left  int
}

func (p period) open() bool { return p.left > 0 && capture.Uptime() < p.until }

func (r *relearning) start(key relearnKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.periods == nil {
		r.periods = map[relearnKey]period{}
	}
	r.periods[key] = period{capture.Uptime() + relearnPeriod, relearnEntries}
}

func (r *relearning) active(key relearnKey) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.periods[key].open()
}

// spend uses up one of the period's entries, if it is open.
func (r *relearning) spend(key relearnKey) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	current := r.periods[key]
	if !current.open() {
		return false
	}
	r.periods[key] = period{current.until, current.left - 1}
	return true
}

func (r *relearning) end(account string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.periods, func(key relearnKey, _ period) bool { return key.account == account })
}
