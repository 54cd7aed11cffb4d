// Package account is an account's life-cycle: its states, the events that move
// it between them, and what each state enforces and permits. It is pure, with
// the time passed in.
//
// State is the only place where stored facts become a state. Markers (marker.go),
// permissions (permission.go), what is left to do (tasks.go) and reports all derive from it.
package account

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"keyrhythm/policy"
)

// NoUID stands for an account that the system cannot look up, whose profile may still exist.
const NoUID = ^uint32(0)

const maxName = 200 // pam/markers.c has the same limit

// Identity is a system account. A profile belongs to the name and the uid together.
type Identity struct {
	Name string `json:"name"`
	UID  uint32 `json:"uid"`
}

// Valid reports whether the account can be enrolled.
func (id Identity) Valid() bool { return ValidName(id.Name) && id.UID != NoUID }

// ValidName reports whether a name can be part of a file's name and of a line of text.
func ValidName(name string) bool {
	return name != "" && len(name) <= maxName && utf8.ValidString(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r == '/' || unicode.IsControl(r) })
}

// Stage is how far an enrollment has come.
type Stage string

// The stages.
const (
	StageLearning  Stage = "learning"  // from ordinary logins
	StageTrial     Stage = "trial"     // enrolled, but no real login has shown that it works
	StageConfirmed Stage = "confirmed" // it can be enforced
)

// Mode says whether verdicts are acted on.
type Mode string

// The modes.
const (
	ModeObserve Mode = "observe"
	ModeEnforce Mode = "enforce"
)

// PhraseUse says when the phrase is asked for.
type PhraseUse string

// The uses of the phrase.
const (
	WhenUnsure PhraseUse = "when-unsure"
	Always     PhraseUse = "always"
)

// The values of each setting, from laxest to strictest.
var (
	Modes      = []Mode{ModeObserve, ModeEnforce}
	PhraseUses = []PhraseUse{WhenUnsure, Always}
)

// Overrides are the settings that root has made for one account. An empty one follows the configuration.
type Overrides struct {
	Mode       Mode              `json:"mode,omitzero"`
	Strictness policy.Strictness `json:"strictness,omitzero"`
	Phrase     PhraseUse         `json:"phrase,omitzero"`
}

// Account is the stored facts that a state is derived from.
type Account struct {
	Identity
	Overrides
	Groups []string `json:"groups,omitzero"` // those that the configuration names, as last looked up

	Stage     Stage       `json:"stage"`
	TrialPath policy.Path `json:"trial_path,omitzero"` // where a login must pass to end the trial
	Progress  Progress    `json:"progress,omitzero"`
	// OnlyObserved marks a finished profile that has never been enforced. Only that learns while it is observed.
	OnlyObserved bool `json:"only_observed,omitzero"`

	RequiredSince time.Time      `json:"required_since,omitzero"`
	GraceUntil    time.Time      `json:"grace_until,omitzero"`   // if root has extended it
	LastDayFrom   time.Time      `json:"last_day_from,omitzero"` // the first login past the deadline
	PausedUntil   time.Time      `json:"paused_until,omitzero"`
	Streaks       policy.Streaks `json:"streaks,omitzero"`
}

// Settings is what the configuration says of one account.
type Settings struct {
	Mode        Mode
	Services    map[string]Mode // where the mode differs
	Exempt      []string        // services
	SelfService bool
	AutoEnroll  bool
	Required    bool
	Grace       time.Duration
}
