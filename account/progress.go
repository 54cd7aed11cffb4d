package account

import (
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
	// offerEvery spaces the offers to finish, once one has been put off.
	offerEvery = 20 * time.Hour
)

// Progress is how far learning from ordinary logins has come.
type Progress struct {
	Judged    []Judged         `json:"judged,omitzero"`
	Untimed   int              `json:"untimed,omitzero"`
	Readiness policy.Readiness `json:"readiness,omitzero"`

	PutOff     time.Time `json:"put_off,omitzero"`
	Prompted   bool      `json:"prompted,omitzero"`    // the history was started anew, from entries that were asked for
	CodesShown int64     `json:"codes_shown,omitzero"` // when the set was issued that has yet to be typed back
}

// Judged is whether one login would have passed.
type Judged struct {
	Day    int32 `json:"day"`
	Passed bool  `json:"passed,omitzero"`
}

// Obstacle is why an account is not ready.
type Obstacle string

// The obstacles.
const (
	NotTyped     Obstacle = "not-typed"
	Shared       Obstacle = "shared"
	TooFewLogins Obstacle = "too-few-logins"
	Unsteady     Obstacle = "unsteady"
	OneDayOnly   Obstacle = "one-day-only"
)

// Typed notes a login whose typing was learned. The verdict is nil if there was too little to judge it by.
func (p *Progress) Typed(verdict *policy.Verdict, readiness policy.Readiness, now time.Time) {
	p.Untimed, p.Readiness, p.Prompted = 0, readiness, false
	if verdict != nil {
		_, offset := now.Zone()
		latest := Judged{Day: int32((now.Unix() + int64(offset)) / (24 * 60 * 60)), Passed: verdict.Accepted()}
		p.Judged = append(slices.Clone(p.Judged[max(0, len(p.Judged)+1-latestLogins):]), latest)
	}
}

// NotTyped notes a login with no typing to learn from.
func (p *Progress) NotTyped() { p.Untimed = min(p.Untimed+1, mostUntimed) }

// Obstacle is why the account is not ready, or empty if it is.
func (p *Progress) Obstacle() Obstacle {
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

// OfferDue reports whether to offer the rest of the enrollment.
func (p *Progress) OfferDue(now time.Time) bool { return now.Sub(p.PutOff).Abs() >= offerEvery }
