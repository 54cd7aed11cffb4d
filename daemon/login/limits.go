package login

import (
	"maps"
	"sync"
	"time"

	"keyrhythm/daemon/caller"
)

// rateLimit allows a burst of tries from each source, and then one every interval.
type rateLimit struct {
	burst    int
	interval time.Duration
	uptime   func() time.Duration

	mu    sync.Mutex
	debts map[caller.Source]debt
}

type debt struct {
	paidAt  time.Duration
	refused bool
}

func newRateLimit(burst int, interval time.Duration, uptime func() time.Duration) *rateLimit {
	return &rateLimit{burst: burst, interval: interval, uptime: uptime, debts: map[caller.Source]debt{}}
}

// take charges one try. Of a run of refusals only the first is worth logging, or a flood would fill the journal.
func (l *rateLimit) take(from caller.Source) (allowed, repeatedRefusal bool) {
	const tidyAbove = 4096
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.uptime()
	if len(l.debts) > tidyAbove {
		maps.DeleteFunc(l.debts, func(_ caller.Source, d debt) bool { return d.paidAt <= now })
	}
	old := l.debts[from]
	paidAt := max(old.paidAt, now) + l.interval
	if paidAt-now > time.Duration(l.burst)*l.interval {
		l.debts[from] = debt{paidAt: old.paidAt, refused: true}
		return false, old.refused
	}
	l.debts[from] = debt{paidAt: paidAt}
	return true, false
}

// refund takes back the charge for a try that succeeded.
func (l *rateLimit) refund(from caller.Source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.debts[from] = debt{paidAt: l.debts[from].paidAt - l.interval}
}

// forgive clears every debt on an account.
func (l *rateLimit) forgive(account string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.debts, func(from caller.Source, _ debt) bool { return from.Account == account })
}
