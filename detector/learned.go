package detector

import (
	"slices"

	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

// Model identifies the shipped weights and the thresholds that were chosen for them. It
// changes whenever either does, since Tuning.Excess means nothing to another model.
const Model = 2

// Learned scores with a network trained on other people and other passwords.
// Its score is the log-odds that the entry is an impostor's.
type Learned struct {
	Features Features         // any two kinds imply the third; UD alone is not enough
	Network  *network.Network // or nil for the shipped one
}

// These are added to the log-odds of a script, so that one threshold serves both scores.
const (
	scriptPrior        = 0.35
	pressesScriptPrior = -0.3
)

// shortHistoryPrice is added to the scores against a history of up to shortHistory entries, and
// less against a longer one. An owner who is still learning a text types it as any novice would.
const (
	shortHistory      = 10
	shortHistoryPrice = 1
)

// Some owners score higher than others day after day, and would have most of
// the lock-outs. So a share of an owner's excess is taken off every score: the
// steady give up room that they do not need, and the unsteady get it.
const (
	typicalScore        = -5
	typicalPressesScore = -2.5
	highestCounted      = 2   // one fumble says little
	excessMemory        = 0.9 // the weight that the excess keeps at each new entry
	easeShare           = 0.35
	mostEase            = 1.5

	leastTunedHistory = 5
	mostTunedEntries  = 20 // earlier ones would have faded
)

// Scale implements Detector. docs/model.md says how the thresholds were chosen.
func (Learned) Scale(pressesOnly bool) Scale {
	if pressesOnly {
		return Scale{Threshold: -1, Unit: 1, Allowance: 0.5}
	}
	return Scale{Threshold: 0.15, Unit: 1}
}

// Fit implements Detector.
func (d Learned) Fit(past Past) Scorer {
	both := d.FitScript(past)
	return func(entry rhythm.Entry) float64 {
		person, _ := both(entry)
		return person
	}
}

// FitScript implements ScriptDetector.
func (d Learned) FitScript(past Past) func(rhythm.Entry) (person, script float64) {
	logOdds := d.logOdds(past.Entries)
	ease := min(max(easeShare*past.Tuning.Excess, -mostEase), mostEase)
	shift := float64(shortHistoryPrice*min(1, shortHistory/float32(len(past.Entries))) - ease)
	return func(entry rhythm.Entry) (person, script float64) {
		person, script = logOdds(entry)
		if !hasHolds(d.visible(entry)) {
			return person + shift, script + pressesScriptPrior + shift
		}
		return person + shift, script + scriptPrior + shift
	}
}

func (d Learned) logOdds(history []rhythm.Entry) func(rhythm.Entry) (person, script float64) {
	net := d.Network
	if net == nil {
		net = network.Shipped()
	}
	summary := network.Summarize(history)
	inputs := make([]float32, 0, summary.Pairs()*network.Inputs)
	var pass network.Pass
	return func(entry rhythm.Entry) (person, script float64) {
		net.Forward(&pass, summary.Describe(inputs, d.visible(entry)), summary.Pairs())
		return float64(pass.LogOdds[network.Person][0]), float64(pass.LogOdds[network.Script][0])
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
		score, _ := d.logOdds(past.Entries[:i])(entry)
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
