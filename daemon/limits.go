package daemon

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"keyrhythm/capture"
)

const (
	connectionsPerUser   = 16
	connectionsPerSetuid = 64  // su, sudo and passwd run by one user
	strangerConnections  = 256 // of all unprivileged users who are not enrolled, who may own many uids
)

// connectionLimits counts the open connections of everyone but root.
type connectionLimits struct {
	mu        sync.Mutex
	open      map[connectionOwner]int
	strangers atomic.Int32
}

type connectionOwner struct {
	uid    uint32
	setuid bool
}

// change adds to an owner's count, and returns the new count.
func (l *connectionLimits) change(owner connectionOwner, by int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = map[connectionOwner]int{}
	}
	l.open[owner] += by
	count := l.open[owner]
	if count == 0 {
		delete(l.open, owner)
	}
	return count
}

// source is who a rate limit is charged to. It keeps one caller's failures
// from slowing another's logins, or the same caller's at another account.
type source struct {
	account        string
	realUID        uint32
	trusted, local bool
	remoteHost     string
}

// rateLimit allows a burst of tries from each source, and then one every interval.
type rateLimit struct {
	burst    int
	interval time.Duration

	mu    sync.Mutex
	debts map[source]debt
}

type debt struct {
	paidAt  time.Duration // on the uptime clock, which nobody can set
	refused bool
}

func newRateLimit(burst int, interval time.Duration) *rateLimit {
	return &rateLimit{burst: burst, interval: interval, debts: map[source]debt{}}
}

// take charges one try. Of a run of refusals only the first is news, so that a flood cannot fill the journal.
func (l *rateLimit) take(from source) (allowed, news bool) {
	const tidyAbove = 4096
	l.mu.Lock()
	defer l.mu.Unlock()
	now := capture.Uptime()
	if len(l.debts) > tidyAbove {
		maps.DeleteFunc(l.debts, func(_ source, d debt) bool { return d.paidAt <= now })
	}
	old := l.debts[from]
	paidAt := max(old.paidAt, now) + l.interval
	if paidAt-now > time.Duration(l.burst)*l.interval {
		l.debts[from] = debt{paidAt: old.paidAt, refused: true}
		return false, !old.refused
	}
	l.debts[from] = debt{paidAt: paidAt}
	return true, true
}

// refund takes back the charge for a try that succeeded.
func (l *rateLimit) refund(from source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.debts[from] = debt{paidAt: l.debts[from].paidAt - l.interval}
}

// forgive clears every debt on an account.
func (l *rateLimit) forgive(account string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.debts, func(from source, _ debt) bool { return from.account == account })
}
