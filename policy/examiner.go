package policy

import (
	"keyrhythm/detector"
	"keyrhythm/rhythm"
)

// These are in the detector's units (see detector.Scale).
const (
	// A step is how far Lenient and Strict move the threshold. Scores of presses alone lie closer together.
	strictnessStep        = 1
	pressesStrictnessStep = 0.5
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

// Examiner scores entries against a history that is not changing. It is not safe for concurrent use.
type Examiner struct {
	policy   Policy
	history  History
	path     Path
	usual    usualTimings
	scale    detector.Scale
	price    float64 // of a blank
	detector detector.Scorer
}

// score is what one entry says, before it is added to a streak.
type score struct {
	text        Text
	screened    Reason // Match, or why the value is no evidence either way
	value       float64
	scale       detector.Scale
	pressesOnly bool
}

// excess is how far the score is above its threshold, in the detector's units.
func (s score) excess() float64 { return (s.value - s.scale.Threshold) / s.scale.Unit }

// foreign reports whether the entry is plainly not the owner's fresh typing.
func (s score) foreign() bool { return s.screened != Match || s.excess() > worstTry }

// Prepare does the part of scoring that does not depend on the entry.
func (p Policy) Prepare(history *History, path Path) *Examiner {
	e := &Examiner{policy: p, history: *history, path: path}
	if past := history.past(); len(past.Entries) > 0 {
		e.usual, e.detector = usualIn(past.Entries, path), p.Detector.Fit(past)
	}
	step := float64(strictnessStep)
	e.scale, e.price = p.Detector.Scale(false), blankPrice
	if !e.usual.hasHolds() {
		e.scale, e.price, step = p.Detector.Scale(true), pressesBlankPrice, pressesStrictnessStep
	}
	if history.syntheticCount() > 0 {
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

func (e *Examiner) score(text Text, entry rhythm.Entry) score {
	s := score{
		text: text, screened: TooLittle, value: e.scale.Threshold + worstTry*e.scale.Unit,
		scale: e.scale, pressesOnly: !e.usual.hasHolds(),
	}
	if e.detector != nil && len(entry) == len(e.usual) {
		entry = tidy(entry, e.path)
		blanks, share := e.usual.missingFrom(entry)
		s.value = e.detector(entry) + blanks*e.price*e.scale.Unit
		if share <= mostBlanks {
			s.screened = Screen(&e.history, entry)
		}
	}
	return s
}

// Judge judges an entry of the password together with the streak that it follows.
func (e *Examiner) Judge(streak Streak, entry rhythm.Entry) Verdict {
	return e.policy.weigh(streak, e.score(Password, entry))
}

// Judge is Prepare and then Examiner.Judge.
func (p Policy) Judge(history *History, streak Streak, entry rhythm.Entry, path Path) Verdict {
	return p.Prepare(history, path).Judge(streak, entry)
}
