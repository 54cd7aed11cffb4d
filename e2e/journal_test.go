//go:build vm

package e2e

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
	for text := range strings.Lines(g.run("journalctl --sync; journalctl -q -o json KEYRHYTHM_SERVICE=" + service)) {
		var next decision
		g.must(json.Unmarshal([]byte(text), &next))
		decisions = append(decisions, next)
	}
	return decisions
}

// decided requires the verdict of the service's latest decision.
func (g *guest) decided(service, verdict string) decision {
	g.Helper()
	decisions := g.decisions(service)
	if len(decisions) == 0 || decisions[len(decisions)-1].Verdict != verdict {
		g.Fatalf("want %s last among %+v", verdict, decisions)
	}
	return decisions[len(decisions)-1]
}
