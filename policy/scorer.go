package policy

import (
	"math"

	"keyrhythm/detector"
	"keyrhythm/rhythm"
)

// These are in the detector's units (see detector.Scale).
const (
	// A step is how far Lenient and Strict move the threshold. Scores of presses alone lie closer together.
	strictnessStep        = 0.6
	pressesStrictnessStep = 0.3
	// An entry that is further over the threshold than this is never learned, even in a login that passes.
	worstLearned = 9
)

// blankPrice is added to the score for each missing timing, or an impostor could hide their
// worst ones behind Backspace. A blank hides more with holds, and less in a long text.
func blankPrice(positions int, pressesOnly bool) float64 {
	const shortText = 13 // twelve characters and Enter
	weight := min(1, shortText/float64(positions))
	if pressesOnly {
		return 0.6 * math.Pow(weight, 0.7)
	}
	return 0.85 * math.Pow(weight, 0.9)
}

// mostBlanks is the share of the usual timings past which an entry is too little evidence.
const mostBlanks = 0.4

// Scorer scores entries against a history that is not changing. It is not safe for concurrent use.
type Scorer struct {
	policy   Policy
	history  History
	path     Path
	usual    usualTimings
	scale    detector.Scale
	price    float64 // of a blank
	detector func(rhythm.Entry) (person, script float64)
}

// score is what one entry says, before it is added to a streak.
type score struct {
	text         Text
	flaw         Reason // why the value is no evidence either way, or Match
	value        float64
	script       float64 // likewise for its being an average rhythm, or minus infinity
	scale        detector.Scale
	pressesOnly  bool
	phraseLength int // of the phrase that the profile can fall back on, or zero
}

// valid reports whether the score is evidence.
func (s score) valid() bool { return s.flaw == Match }

// excess is how far the score is above its threshold, in the detector's units.
func (s score) excess() float64 { return (s.value - s.scale.Threshold) / s.scale.Unit }

// scriptExcess is the same for the script score.
func (s score) scriptExcess() float64 { return (s.script - s.scale.Threshold) / s.scale.Unit }

func (s score) hasScript() bool { return !math.IsInf(s.script, -1) }

// worstExcess is the higher of the two.
func (s score) worstExcess() float64 { return max(s.excess(), s.scriptExcess()) }

// foreign reports whether the entry is plainly not the owner's fresh typing.
func (s score) foreign() bool { return !s.valid() || s.worstExcess() > worstLearned }

// Prepare does the part of scoring that does not depend on the entry.
func (p Policy) Prepare(history *History, path Path) *Scorer {
	e := &Scorer{policy: p, history: *history, path: path}
	if past := history.past(); len(past.Entries) > 0 {
		e.usual, e.detector = usualIn(past.Entries, path), p.fit(past)
	}
	step, pressesOnly := strictnessStep, !e.usual.hasHolds()
	if pressesOnly {
		step = pressesStrictnessStep
	}
	e.scale, e.price = p.Detector.Scale(pressesOnly), blankPrice(len(e.usual), pressesOnly)
	e.scale.Threshold -= p.Strictness.steps() * step * e.scale.Unit
	return e
}

func (p Policy) fit(past detector.Past) func(rhythm.Entry) (person, script float64) {
	if d, ok := p.Detector.(detector.ScriptDetector); ok {
		return d.FitScript(past)
	}
	fitted := p.Detector.Fit(past)
	return func(entry rhythm.Entry) (person, script float64) { return fitted(entry), math.Inf(-1) }
}

func (e *Scorer) score(text Text, entry rhythm.Entry) score {
	s := score{
		text: text, flaw: TooLittle, value: e.scale.Threshold + worstTry*e.scale.Unit,
		scale: e.scale, pressesOnly: !e.usual.hasHolds(),
	}
	if e.detector != nil && len(entry) == len(e.usual) {
		entry = tidy(entry, e.path)
		blanks, share := e.usual.missingFrom(entry)
		price := blanks * e.price * e.scale.Unit
		person, script := e.detector(entry)
		s.value, s.script = person+price, script+price
		if share <= mostBlanks {
			s.flaw = Screen(&e.history, entry)
		}
	}
	return s
}
