// Package detector scores an entry against its owner's history. Higher scores
// mean less like the owner.
package detector

import "keyrhythm/rhythm"

// Default names the detector used when the configuration names none.
const Default = "normalized-euclidean"

// Detector is one way of scoring.
type Detector interface {
	Score(history []rhythm.Entry, entry rhythm.Entry) float64
	Threshold() float64
}

// Names lists the detectors.
func Names() []string { return []string{Default} }

// ByName returns the named detector.
func ByName(name string) (Detector, bool) { return normalizedEuclidean{}, name == Default }
