package detector

import (
	"slices"

	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

// Model identifies the shipped weights and the thresholds that were chosen for them. It
// changes whenever either does, since Tuning.Excess means nothing to another model.
const Model = 1

// Learned scores with a network trained on other people and other passwords.
// Its score is the log-odds that the entry is an impostor's.
type Learned struct {
	Features Features         // any two kinds imply the third; UD alone is not enough
	Network  *network.Network // or nil for the shipped one
}

// Presses alone may come from a client that sends any numbers it likes, so they
// are also scored for being a script's. A steady owner can look like one, so that
// score stops at a ceiling: just above the most that any strictness lets a streak average.
const (
	scriptPrior   = 0.25
	scriptCeiling = -0.7
)

// Some owners score higher than others day after day, and would have most of
// the lock-outs. So a share of an owner's excess is taken off every score: the
// steady give up room that they do not need, and the unsteady get it.
const (
	typicalScore        = -5
	typicalPressesScore = -2.5
	highestCounted      = 2   // one fumble says little
	excessMemory        = 0.9 // the weight that the excess keeps at each new entry
	easeShare           = 0.4
	mostEase            = 1

	leastTunedHistory = 5
	mostTunedEntries  = 20 // earlier ones would have faded
)

// Scale implements Detector. docs/accuracy.md says how the thresholds were chosen.
func (Learned) Scale(pressesOnly bool) Scale {
	if pressesOnly {
		return Scale{Threshold: -1.7, Unit: 1, Allowance: 0.5}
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
	ease := min(max(easeShare*past.Tuning.Excess, -mostEase), mostEase)
	var pass network.Pass
	return func(entry rhythm.Entry) float64 {
		entry = d.visible(entry)
		net.Forward(&pass, summary.Describe(inputs, entry), summary.Pairs())
		score := pass.LogOdds[network.Person][0] - ease
		if !hasHolds(entry) {
			score = max(score, min(pass.LogOdds[network.Script][0]+scriptPrior-ease, scriptCeiling))
		}
		return float64(score)
	}
}

// Tune implements Tuner. Each new entry is scored against those before it.
func (d Learned) Tune(past Past, added int) Tuning {
	excess := float64(past.Tuning.Excess)
	for i := max(len(past.Entries)-min(added, mostTunedEntries), leastTunedHistory); i < len(past.Entries); i++ {
		entry, typical := past.Entries[i], typicalPressesScore
		if hasHolds(d.visible(entry)) {
			typical = typicalScore
		}
		score := d.Fit(Past{Entries: past.Entries[:i]})(entry)
		excess += (1 - excessMemory) * (min(score, highestCounted) - typical - excess)
	}
	return Tuning{Excess: float32(excess)}
}

func hasHolds(entry rhythm.Entry) bool {
	return slices.ContainsFunc(entry, func(key rhythm.Key) bool { return key.Hold.Known() })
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
