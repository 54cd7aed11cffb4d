package account

import (
	"time"

	"keyrhythm/policy"
)

const (
	day = 24 * time.Hour
	// LongestPause bounds a pause. pam/markers.c has the same limit.
	LongestPause = 90 * day
)

// FirstSeen is the account of someone who is to be learned from their logins.
// It is false if the configuration asks for no such thing.
func FirstSeen(id Identity, groups []string, s Settings, now time.Time) (Account, bool) {
	a := Account{Identity: id, Groups: groups, Stage: StageLearning}
	a.Seen(s, now)
	return a, a.Wanted(s)
}

// Wanted is false for an account that is being learned though the configuration no longer asks for it.
func (a *Account) Wanted(s Settings) bool {
	return a.Stage != StageLearning || s.AutoEnroll || a.Required(s)
}

// Seen notes a login of an account that is required to enroll. The first starts the grace period. The first
// past the deadline starts one last day, so that leave or a wrong clock strands nobody.
func (a *Account) Seen(s Settings, now time.Time) (changed bool) {
	if a.Required(s) && a.Stage != StageConfirmed && a.RequiredSince.IsZero() {
		a.RequiredSince, changed = now, true
	}
	if a.LastDayIsLeft(s, now) {
		a.LastDayFrom, changed = now, true
	}
	return changed
}

// Follow makes lasting what the clock and the settings have brought about, so that setting either back
// revives nothing. A time that lies too far ahead was written while the clock was fast.
func (a *Account) Follow(s Settings, now time.Time) (changed bool) {
	reset := func(moment *time.Time, to time.Time, needed bool) {
		if needed && !moment.IsZero() {
			*moment, changed = to, true
		}
	}
	reset(&a.PausedUntil, time.Time{}, !a.IsPaused(now))
	reset(&a.RequiredSince, now, a.RequiredSince.Sub(now) > day)
	reset(&a.LastDayFrom, time.Time{}, a.LastDayFrom.Sub(now) > day)
	reset(&a.GraceUntil, now.Add(s.Grace), a.GraceUntil.Sub(now) > 2*s.Grace+LongestPause)
	for _, moment := range []*time.Time{&a.RequiredSince, &a.GraceUntil, &a.LastDayFrom} {
		reset(moment, time.Time{}, !a.Required(s))
	}
	if a.OnlyObserved && a.enforcedAnywhere(s) {
		a.OnlyObserved, changed = false, true
	}
	return changed
}

// Enroll starts a new profile. Any program that runs as the user could have made
// one, and a terminal's timing may not hold at a login, so those start on trial.
// Settings and the grace period outlast the old profile.
func (a *Account) Enroll(byRoot bool, path policy.Path, s Settings) {
	a.Stage, a.TrialPath, a.Progress = StageTrial, path, Progress{}
	a.PausedUntil, a.Streaks = time.Time{}, policy.Streaks{}
	if byRoot && path == policy.Keyboard {
		a.Confirm(s)
	}
}

// EndsTrial reports whether a real login that passed on this path confirms the enrollment.
func (a *Account) EndsTrial(path policy.Path, now time.Time) bool {
	return a.Stage == StageTrial && path == a.TrialPath && !a.IsPaused(now)
}

// Confirm completes the enrollment.
func (a *Account) Confirm(s Settings) {
	a.Stage, a.TrialPath, a.Progress, a.OnlyObserved = StageConfirmed, policy.Keyboard, Progress{}, !a.enforcedAnywhere(s)
	a.RequiredSince, a.GraceUntil, a.LastDayFrom = time.Time{}, time.Time{}, time.Time{}
}

// Pause stops refusals until a time.
func (a *Account) Pause(until time.Time) { a.PausedUntil = until.Truncate(time.Second) }

// Resume ends a pause.
func (a *Account) Resume() { a.PausedUntil = time.Time{} }

// Unlock clears the evidence on both paths.
func (a *Account) Unlock() { a.Streaks = policy.Streaks{} }

// ExtendGrace gives another grace period, of at least a day, from now.
func (a *Account) ExtendGrace(s Settings, now time.Time) {
	deadline, _ := a.Deadline(s)
	if deadline.Before(now) {
		deadline = now
	}
	a.Unlock()
	a.GraceUntil = deadline.Add(max(s.Grace, day))
}

// Rename moves the account to another name or uid.
func (a *Account) Rename(id Identity) {
	if id.UID == 0 && a.UID != 0 {
		a.Mode = "" // enforcing root takes a command of its own
	}
	a.Identity = id
}

// Adopt makes the account as strict as its marker. A marker that is stricter
// than the record shows that the record lost a write.
func (a *Account) Adopt(marker Marker, s Settings, now time.Time) {
	a.Confirm(s)
	a.OnlyObserved = false
	a.Resume()
	if rule := marker.Strictest(now); rule.Enforcement == Pause {
		a.Pause(time.Unix(rule.Until, 0))
	}
	for _, mode := range []Mode{"", ModeEnforce} {
		if marker.Stricter(a.Marker(s, now), now) {
			a.Mode = mode
		}
	}
}
