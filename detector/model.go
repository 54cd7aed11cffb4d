package detector

import (
	_ "embed"
	"encoding/json"
	"errors"
	"sync"

	"keyrhythm/detector/network"
)

// Model is a network and the numbers that were fitted to it. "make model" writes both.
type Model struct {
	Network *network.Network `json:"-"`
	Weights string           `json:"weights"` // the model's id: the SHA-256 of the network's file

	Keyboard Calibration `json:"keyboard"`
	Presses  Calibration `json:"presses"`
}

// Calibration holds one kind of timing to the rate of impostors that the trainer aims at.
type Calibration struct {
	Margin      float64 `json:"margin"`      // see Scale
	Correlation float64 `json:"correlation"` // likewise
	Blank       float64 `json:"blank"`       // likewise
	Script      float64 `json:"script"`      // is added to the script's score
	Short       float64 `json:"short"`       // is added to both scores for a text of half of longText
	Young       float64 `json:"young"`       // is added to the person's, divided by the entries in the history
}

const (
	// longText is the length from which a text's score is not raised. A longer one lets in fewer impostors still.
	longText = 16
	// youngest is the shortest history that the numbers are fitted on. The network's own doubt covers shorter ones.
	youngest = 5
)

// Adjust turns the network's log-odds into scores, for a text of so many keys and a history of so many entries.
func (c *Calibration) Adjust(person, script float64, keys, entries int) (float64, float64) {
	short := c.Short * max(longText/float64(keys)-1, 0)
	return person + short + c.Young/float64(max(entries, youngest)), script + short + c.Script
}

// On returns the numbers for entries with or without holds.
func (m *Model) On(pressesOnly bool) *Calibration {
	if pressesOnly {
		return &m.Presses
	}
	return &m.Keyboard
}

// Scale says how to read the scores.
func (c *Calibration) Scale() Scale {
	return Scale{Threshold: -c.Margin, Unit: 1, Margin: c.Margin, Correlation: c.Correlation, Blank: c.Blank}
}

var (
	//go:embed model/weights.bin
	shippedWeights []byte
	//go:embed model/rule.json
	shippedRule []byte
)

// Shipped returns the model that is built into the program.
var Shipped = sync.OnceValue(func() *Model {
	m := &Model{Network: network.New()}
	if err := errors.Join(m.Network.UnmarshalBinary(shippedWeights), json.Unmarshal(shippedRule, m)); err != nil {
		panic(err) // a fault of the build, which every test meets
	}
	return m
})
