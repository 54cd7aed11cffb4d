package train

import (
	"math"

	"keyrhythm/detector/network"
)

const width = network.Width

// learner sums the gradient of the loss over batches.
type learner struct {
	net      *network.Network
	gradient *network.Network
	pass     network.Pass

	rows, below, means, pooled, head []float32 // gradients on their way down
}

func newLearner(net *network.Network) *learner { return &learner{net: net, gradient: network.New()} }

// learn adds a batch's gradient and returns its mean cross-entropy.
func (l *learner) learn(b *batch) float64 {
	net, gradient, pass := l.net, l.gradient, &l.pass
	net.Forward(pass, b.inputs, b.pairs)

	loss := 0.0
	l.head = network.Zeroed(l.head, len(pass.Head))
	for _, q := range b.questions {
		sign := 1.0
		if q.impostor {
			sign = -1
		}
		odds := math.Exp(sign * float64(pass.LogOdds[q.output][q.entry])) // of the wrong answer
		loss += q.weight * math.Log1p(odds)
		slope := network.Gain * float32(q.weight*sign*(1-1/(1+odds)))
		for u, weight := range net.Out[q.output] {
			gradient.Out[q.output][u] += slope * pass.Head[q.entry*width+u]
			l.head[q.entry*width+u] += slope * weight
		}
	}
	network.Chain(l.head, pass.Head)
	accumulate(gradient.Head, pass.Means[network.Depth], l.head)
	l.means = carryBack(l.means, net.Head, l.head)

	l.rows = network.Zeroed(l.rows, len(pass.Rows[0]))
	for d := network.Depth; ; d-- {
		network.Spread(l.rows, l.means, 1/float32(b.pairs))
		network.Chain(l.rows, pass.Rows[d])
		if d == 0 {
			break
		}
		l.pooled = network.Pool(l.pooled, l.rows, b.pairs, 1)
		accumulate(gradient.Context[d-1], pass.Means[d-1], l.pooled)
		accumulate(gradient.Mix[d-1], pass.Rows[d-1], l.rows)
		l.means = carryBack(l.means, net.Context[d-1], l.pooled)
		l.rows, l.below = carryBack(l.below, net.Mix[d-1], l.rows), l.rows
	}
	accumulate(gradient.Pair, b.inputs, l.rows)
	return loss
}

// accumulate adds to a layer's gradient, given its inputs and the gradient at its outputs.
func accumulate(gradient network.Layer, inputs, above []float32) {
	transposed := network.Matrix{Data: inputs, RowStep: 1, ColumnStep: len(gradient.Weights) / width}
	network.MulAdd(gradient.Weights, transposed, above)
	network.Spread(gradient.Bias, network.Pool(nil, above, len(above)/width, 1), 1)
}

// carryBack returns the gradient at a square layer's inputs.
func carryBack(buffer []float32, layer network.Layer, above []float32) []float32 {
	var transposed [width * width]float32
	for row := range width {
		for column, weight := range layer.Weights[row*width:][:width] {
			transposed[column*width+row] = weight
		}
	}
	below := network.Zeroed(buffer, len(above))
	network.MulAdd(below, network.Matrix{Data: above, RowStep: width, ColumnStep: 1}, transposed[:])
	return below
}
