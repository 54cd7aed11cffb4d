package account

import (
	"time"

	"keyrhythm/policy"
)

// LongestPause bounds a pause.
const LongestPause = 90 * 24 * time.Hour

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

// Seen starts the grace period, at the first login since the account came to be required.
func (a *Account) Seen(s Settings, now time.Time) {
	if a.Required(s) && a.Stage != StageConfirmed && a.RequiredSince.IsZero() {
		a.RequiredSince = now
	}
}

// Enroll starts a new profile. Any program that runs as the user could have made
// one, and a terminal's timing may not hold at a login, so those start on trial.
// Settings and the grace period outlast the old profile.
func (a *Account) Enroll(byRoot bool, path policy.Path) {
	a.Stage, a.TrialPath, a.Progress = StageTrial, path, Progress{}
	a.PausedUntil, a.Streaks = time.Time{}, policy.Streaks{}
	if byRoot && path == policy.Keyboard {
		a.Confirm()
	}
}

// StartOver drops what was learned or put on trial, for entries that are to be asked for.
func (a *Account) StartOver() { a.Stage, a.Progress = StageLearning, Progress{Prompted: true} }

// EndsTrial reports whether a real login that passed on this path confirms the enrollment.
func (a *Account) EndsTrial(path policy.Path, now time.Time) bool {
	return a.Stage == StageTrial && path == a.TrialPath && !now.Before(a.PausedUntil)
}

// Confirm completes the enrollment.
func (a *Account) Confirm() {
	a.Stage, a.TrialPath, a.Progress = StageConfirmed, policy.Keyboard, Progress{}
	a.RequiredSince, a.GraceUntil = time.Time{}, time.Time{}
}

// Pause stops refusals until a time.
func (a *Account) Pause(until time.Time) { a.PausedUntil = until.Truncate(time.Second) }

// Resume ends a pause.
func (a *Account) Resume() { a.PausedUntil = time.Time{} }

// Passed clears the evidence on the path where the owner was accepted.
func (a *Account) Passed(path policy.Path) { a.Streaks.Set(path, policy.Streak{}) }

// Unlock clears the evidence on both paths.
func (a *Account) Unlock() { a.Streaks = policy.Streaks{} }

// ExtendGrace gives another grace period, of at least a day, from now.
func (a *Account) ExtendGrace(s Settings, now time.Time) {
	deadline, _ := a.Deadline(s)
	if deadline.Before(now) {
		deadline = now
	}
	a.Unlock()
	a.GraceUntil = deadline.Add(max(s.Grace, 24*time.Hour))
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
	a.Confirm()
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
