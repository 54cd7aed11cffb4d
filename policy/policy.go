// Package policy turns scores into verdicts and decides what is learned. The
// daemon and the evaluation both run it, so measured rates are those of a login.
package policy

import (
	"keyrhythm/detector"
	"keyrhythm/rhythm"
)

const (
	// EnrollmentSize is how many entries an enrollment takes.
	EnrollmentSize = 10
	// MaxRejections is the length of streak after which only a recovery code works.
	MaxRejections = 10
)

// These are in the detector's units (see detector.Scale).
const (
	// A step is how far Lenient and Strict move the threshold. Scores of presses alone lie closer together.
	strictnessStep        = 1
	pressesStrictnessStep = 0.5
	// worstTry is the most that one try can count against its streak, so that an owner
	// can make up for a fumble. A try that is worse still is never learned.
	worstTry = 2.5
	// A price is added to the score for each missing timing, or an impostor could
	// hide their worst ones behind Backspace. With holds, a blank hides more.
	blankPrice        = 0.85
	pressesBlankPrice = 0.6
	// carryAllowance eases the threshold just after a password change. Carried
	// statistics are so broad that hardly an owner would pass the usual one.
	carryAllowance = 1.75
)

// mostBlanks is the share of the usual timings past which an entry is too little evidence.
const mostBlanks = 0.4

// Path says how an entry was timed.
type Path uint8

// The paths.
const (
	Keyboard Path = iota // presses and releases, from evdev
	Terminal             // presses alone
)

// Strictness trades the owner's retries against an impostor's chances.
type Strictness string

// The levels of strictness.
const (
	Lenient  Strictness = "lenient"
	Balanced Strictness = "balanced"
	Strict   Strictness = "strict"
)

// Reason says why a verdict fell as it did. It is fit for a log.
type Reason string

// The reasons.
const (
	Match     Reason = "match"
	Mismatch  Reason = "mismatch"
	TooLittle Reason = "too-little-evidence"
	Paste     Reason = "paste"
	Regular   Reason = "machine-regular"
	Replay    Reason = "replay"
)

// Streak sums up the rejections since the last pass on one path.
type Streak struct {
	Rejections int     `json:"rejections"`
	Total      float64 `json:"total"` // their scores' excess over the threshold, less allowances, in the detector's units
}

// Verdict is the judgement of one try. Its numbers are always finite.
type Verdict struct {
	Reason    Reason
	Score     float64 // of this entry alone
	Threshold float64
	Streak    Streak // as it stands after this try
}

// Accepted reports whether the try passed.
func (v Verdict) Accepted() bool { return v.Reason == Match }

// Policy is a detector and how strictly it is applied.
type Policy struct {
	Detector   detector.Detector
	Strictness Strictness
}

// Judge judges an entry together with the streak that it follows: it passes if
// the mean of all their scores is under the threshold, each retry less its
// allowance. Were tries judged alone, a patient impostor would get in on a lucky one.
func (p Policy) Judge(history *History, streak Streak, entry rhythm.Entry, path Path) Verdict {
	return p.Prepare(history, path).Judge(streak, entry)
}

// Examiner judges entries against a history that is not changing. It is not safe for concurrent use.
type Examiner struct {
	history *History
	path    Path
	usual   usualTimings
	scale   detector.Scale
	price   float64 // of a blank
	score   detector.Scorer
}

// Prepare does the part of Judge that does not depend on the entry.
func (p Policy) Prepare(history *History, path Path) *Examiner {
	e := &Examiner{history: history, path: path}
	if past := history.past(); len(past.Entries) > 0 {
		e.usual, e.score = usualIn(past.Entries, path), p.Detector.Fit(past)
	}
	step := float64(strictnessStep)
	e.scale, e.price = p.Detector.Scale(false), blankPrice
	if !e.usual.hasHolds() {
		e.scale, e.price, step = p.Detector.Scale(true), pressesBlankPrice, pressesStrictnessStep
	}
	if history.standIns() > 0 {
		e.scale.Threshold += carryAllowance / float64(1+2*history.Len()) * e.scale.Unit
	}
	switch p.Strictness {
	case Lenient:
		e.scale.Threshold += step * e.scale.Unit
	case Strict:
		e.scale.Threshold -= step * e.scale.Unit
	case Balanced:
	}
	return e
}

// Judge is Policy.Judge.
func (e *Examiner) Judge(streak Streak, entry rhythm.Entry) Verdict {
	verdict := Verdict{Reason: TooLittle, Threshold: e.scale.Threshold, Score: e.scale.Threshold + worstTry*e.scale.Unit}
	if e.score != nil && len(entry) == len(e.usual) {
		entry = tidy(entry, e.path)
		blanks, share := e.usual.missingFrom(entry)
		verdict.Score = e.score(entry) + blanks*e.price*e.scale.Unit
		if share <= mostBlanks {
			verdict.Reason = Screen(e.history, entry)
		}
	}
	// A screened try uses up one of the ten, but its score is no evidence either way.
	if verdict.Reason == Match {
		if streak.Total > 0 { // not Rejections, or a paste would earn the allowance
			streak.Total -= e.scale.Allowance
		}
		streak.Total += min((verdict.Score-verdict.Threshold)/e.scale.Unit, worstTry)
		if streak.Total <= 0 {
			return verdict
		}
		verdict.Reason = Mismatch
	}
	streak.Rejections++
	verdict.Streak = streak
	return verdict
}

// foreign reports whether a try is plainly not the owner's fresh typing.
func (e *Examiner) foreign(entry rhythm.Entry) bool {
	verdict := e.Judge(Streak{}, entry)
	return verdict.Score-verdict.Threshold > worstTry*e.scale.Unit || verdict.Reason != Match && verdict.Reason != Mismatch
}
