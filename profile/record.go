// Package profile is what is kept for each account, and how it is kept.
//
// There are three places, so that the failure of one strands nobody. The store
// (bbolt) holds records, whose keys and timings are sealed with the account's
// password. Marker files tell the PAM module who is enrolled, with or without
// a daemon. Recovery codes have files of their own, which outlast a damaged
// store and can be spent on a full disk.
package profile

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"keyrhythm/policy"
)

// Format is the version of everything that this package stores and exports.
const Format = 1

const (
	maxName      = 200 // pam/markers.c has the same limit
	maxDecisions = 50
)

// Identity is a system account. A profile belongs to the name and the uid together.
type Identity struct {
	Name string `json:"name"`
	UID  uint32 `json:"uid"`
}

// Valid reports whether the account can be enrolled.
func (id Identity) Valid() bool {
	return id.Name != "" && len(id.Name) <= maxName && utf8.ValidString(id.Name) && id.UID != ^uint32(0) &&
		!strings.ContainsFunc(id.Name, func(r rune) bool { return r == '/' || unicode.IsControl(r) })
}

// Account is the part of a record that needs no password to read.
type Account struct {
	Identity
	Mode       string            `json:"mode,omitzero"`       // empty follows the configuration
	Strictness policy.Strictness `json:"strictness,omitzero"` // likewise

	// An enrollment on trial is only observed, until a real login passes on TrialPath.
	OnTrial   bool        `json:"on_trial,omitzero"`
	TrialPath policy.Path `json:"trial_path,omitzero"`

	Enrolled     time.Time `json:"enrolled"`
	Changed      time.Time `json:"changed"` // the later of two copies wins an import
	LastSeen     time.Time `json:"last_seen,omitzero"`
	PausedUntil  time.Time `json:"paused_until,omitzero"`
	GrantedUntil time.Time `json:"granted_until,omitzero"`

	Entries   int              `json:"entries"`
	Keyboards []string         `json:"keyboards,omitzero"`
	Streaks   [2]policy.Streak `json:"streaks,omitzero"` // by policy.Path
	Untold    Untold           `json:"untold,omitzero"`
}

// Untold counts the refusals of the right password that the owner has yet to hear of.
type Untold struct {
	Count   int       `json:"count"`
	Last    time.Time `json:"last"`
	Service string    `json:"service"`
}

// Rejections is the length of the streak, over both paths.
func (a *Account) Rejections() int {
	return a.Streaks[policy.Keyboard].Rejections + a.Streaks[policy.Terminal].Rejections
}

// Decision is one attempt and what came of it.
type Decision struct {
	At         time.Time `json:"at"`
	Service    string    `json:"service"`
	TTY        string    `json:"tty,omitzero"`
	RemoteHost string    `json:"remote_host,omitzero"`
	Keyboard   string    `json:"keyboard,omitzero"`
	Verdict    string    `json:"verdict"`
	Reason     string    `json:"reason"`
	Score      *float64  `json:"score,omitempty"`
	Threshold  *float64  `json:"threshold,omitempty"`
}

// Record is all that the store holds for an account.
type Record struct {
	Account
	Seal   Seal
	Recent []byte // a line of JSON for each decision, which a login need not parse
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
