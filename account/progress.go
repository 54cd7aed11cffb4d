package account

import (
	"cmp"
	"slices"
	"time"

	"keyrhythm/policy"
)

// An account is ready when, of its latest judged logins, enough would have passed, on more than one day.
const (
	latestLogins = 20
	leastJudged  = 10
	leastPassing = 0.8
	leastDays    = 2
	// mostUntimed is how many logins in a row with no typing show that the password is not typed here.
	mostUntimed = 5
)

// Progress is how far learning from ordinary logins has come.
type Progress struct {
	Judged    []Judged         `json:"judged,omitzero"`
	Untimed   int              `json:"untimed,omitzero"`
	Readiness policy.Readiness `json:"readiness,omitzero"`
}

// Judged is whether one login would have passed.
type Judged struct {
	Day    int32 `json:"day"`
	Passed bool  `json:"passed,omitzero"`
}

// NotReadyReason is why an account is not ready.
type NotReadyReason string

// The reasons.
const (
	NotTyped     NotReadyReason = "not-typed"
	Shared       NotReadyReason = "shared"
	TooFewLogins NotReadyReason = "too-few-logins"
	Unsteady     NotReadyReason = "unsteady"
	OneDayOnly   NotReadyReason = "one-day-only"
)

// Learn takes a login's typing into the profile, and returns how it would have gone. Until the account is ready
// everything is learned, so that a second typist shows. From then on, the profile holds the main typist only.
func (p *Progress) Learn(rules policy.Policy, profile *policy.Profile, samples []policy.Sample, now time.Time) (verdict *policy.Verdict) {
	if p.NotReadyReason() == "" && profile.CanJudge(policy.Password, policy.Keyboard) { // not so after a change of password
		verdict = rules.ObservePasses(profile, samples)
		// Other keys count as a miss, so that an owner who has moved to them is learned again.
		p.Typed(cmp.Or(verdict, &policy.Verdict{Reason: policy.NoHistory}), policy.OneTypist, now)
		return verdict
	}
	verdict = rules.Observe(profile, samples)
	readiness := rules.Readiness(profile)
	if readiness == policy.OneTypist && !slices.ContainsFunc(samples, profile.FitsMain) {
		readiness = policy.TooFewEntries // of the keys that are in use, whose history would be dropped
	}
	if p.Typed(verdict, readiness, now); p.NotReadyReason() == "" {
		rules.DropStrays(profile)
	}
	return verdict
}

// Typed notes a login that was typed by hand. The verdict is nil if there was too little to judge it by.
func (p *Progress) Typed(verdict *policy.Verdict, readiness policy.Readiness, now time.Time) {
	p.Untimed, p.Readiness = 0, readiness
	if verdict != nil {
		_, offset := now.Zone()
		latest := Judged{Day: int32((now.Unix() + int64(offset)) / (24 * 60 * 60)), Passed: verdict.Accepted()}
		p.Judged = append(slices.Clone(p.Judged[max(0, len(p.Judged)+1-latestLogins):]), latest)
	}
}

// NotTyped notes a login with no typing to learn from.
func (p *Progress) NotTyped() { p.Untimed = min(p.Untimed+1, mostUntimed) }

// NotReadyReason is why the account is not ready, or empty if it is.
func (p *Progress) NotReadyReason() NotReadyReason {
	var days []int32
	for _, login := range p.Judged {
		if login.Passed {
			days = append(days, login.Day)
		}
	}
	switch {
	case p.Readiness == policy.TwoTypists:
		return Shared
	case p.Readiness != policy.OneTypist && p.Untimed == mostUntimed:
		return NotTyped
	case p.Readiness != policy.OneTypist, len(p.Judged) < leastJudged:
		return TooFewLogins
	case float64(len(days)) < leastPassing*float64(len(p.Judged)):
		return Unsteady
	case len(slices.Compact(days)) < leastDays:
		return OneDayOnly
	}
	return ""
}
