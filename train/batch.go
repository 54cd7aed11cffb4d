package train

import (
	"keyrhythm/detector/network"
	"keyrhythm/rhythm"
)

// batch is episodes of one length, as the network reads them.
type batch struct {
	network.Batch
	kinds   []kind // of each entry
	weights [kinds][network.Outputs]float64
}

// kind says who made an entry.
type kind int

const (
	byOwner kind = iota
	byImpostor
	byScript
	kinds
)

// shares are of the loss. Each output's two sides count alike, so that it is a likelihood ratio.
var shares = [kinds][network.Outputs]float64{
	byOwner:    {network.Person: 0.35, network.Script: 0.15},
	byImpostor: {network.Person: 0.35},
	byScript:   {network.Script: 0.15},
}

func (b *batch) fill(people *network.Population, episodes []episode) {
	b.Inputs, b.Keys, b.kinds = b.Inputs[:0], b.Keys[:0], b.kinds[:0]
	var counts [kinds]float64
	for _, e := range episodes {
		summary := network.Summarize(e.history)
		for k, entries := range [kinds][]rhythm.Entry{e.owner, e.impostors, e.scripts} {
			for _, entry := range entries {
				summary.Describe(&b.Batch, entry, e.keys, people)
				b.kinds = append(b.kinds, kind(k))
				counts[k]++
			}
		}
	}
	for k, count := range counts {
		for output, share := range shares[k] {
			b.weights[k][output] = share / count
		}
	}
}
