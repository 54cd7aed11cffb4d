// Package profile is what is kept for each account, and how it is kept.
//
// It is spread over several places, so that the failure of one strands nobody.
// The store (bbolt) holds records, whose keys and timings are encrypted. Marker
// files tell the PAM module who is enrolled, with or without a daemon. Recovery
// codes and grants have files of their own, which outlast a damaged store and
// can be spent on a full disk.
//
// Each format has its own version. migrate.go reads the earlier ones.
package profile

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"keyrhythm/account"
)

// The versions that are written.
const (
	storeVersion  = 2
	sealVersion   = 2
	codesVersion  = 1
	grantVersion  = 1
	backupVersion = 2
)

const maxDecisions = 50

// Summary is the part of a record that needs no password to read.
type Summary struct {
	account.Account

	Enrolled time.Time `json:"enrolled"`
	Changed  time.Time `json:"changed"` // of two copies of one enrollment, the later wins an import
	LastSeen time.Time `json:"last_seen,omitzero"`
	// CodesIssued names the recovery codes that were delivered with this enrollment.
	CodesIssued int64 `json:"codes_issued,omitzero"`

	Entries         int      `json:"entries"`
	Keyboards       []string `json:"keyboards,omitzero"`
	HasPhrase       bool     `json:"has_phrase,omitzero"`
	PhraseSuggested bool     `json:"phrase_suggested,omitzero"`
	PasswordChanged bool     `json:"password_changed,omitzero"` // to one that does not open the seal

	Unreported Unreported `json:"unreported,omitzero"`
	Lately     string     `json:"lately,omitzero"` // an Outcome for each of the latest logins

	// GrantedUntil is a grant from a format 1 store that has yet to be moved to its own file.
	GrantedUntil time.Time `json:"granted_until,omitzero"`
}

// Unreported counts the refusals of the right password that the owner has yet to hear of.
type Unreported struct {
	Count   int       `json:"count"`
	Last    time.Time `json:"last"`
	Service string    `json:"service"`
}

// Outcome is how a whole login went, or would have.
type Outcome string

// The outcomes.
const (
	PassedAtOnce Outcome = "p"
	AskedForMore Outcome = "a"
	Recovered    Outcome = "c"
	Refused      Outcome = "r"
)

// Count adds a login's outcome, and forgets the oldest.
func (s *Summary) Count(outcome Outcome) {
	s.Lately = s.Lately[max(0, len(s.Lately)+1-maxDecisions):] + string(outcome)
}

// Decision is one try and what came of it.
type Decision struct {
	At         time.Time `json:"at"`
	Service    string    `json:"service"`
	TTY        string    `json:"tty,omitzero"`
	RemoteHost string    `json:"remote_host,omitzero"`
	Keyboard   string    `json:"keyboard,omitzero"`
	Verdict    string    `json:"verdict"`
	Reason     string    `json:"reason"`
	Score      *float64  `json:"score,omitempty"`
	Combined   *float64  `json:"combined,omitempty"`
	Threshold  *float64  `json:"threshold,omitempty"`
	// Uncounted marks a try that cost nothing, on an account where tries should.
	// Its user is not shown how it went, or a thief could practise.
	Uncounted bool `json:"uncounted,omitzero"`
}

// Record is all that the store holds for an account.
type Record struct {
	Summary
	Seal      Seal
	PhraseBox []byte // the phrase and its histories, under the phrase key
	Recent    []byte // a line of JSON for each decision, which a login need not parse
}

// Note adds a decision, and forgets the oldest.
func (r *Record) Note(decision Decision) {
	line, err := json.Marshal(decision)
	if err != nil {
		return
	}
	lines := append(slices.Collect(bytes.Lines(r.Recent)), append(line, '\n'))
	r.Recent = bytes.Join(lines[max(0, len(lines)-maxDecisions):], nil)
	r.LastSeen = decision.At
}

// Decisions returns the recent decisions, oldest first.
func (r *Record) Decisions() []Decision {
	var decisions []Decision
	for line := range bytes.Lines(r.Recent) {
		var decision Decision
		if json.Unmarshal(line, &decision) == nil {
			decisions = append(decisions, decision)
		}
	}
	return decisions
}
