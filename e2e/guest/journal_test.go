//go:build vm

package guest

import (
	"encoding/json"
	"strings"
)

// decision is a line of the daemon's journal.
type decision struct {
	Account string `json:"KEYRHYTHM_ACCOUNT"`
	Service string `json:"KEYRHYTHM_SERVICE"`
	TTY     string `json:"KEYRHYTHM_TTY"`
	Host    string `json:"KEYRHYTHM_RHOST"`
	Caller  string `json:"KEYRHYTHM_RUSER"`
	Verdict string `json:"KEYRHYTHM_VERDICT"`
	Reason  string `json:"KEYRHYTHM_REASON"`
}

const (
	accepted = "accepted"
	rejected = "rejected"
	skipped  = "skipped"
)

func (g *guest) decisions(service string) []decision {
	g.Helper()
	var decisions []decision
	for text := range strings.Lines(g.run("journalctl -q -o json KEYRHYTHM_SERVICE=" + service)) {
		var next decision
		g.must(json.Unmarshal([]byte(text), &next))
		if next.Verdict != "" {
			decisions = append(decisions, next)
		}
	}
	return decisions
}

// decided requires that the service's latest decision is a new one, with this
// verdict. It waits, since the daemon replies first and logs after.
func (g *guest) decided(service, verdict string) decision {
	g.Helper()
	var decisions []decision
	if !eventually(func() bool {
		decisions = g.decisions(service)
		return len(decisions) > g.seen[service] && decisions[len(decisions)-1].Verdict == verdict
	}) {
		g.Fatalf("want %s last, after the first %d of %+v", verdict, g.seen[service], decisions)
	}
	g.seen[service] = len(decisions)
	return decisions[len(decisions)-1]
}
