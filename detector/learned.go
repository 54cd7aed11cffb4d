package detector

import (
	"slices"

	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

// Learned scores with a network trained on other people and other passwords.
// Its score is the log-odds that the entry is an impostor's.
type Learned struct {
	Features Features         // any two kinds imply the third; UD alone is not enough
	Network  *network.Network // or nil for the shipped one
}

// scriptCeiling is the highest score that the suspicion of a script can give.
// Presses alone may come from a client that sends any numbers it likes, but a
// steady owner can look like one, so it rejects by no more than a retry makes up.
const scriptCeiling = -0.5

// Scale implements Detector. docs/accuracy.md says how the thresholds were chosen.
func (Learned) Scale(pressesOnly bool) Scale {
	if pressesOnly {
		return Scale{Threshold: -1.25, Unit: 1}
	}
	return Scale{Threshold: -0.7, Unit: 1}
}

// Fit implements Detector.
func (d Learned) Fit(past Past) Scorer {
	net := d.Network
	if net == nil {
		net = network.Shipped()
	}
	summary := network.Summarize(past.Entries)
	inputs := make([]float32, 0, summary.Pairs()*network.Inputs)
	var pass network.Pass
	return func(entry rhythm.Entry) float64 {
		entry = d.visible(entry)
		net.Forward(&pass, summary.Describe(inputs, entry), summary.Pairs())
		score := float64(pass.LogOdds[network.Person][0])
		if slices.ContainsFunc(entry, func(key rhythm.Key) bool { return key.Hold.Known() }) {
			return score
		}
		return max(score, min(float64(pass.LogOdds[network.Script][0]), scriptCeiling))
	}
}

func (d Learned) visible(entry rhythm.Entry) rhythm.Entry {
	switch d.Features {
	case DD:
		return entry.PressesOnly()
	case H:
		holds := slices.Clone(entry)
		for i := range holds {
			holds[i].Gap = rhythm.Missing()
		}
		return holds
	default:
		return entry
	}
}
