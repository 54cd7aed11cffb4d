package login

import (
	"maps"
	"sync"
	"time"

	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/conversation"
	"keyrhythm/policy"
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
	paidAt time.Duration
	last   allowance
}

func newRateLimit(burst int, interval time.Duration, uptime func() time.Duration) *rateLimit {
	return &rateLimit{burst: burst, interval: interval, uptime: uptime, debts: map[caller.Source]debt{}}
}

// allowance is what a rate limit says of a try. Of a run of refusals, only the first is worth logging.
type allowance uint8

const (
	allowed allowance = iota
	refused
	refusedAgain
)

// Limit keeps a user who needs no proof from wearing out the disk and the journal.
func (s *Service) Limit(conn *conversation.Conn) error {
	if !conn.Caller.Root && s.attempts.take(conn.Caller.Source(conn.Target.Name)) != allowed {
		return Refusal(policy.TooFast)
	}
	return nil
}

// take charges one try.
func (l *rateLimit) take(from caller.Source) allowance {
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
		l.debts[from] = debt{paidAt: old.paidAt, last: min(old.last+1, refusedAgain)}
		return l.debts[from].last
	}
	l.debts[from] = debt{paidAt: paidAt}
	return allowed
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
