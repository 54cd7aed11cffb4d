// Package policy turns scores into verdicts and decides what is learned.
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
	Total      float64 `json:"total"`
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

// Judge judges an entry together with the streak that it follows.
func (p Policy) Judge(history *History, streak Streak, entry rhythm.Entry, _ Path) Verdict {
	verdict := Verdict{
		Reason:    Screen(history, entry),
		Score:     p.Detector.Score(history.Entries, entry),
		Threshold: p.Detector.Threshold(),
	}
	streak.Rejections++
	streak.Total += min(verdict.Score, 1.5*verdict.Threshold)
	if verdict.Reason == Match && streak.Total/float64(streak.Rejections) > verdict.Threshold {
		verdict.Reason = Mismatch
	}
	if !verdict.Accepted() {
		verdict.Streak = streak
	}
	return verdict
}

// Screen returns Match if the entry could be anybody's fresh typing, and
// otherwise why it cannot. The history may be empty.
func Screen(_ *History, entry rhythm.Entry) Reason {
	var gaps, total rhythm.Millis
	for _, key := range entry {
		if key.Gap.Known() {
			gaps, total = gaps+1, total+key.Gap
		}
	}
	switch {
	case int(gaps) < len(entry)/2:
		return TooLittle
	case total/gaps < 20:
		return Paste
	}
	return Match
}
