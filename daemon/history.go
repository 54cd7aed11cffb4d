package daemon

import (
	"slices"
	"time"

	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

func decisionsOf(record *profile.Record) []wire.Decision {
	decisions := []wire.Decision{}
	for _, d := range record.Decisions() {
		decisions = append(decisions, wire.Decision{
			At: d.At, User: record.Name, Service: d.Service, TTY: d.TTY, RemoteHost: d.RemoteHost, Keyboard: d.Keyboard,
			Verdict: d.Verdict, Reason: d.Reason, Score: d.Score, Threshold: d.Threshold,
		})
	}
	return decisions
}

// history sends the latest Count decisions of the last Duration.
func (s *session) history(command wire.Command) error {
	accounts, _, err := s.accountsFor(command)
	if err != nil {
		return err
	}
	if len(accounts) == 0 && !command.Everyone {
		return s.notEnrolled()
	}
	var since time.Time
	if command.Duration > 0 {
		since = time.Now().Add(-command.Duration)
	}
	wanted := min(max(command.Count, 1), wire.LongestLog)
	slices.SortFunc(accounts, func(a, b profile.Account) int { return b.LastSeen.Compare(a.LastSeen) })
	decisions := []wire.Decision{}
	trim := func() {
		slices.SortStableFunc(decisions, func(a, b wire.Decision) int { return a.At.Compare(b.At) })
		if len(decisions) > wanted {
			decisions = decisions[len(decisions)-wanted:]
			since = decisions[0].At
		}
	}
	for _, account := range accounts {
		if command.Everyone && !account.LastSeen.After(since) {
			break
		}
		if record, err := s.settledRecord(account.Name); err == nil {
			decisions = append(decisions, slices.DeleteFunc(decisionsOf(record), func(d wire.Decision) bool { return d.At.Before(since) })...)
		}
		if len(decisions) > 2*wanted {
			trim()
		}
	}
	trim()
	return wire.WriteData(s, decisions)
}
