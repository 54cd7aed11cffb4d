package admin

import (
	"slices"
	"time"

	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/caller"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

func (r *request) decisionsOf(record *profile.Record) []wire.Decision {
	decisions := []wire.Decision{}
	for _, d := range record.Decisions() {
		if d.Uncounted && !r.Caller.Root {
			d.Verdict, d.Reason, d.Score, d.Combined, d.Threshold = string(wire.Skipped), "not-enforced", nil, nil, nil
		}
		decisions = append(decisions, wire.Decision{
			At: d.At, User: record.Name, Service: d.Service, TTY: d.TTY, RemoteHost: d.RemoteHost, Keyboard: d.Keyboard,
			Verdict: wire.VerdictName(d.Verdict), Reason: d.Reason, Score: d.Score, Combined: d.Combined, Threshold: d.Threshold,
		})
	}
	return decisions
}

// log sends the latest Count decisions of the last Duration.
func (r *request) log() error {
	all, err := r.selected()
	if err != nil {
		return err
	}
	if len(all) == 0 && !r.Everyone {
		return accounts.NotEnrolled(caller.Printable(r.Target.Name))
	}
	var since time.Time
	if r.Duration > 0 {
		since = r.Accounts.Clock.Now().Add(-r.Duration)
	}
	wanted := min(max(r.Count, 1), wire.LongestLog)
	slices.SortFunc(all, func(a, b listed) int { return b.LastSeen.Compare(a.LastSeen) })
	decisions := []wire.Decision{}
	trim := func() {
		slices.SortStableFunc(decisions, func(a, b wire.Decision) int { return a.At.Compare(b.At) })
		if len(decisions) > wanted {
			decisions = decisions[len(decisions)-wanted:]
			since = decisions[0].At
		}
	}
	for _, l := range all {
		if r.Everyone && !l.LastSeen.After(since) {
			break
		}
		_ = r.Accounts.With(l.Identity, func(h *accounts.LockedAccount) error {
			if h.Record != nil {
				decisions = append(decisions, slices.DeleteFunc(r.decisionsOf(h.Record), func(d wire.Decision) bool { return d.At.Before(since) })...)
			}
			return nil
		})
		if len(decisions) > 2*wanted {
			trim()
		}
	}
	trim()
	return wire.WriteData(r.Conn, decisions)
}
