package train

import (
	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

// batch is an episode as the network reads it.
type batch struct {
	inputs    []float32
	pairs     int
	questions []question
}

// question is one output for one entry, and its right answer.
type question struct {
	entry, output int
	impostor      bool
	weight        float64 // makes each output's two sides count alike, so that it is a likelihood ratio
}

// outputWeights are the outputs' shares of the loss.
var outputWeights = [network.Outputs]float64{network.Person: 0.7, network.Script: 0.3}

func (b *batch) fill(e episode) {
	summary := network.Summarize(e.history)
	b.inputs, b.pairs, b.questions = b.inputs[:0], summary.Pairs(), b.questions[:0]
	count := 0
	add := func(entries []rhythm.Entry, impostor bool, outputs ...int) {
		for _, entry := range entries {
			b.inputs = summary.Describe(b.inputs, entry)
			for _, output := range outputs {
				b.questions = append(b.questions, question{count, output, impostor, outputWeights[output] / float64(2*len(entries))})
			}
			count++
		}
	}
	add(e.owner, false, network.Person, network.Script)
	add(e.impostors, true, network.Person)
	add(e.scripts, true, network.Script)
}
