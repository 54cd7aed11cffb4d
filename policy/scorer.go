package policy

import (
	"keyrhythm/detector"
	"keyrhythm/rhythm"
)

// These are in the detector's units (see detector.Scale).
const (
	// strictnessStep is how far Lenient and Strict move the threshold.
	strictnessStep = 0.6
	// An entry that is further over the threshold than this is never learned, even in a login that passes.
	worstLearned = 6
)

// mostBlanks is the share of the usual timings past which an entry is too little evidence.
const mostBlanks = 0.4

// Scorer scores entries against a history that is not changing. It is not safe for concurrent use.
type Scorer struct {
	history  History
	path     Path
	usual    usualTimings
	scale    detector.Scale
	detector detector.ScriptScorer
}

// score is what one entry says, before it is added to a streak.
type score struct {
	text   Text
	flaw   Reason // why the value is no evidence either way, or Match
	value  float64
	script float64 // likewise for its being an average rhythm
	scale  detector.Scale
}

// valid reports whether the score is evidence.
func (s score) valid() bool { return s.flaw == Match }

// worstExcess is how far the higher score is above the threshold, in the detector's units.
func (s score) worstExcess() float64 { return s.scale.Excess(max(s.value, s.script)) }

// foreign reports whether the entry is plainly not the owner's fresh typing.
func (s score) foreign() bool { return !s.valid() || s.worstExcess() > worstLearned }

// Prepare does the part of scoring that does not depend on the entry.
func (p Policy) Prepare(history *History, path Path) *Scorer {
	e := &Scorer{history: *history, path: path}
	if past := history.past(); len(past.Entries) > 0 {
		e.usual, e.detector = usualIn(past.Entries, path), p.fit(past)
	}
	e.scale = p.Detector.Scale(!e.usual.hasHolds())
	e.scale.Threshold += map[Strictness]float64{Lenient: strictnessStep, Strict: -strictnessStep}[p.Strictness] * e.scale.Unit
	return e
}

func (p Policy) fit(past detector.Past) detector.ScriptScorer {
	if d, ok := p.Detector.(detector.ScriptDetector); ok {
		return d.FitScript(past)
	}
	fitted := p.Detector.Fit(past)
	return func(entry rhythm.Entry, _ []rune) (person, script float64) {
		person = fitted(entry)
		return person, person
	}
}

func (e *Scorer) score(sample Sample) score {
	s := score{text: sample.Text, flaw: TooLittle, value: e.scale.Threshold + worstTry*e.scale.Unit, scale: e.scale}
	if e.detector != nil && len(sample.Entry) == len(e.usual) {
		entry := tidy(sample.Entry, e.path)
		blanks := e.usual.missingFrom(entry)
		price := blanks * e.scale.Blank * e.scale.Unit
		person, script := e.detector(entry, sample.Characters)
		s.value, s.script = person+price, script+price
		if blanks <= mostBlanks {
			s.flaw = Screen(&e.history, entry)
		}
	}
	return s
}
