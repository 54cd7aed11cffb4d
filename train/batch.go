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
}

func (b *batch) fill(e episode) {
	summary := network.Summarize(e.history)
	b.inputs, b.pairs, b.questions = b.inputs[:0], summary.Pairs(), b.questions[:0]
	count := 0
	add := func(entries []rhythm.Entry, impostor bool, outputs ...int) {
		for _, entry := range entries {
			b.inputs = summary.Describe(b.inputs, entry)
			for _, output := range outputs {
				b.questions = append(b.questions, question{count, output, impostor})
			}
			count++
		}
	}
	if len(e.scripts) > 0 {
		add(e.owner, false, network.Person, network.Script)
	} else {
		add(e.owner, false, network.Person)
	}
	add(e.impostors, true, network.Person)
	add(e.scripts, true, network.Script)
}
