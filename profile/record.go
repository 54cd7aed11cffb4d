// Package profile is what is kept for each account, and how it is kept.
//
// It is spread over several places, so that the failure of one strands nobody.
// The store (bbolt) holds records, whose keys and timings are encrypted. Marker
// files tell the PAM module who is enrolled, with or without a daemon. Recovery
// codes have files of their own, which outlast a damaged store and
// can be spent on a full disk.
//
// Each format has its own version. migrate.go reads the earlier ones.
package profile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"keyrhythm/account"
	"keyrhythm/policy"
)

// The versions that are written.
const (
	storeVersion  = 2
	sealVersion   = 2
	codesVersion  = 1
	backupVersion = 2
)

const maxDecisions = 50

// Summary is the part of a record that needs no password to read.
type Summary struct {
	account.Account

	Enrolled time.Time `json:"enrolled"`
	Changed  time.Time `json:"changed"` // of two copies of one enrollment, the later wins an import
	LastSeen time.Time `json:"last_seen,omitzero"`
	// CodesIssued names the recovery codes that were last delivered to someone who had proved to be the owner.
	CodesIssued int64 `json:"codes_issued,omitzero"`
	// Revision counts the changes of password, phrase, histories and codes. Each ends any proof that was given before it.
	Revision int `json:"revision,omitzero"`

	account.Contents
	Entries   int      `json:"entries"`
	Keyboards []string `json:"keyboards,omitzero"`

	Unreported     Unreported `json:"unreported,omitzero"`
	Untold         []Change   `json:"changes,omitzero"`
	RecentOutcomes string     `json:"lately,omitzero"` // a policy.Outcome for each of the latest logins

	// GrantedUntil is a grant of format 1, and VoidedGrant the end of one that came with no codes and so admits nobody.
	GrantedUntil time.Time `json:"granted_until,omitzero"`
	VoidedGrant  time.Time `json:"voided_grant,omitzero"`
}

// Change is something that was done to a profile or its codes.
type Change struct {
	What string    `json:"what"`
	At   time.Time `json:"at"`
}

// Tell keeps a change until the owner has heard of it. Of each kind, the latest is kept.
func (s *Summary) Tell(what string, now time.Time) {
	s.Untold = append(slices.DeleteFunc(slices.Clone(s.Untold), func(c Change) bool { return c.What == what }), Change{what, now.Truncate(time.Second)})
}

// Unreported counts the logins with the right password and another rhythm that the owner has yet to hear of.
type Unreported struct {
	Count   int       `json:"count"`
	Last    time.Time `json:"last"`
	Service string    `json:"service"`
}

// Count adds a login's outcome, and forgets the oldest.
func (s *Summary) Count(outcome policy.Outcome) {
	if outcome != "" {
		s.RecentOutcomes = s.RecentOutcomes[max(0, len(s.RecentOutcomes)+1-maxDecisions):] + string(outcome)
	}
}

// Doubted reports whether the latest login did not pass at once.
func (s *Summary) Doubted() bool {
	return s.RecentOutcomes != "" && !strings.HasSuffix(s.RecentOutcomes, string(policy.PassedAtOnce))
}

// NotePassword records whether the password in force is one whose typing the profile does not hold.
func (s *Summary) NotePassword(changed bool) {
	if changed && !s.PasswordChanged {
		s.Revision++
	}
	s.PasswordChanged = changed
}

// Counted is how many of the latest logins had an outcome.
func (s *Summary) Counted(outcome policy.Outcome) int {
	return strings.Count(s.RecentOutcomes, string(outcome))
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

// EnrollmentID tells one enrollment from every other, on any machine. It is empty for no record.
type EnrollmentID string

// Enrollment returns the record's id. Each enrollment draws a new salt and keeps it, so the id is taken from that.
func (r *Record) Enrollment() EnrollmentID {
	if r == nil {
		return ""
	}
	digest := sha256.Sum256(r.Seal.Salt)
	return EnrollmentID(hex.EncodeToString(digest[:12]))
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
