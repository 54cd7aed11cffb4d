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
	refused  = "refused" // with no typing scored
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

// decidedFor is decided, with the reason too.
func (g *guest) decidedFor(service, verdict, reason string) {
	g.Helper()
	if got := g.decided(service, verdict); got.Reason != reason {
		g.Fatalf("want the reason %q in %+v", reason, got)
	}
}

// The ids that alerts are written to match.
const (
	lockedOutID = "2e84d9b7f35a4c18b6c0e19d7a52f8e3"
	bypassedID  = "a70c5f13e6924b8d91d4c82b3e6f05a9"
)

// warnedOnce requires that the journal has one line with this id, a warning about alice, and returns its fields.
func (g *guest) warnedOnce(id string) string {
	g.Helper()
	query := "journalctl -q -o json --output-fields=PRIORITY,KEYRHYTHM_ACCOUNT,KEYRHYTHM_SERVICE,KEYRHYTHM_BY MESSAGE_ID=" + id
	var fields string
	if !eventually(func() bool { fields = g.run(query); return fields != "" }) {
		g.Fatalf("the journal has no line with the id %s", id)
	}
	g.lacks(fields, `\n`)
	g.match(fields, `"PRIORITY":"4"`)
	g.match(fields, `"KEYRHYTHM_ACCOUNT":"alice"`)
	return fields
}
