// Package detector scores an entry against its owner's history. Higher scores
// mean less like the owner. Every detector is fitted from the stored entries
// alone, so that switching to another needs no new enrollment.
package detector

import (
	"keyrhythm/rhythm"
)

// Default names the detector used when the configuration names none.
const Default = "learned"

// Detector is one way of scoring. It is safe for concurrent use.
type Detector interface {
	// Fit digests a past of at least one entry, all of one length.
	Fit(past Past) Scorer
	// Scale says how to read the scores of entries with or without holds.
	Scale(pressesOnly bool) Scale
}

// Scorer scores entries as long as those it was fitted to, on the timings that
// both sides have. It is not safe for concurrent use.
type Scorer func(entry rhythm.Entry) float64

// Past is what is known of the owner.
type Past struct {
	Entries   []rhythm.Entry // oldest first
	Synthetic int            // how many of the first were made up, from what carried over from another password
	Smoothing Smoothing      // from a Tuner, or zero
}

// Scale puts the detectors' scores on a common footing, and holds the numbers of policy's formula.
type Scale struct {
	Threshold float64 // the highest score that passes by default, on a first try
	Unit      float64 // a rise that is worth about one unit of log-odds; the rest are in these

	Margin      float64 // how far the threshold is below a score that says nothing either way
	Correlation float64 // of the tries of one text: at 1, a retry adds nothing to the weight of the evidence
	// Blank is added to a score, times the share of the usual timings that are
	// missing. Otherwise an impostor could hide their worst ones behind Backspace.
	Blank float64
}

// Excess is how far a score is above the threshold, in units.
func (s *Scale) Excess(score float64) float64 { return (score - s.Threshold) / s.Unit }

// plainScale is the scale of the papers' detectors, whose scores are not log-odds. Their tries are averaged.
func plainScale(pressesOnly bool, threshold, pressesThreshold float64) Scale {
	scale := Scale{Threshold: threshold, Unit: 0.1, Correlation: 1, Blank: 21}
	if pressesOnly {
		scale.Threshold, scale.Blank = pressesThreshold, 7
	}
	return scale
}

// ScriptDetector is a Detector that also tells the owner from an average rhythm, which a
// device or an ssh client can play. Such a rhythm is nearer to most owners than another person's is.
type ScriptDetector interface {
	FitScript(past Past) ScriptScorer
}

// ScriptScorer is a Scorer with a second score on the same scale, for the entry's being a
// script's. The characters are those that were typed, or nil. It keeps no trace of them.
type ScriptScorer func(entry rhythm.Entry, characters []rune) (person, script float64)

// Tuner is a Detector with work that is too slow to do during a login. It does without until that is done.
type Tuner interface {
	Tune(entries []rhythm.Entry) Smoothing
}

// Names lists the detectors, the default first.
func Names() []string {
	return []string{Default, "euclidean", "normalized-euclidean", "mahalanobis", "scaled-manhattan", "pnn"}
}

// ByName returns the named detector.
func ByName(name string) (Detector, bool) { return WithFeatures(name, AllFeatures) }

// WithFeatures returns the named detector, limited to some kinds of timing.
func WithFeatures(name string, f Features) (Detector, bool) {
	named, ok := map[string]Detector{
		Default:                Learned{Features: f},
		"euclidean":            distance{f, 0.9, 0.85, euclidean},
		"normalized-euclidean": distance{f, 1.2, 0.95, normalizedEuclidean},
		"mahalanobis":          distance{f.independent(), 1.2, 0.95, mahalanobis},
		"scaled-manhattan":     distance{f, 1.25, 1.1, scaledManhattan},
		"pnn":                  PNN{Features: f.independent(), Divisions: DefaultDivisions},
	}[name]
	return named, ok
}
