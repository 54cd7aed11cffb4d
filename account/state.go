package account

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"keyrhythm/policy"
)

// State is how an account stands.
type State string

// The states of an account that has a record.
const (
	Learning State = "learning" // logins build the profile, and none is refused
	Ready    State = "ready"    // the next login that matches is offered the rest of the enrollment
	Overdue  State = "overdue"  // it must finish enrolling to log in
	Trial    State = "trial"    // nothing is refused until a real login has passed
	Observed State = "observed" // logins are scored, and none is refused
	Paused   State = "paused"   // the same for a while, and nothing is learned
	Enforced State = "enforced"
	Locked   State = "locked" // no typing passes on either path
)

// The states that no record can hold.
const (
	Unenrolled State = "unenrolled"
	Damaged    State = "damaged"  // a marker whose record cannot be read
	Disabled   State = "disabled" // the whole machine is
)

// State derives the account's state.
func (a *Account) State(s Settings, now time.Time) State {
	state := a.unpaused(s, now)
	if now.Before(a.PausedUntil) && state != Observed {
		return Paused
	}
	return state
}

// unpaused is the state that holds once any pause is over. It decides what
// needs proof, or a thief could make a pause permanent.
func (a *Account) unpaused(s Settings, now time.Time) State {
	if deadline, required := a.Deadline(s); required && !now.Before(deadline) {
		return Overdue
	}
	switch {
	case a.Learned():
		return Ready
	case a.Stage == StageLearning:
		return Learning
	case a.Stage == StageTrial:
		return Trial
	case !a.enforcedAnywhere(s):
		return Observed
	case a.Streaks[policy.Keyboard].Locked && a.Streaks[policy.Terminal].Locked:
		return Locked
	}
	return Enforced
}

// Learned reports whether ordinary logins have built a profile that can be relied on.
func (a *Account) Learned() bool { return a.Stage == StageLearning && a.Progress.Obstacle() == "" }

// Deadline is when an account that is required to enroll must have finished.
func (a *Account) Deadline(s Settings) (deadline time.Time, required bool) {
	if !a.Required(s) || a.Stage == StageConfirmed || a.RequiredSince.IsZero() {
		return time.Time{}, false
	}
	if deadline = a.RequiredSince.Add(s.Grace); a.GraceUntil.After(deadline) {
		deadline = a.GraceUntil
	}
	return deadline.Truncate(time.Second), true
}

// Required reports whether the account must stay enrolled. Root never must.
func (a *Account) Required(s Settings) bool { return s.Required && a.UID != 0 }

// modes returns the account's mode, and the services where it differs.
func (a *Account) modes(s Settings) (Mode, map[string]Mode) {
	if a.Mode != "" || a.UID == 0 { // enforcing root takes a command of its own
		return cmp.Or(a.Mode, ModeObserve), nil
	}
	return s.Mode, s.Services
}

func (a *Account) enforcedAnywhere(s Settings) bool {
	mode, services := a.modes(s)
	return mode == ModeEnforce || slices.Contains(slices.Collect(maps.Values(services)), ModeEnforce)
}

// GuardsPassword reports whether a change of the password needs what a login needs.
func (s State) GuardsPassword() bool {
	return s == Paused || s == Enforced || s == Locked || s == Damaged
}

// Teaching says which logins the profile learns from.
type Teaching uint8

// What a state teaches.
const (
	TeachNothing Teaching = iota
	TeachPasses
	TeachEverything
)

// Teaches says what is learned in the state. In a pause or a trial a thief has
// endless tries, and one would pass by luck, so nothing is learned there.
func (s State) Teaches() Teaching {
	switch s {
	case Learning, Ready:
		return TeachEverything
	case Observed, Enforced, Locked:
		return TeachPasses
	default:
		return TeachNothing
	}
}
