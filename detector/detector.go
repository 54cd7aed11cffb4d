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
	Entries []rhythm.Entry // oldest first
	Tuning  Tuning         // from a Tuner, or zero
}

// Tuning is what a Tuner has worked out about the owner. A detector does without it until it has.
type Tuning struct {
	Smoothing Smoothing // for PNN
	Excess    float32   // for Learned: how far the owner's scores have lately been above a typical owner's
}

// Scale puts the detectors' scores on a common footing.
type Scale struct {
	Threshold float64 // the highest score that passes by default
	Unit      float64 // a rise that is worth about one unit of log-odds
	// Allowance is taken off each retry's score, in units. Where scores are noisy,
	// a lone try needs a lower threshold than a streak, whose mean has less luck in it.
	Allowance float64
}

// ScriptDetector is a Detector that also tells the owner from an average rhythm, which a
// device or an ssh client can play. Such a rhythm is nearer to most owners than another person's is.
type ScriptDetector interface {
	// FitScript is Fit, with a second score on the same scale for the entry's being a script's.
	FitScript(past Past) func(entry rhythm.Entry) (person, script float64)
}

// Tuner is a Detector with work that is too slow to do during a login.
type Tuner interface {
	// Tune brings the past's tuning up to date with its last added entries.
	Tune(past Past, added int) Tuning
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
