package account

import (
	"cmp"
	"slices"
	"time"
)

// State is how an account stands.
type State string

// The states of an account that has a record.
const (
	Learning State = "learning" // logins build the profile, and none is refused
	Ready    State = "ready"    // the same, but setup has only to add a phrase and codes
	Overdue  State = "overdue"  // enforced with what profile it has, which may be none
	Trial    State = "trial"    // nothing is refused until a real login has passed
	Observed State = "observed" // logins are scored, and none is refused
	Paused   State = "paused"   // the same for a while, and nothing is learned
	Enforced State = "enforced"
	Locked   State = "locked" // no typing passes on a path, and no login has since on the other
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
	if a.IsPaused(now) && state != Observed {
		return Paused
	}
	return state
}

// unpaused is the state that holds once any pause is over. It decides what
// needs proof, or a thief could make a pause permanent.
func (a *Account) unpaused(s Settings, now time.Time) State {
	if deadline, required := a.Deadline(s); required && !now.Before(deadline) && a.enforcedAnywhere(s) {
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
	case a.Streaks.LockedOut():
		return Locked
	}
	return Enforced
}

// IsPaused reports whether a pause is running.
func (a *Account) IsPaused(now time.Time) bool {
	return Rule{Pause, a.PausedUntil.Unix()}.At(now) == Observe
}

// LastDayIsLeft reports whether the next login of an overdue account starts its last day.
func (a *Account) LastDayIsLeft(s Settings, now time.Time) bool {
	return a.State(s, now) == Overdue && !a.Learned() && a.LastDayFrom.IsZero()
}

// Learned reports whether ordinary logins have built a profile that can be relied on.
func (a *Account) Learned() bool {
	return a.Stage == StageLearning && a.Progress.NotReadyReason() == ""
}

// Deadline is when an account that is required to enroll must have finished.
func (a *Account) Deadline(s Settings) (deadline time.Time, required bool) {
	if !a.Required(s) || a.Stage == StageConfirmed || a.RequiredSince.IsZero() {
		return time.Time{}, false
	}
	deadline = slices.MaxFunc([]time.Time{a.RequiredSince.Add(s.Grace), a.GraceUntil, a.LastDayFrom.Add(day)}, time.Time.Compare)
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
	for service, mode := range services {
		if mode == ModeEnforce && !slices.Contains(s.Exempt, service) {
			return true
		}
	}
	return mode == ModeEnforce
}

// GuardsPassword reports whether the profile follows a change of the password only after a login's proof.
func (a *Account) GuardsPassword(s Settings, now time.Time) bool {
	if a.Stage == StageConfirmed {
		return !a.OnlyObserved
	}
	return a.unpaused(s, now) == Overdue && !a.LastDayIsLeft(s, now)
}

// LearnsFromMatch reports whether a login that matches teaches the profile. Where failures are
// not counted a thief has endless tries, and one would pass by luck.
func (a *Account) LearnsFromMatch(counted bool, s Settings, now time.Time) bool {
	state := a.State(s, now)
	return counted && (state == Enforced || state == Overdue && a.Learned()) || state == Observed && a.OnlyObserved
}
