package detector

import (
	"slices"

	"keyrhythm/rhythm"
)

// Learned scores with a network trained on other people and other passwords. Its score
// is the log-odds that the entry is an impostor's, raised where those are less to be trusted.
type Learned struct {
	Features Features // any two kinds imply the third; UD alone is not enough
	Model    *Model   // or nil for the shipped one
}

func (d Learned) model() *Model {
	if d.Model == nil {
		return Shipped()
	}
	return d.Model
}

// Scale implements Detector.
func (d Learned) Scale(pressesOnly bool) Scale { return d.model().On(pressesOnly).Scale() }

// Fit implements Detector, for a text whose characters are not known.
func (d Learned) Fit(past Past) Scorer {
	both := d.FitScript(past)
	return func(entry rhythm.Entry) float64 {
		person, _ := both(entry, nil)
		return person
	}
}

// FitScript implements ScriptDetector.
func (d Learned) FitScript(past Past) ScriptScorer {
	model, size := d.model(), len(past.Entries)-past.Synthetic
	scorer := model.Network.Fit(past.Entries)
	return func(entry rhythm.Entry, characters []rune) (person, script float64) {
		entry = d.visible(entry)
		hasHolds := slices.ContainsFunc(entry, func(key rhythm.Key) bool { return key.Hold.Known() })
		person, script = scorer.LogOdds(entry, characters)
		return model.On(!hasHolds).Adjust(person, script, len(entry)-1, size)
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
