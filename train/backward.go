package train

import (
	"math"

	"keyrhythm/detector/network"
)

const width = network.Width

// learner works out the gradient of the loss.
type learner struct {
	net        *network.Network
	transposed *network.Network // of net's square layers
	pass       network.Pass
	// An entry whose chance of a wrong answer is under easy is carried back only now and then, and then
	// counts for more. Most entries are easy, and carrying back takes most of the time.
	easy float64

	rows, below, means, pooled, head []float32 // gradients on their way down
}

// learn adds a batch's gradient to a sum, and returns its mean cross-entropy. It uses up the batch.
func (l *learner) learn(gradient *network.Network, b *batch, d dice) (loss float64) {
	net, pass := l.net, &l.pass
	net.Forward(pass, &b.Batch)

	kept := 0
	l.head = network.Zeroed(l.head, len(pass.Head))
	for entry, k := range b.kinds {
		sign := -1.0
		if k == byOwner {
			sign = 1
		}
		var slopes [network.Outputs]float64
		chance := 0.0
		for output, weight := range b.weights[k] {
			if weight > 0 {
				odds := math.Exp(sign * float64(pass.LogOdds[output][entry])) // of the wrong answer
				wrong := 1 - 1/(1+odds)
				loss, slopes[output], chance = loss+weight*math.Log1p(odds), network.Gain*weight*sign*wrong, max(chance, min(wrong/l.easy, 1))
			}
		}
		if !d.chance(chance) {
			continue
		}
		l.move(b, kept, entry)
		for output, slope := range slopes {
			for u, weight := range net.Out[output] {
				gradient.Out[output][u] += float32(slope/chance) * pass.Head[kept*width+u]
				l.head[kept*width+u] += float32(slope/chance) * weight
			}
		}
		kept++
	}
	if kept > 0 {
		l.carryBack(gradient, b, kept)
	}
	return loss
}

// move copies an entry's inputs and activations over an earlier entry's.
func (l *learner) move(b *batch, to, from int) {
	move := func(values []float32, size int) { copy(values[to*size:], values[from*size:][:size]) }
	move(b.Inputs, b.Pairs*network.Inputs)
	copy(b.Keys[to*b.Pairs:], b.Keys[from*b.Pairs:][:b.Pairs])
	for d := range l.pass.Rows {
		move(l.pass.Rows[d], b.Pairs*width)
		move(l.pass.Means[d], width)
	}
	move(l.pass.Head, width)
}

// carryBack takes the gradient at the head down through the layers, for the first entries of a batch.
func (l *learner) carryBack(gradient *network.Network, b *batch, entries int) {
	pass := &l.pass
	l.head = l.head[:entries*width]
	network.Chain(l.head, pass.Head)
	accumulate(gradient.Head, pass.Means[network.Depth], l.head)
	l.means = multiply(l.means, l.head, l.transposed.Head)

	l.rows = network.Zeroed(l.rows, entries*b.Pairs*width)
	for d := network.Depth; ; d-- {
		network.Spread(l.rows, l.means, 1/float32(b.Pairs))
		network.Chain(l.rows, pass.Rows[d])
		if d == 0 {
			break
		}
		l.pooled = network.Pool(l.pooled, l.rows, b.Pairs, 1)
		accumulate(gradient.Context[d-1], pass.Means[d-1], l.pooled)
		accumulate(gradient.Mix[d-1], pass.Rows[d-1], l.rows)
		l.means = multiply(l.means, l.pooled, l.transposed.Context[d-1])
		l.rows, l.below = multiply(l.below, l.rows, l.transposed.Mix[d-1]), l.rows
	}
	accumulate(gradient.Pair, b.Inputs, l.rows)
	for row, pair := range b.Keys[:entries*b.Pairs] {
		for side, key := range pair {
			network.AddRow(gradient.Keys[side], int(key), l.rows, row)
		}
	}
}

// accumulate adds to a layer's gradient, given its inputs and the gradient at its outputs.
func accumulate(gradient network.Layer, inputs, above []float32) {
	transposed := network.Matrix{Data: inputs, RowStep: 1, ColumnStep: len(gradient.Weights) / width}
	network.MulAdd(gradient.Weights, transposed, above)
	network.MulAdd(gradient.Bias, network.Matrix{Data: []float32{1}}, above)
}

func multiply(buffer, rows []float32, layer network.Layer) []float32 {
	product := network.Zeroed(buffer, len(rows))
	network.MulAdd(product, network.Matrix{Data: rows, RowStep: width, ColumnStep: 1}, layer.Weights)
	return product
}

// transpose sets each square layer of one network to the transpose of another's.
func transpose(into, net *network.Network) {
	targets := layersOf(into)
	for l, layer := range layersOf(net) {
		if len(layer.Weights) == width*width {
			for i, weight := range layer.Weights {
				targets[l].Weights[i%width*width+i/width] = weight
			}
		}
	}
}
