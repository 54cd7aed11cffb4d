package train

import (
	"math"

	"keyrhythm/detector/network"
)

const (
	adamRate    = 4e-3
	muonRate    = 0.012
	weightDecay = 0.02
)

const meanMemory, squareMemory = 0.93, 0.99

// optimizer moves the layers' matrices by Muon (Jordan et al., 2024), which gives
// every direction of a matrix's gradient the same step, and the other weights by Adam.
type optimizer struct {
	mean, square *network.Network // of the gradients
	steps        float64
}

func newOptimizer() *optimizer { return &optimizer{mean: network.New(), square: network.New()} }

func layersOf(net *network.Network) []network.Layer {
	return append(append([]network.Layer{net.Pair, net.Head}, net.Mix[:]...), net.Context[:]...)
}

// step takes a step of some share of the full size.
func (o *optimizer) step(net, gradient *network.Network, share float64) {
	o.steps++
	for i, slope := range gradient.All {
		o.mean.All[i] += (1 - meanMemory) * (slope - o.mean.All[i])
		o.square.All[i] += (1 - squareMemory) * (slope*slope - o.square.All[i])
	}
	size := float32(share * adamRate * math.Sqrt(1-math.Pow(squareMemory, o.steps)) / (1 - math.Pow(meanMemory, o.steps)))
	adam := func(weights, mean, square []float32) {
		for i := range weights {
			weights[i] -= size * mean[i] / (float32(math.Sqrt(float64(square[i]))) + 1e-6)
		}
	}
	for output := range network.Outputs {
		adam(net.Out[output], o.mean.Out[output], o.square.Out[output])
	}
	for side := range net.Keys {
		adam(net.Keys[side], o.mean.Keys[side], o.square.Keys[side])
	}
	means, squares := layersOf(o.mean), layersOf(o.square)
	layers := layersOf(net)
	inParallel(len(layers), func(_, l int) {
		layer := layers[l]
		adam(layer.Bias, means[l].Bias, squares[l].Bias)
		rate := float32(share * muonRate)
		for i, slope := range orthogonalize(means[l].Weights) {
			layer.Weights[i] -= rate * (slope + weightDecay*layer.Weights[i])
		}
	})
}

// orthogonalize brings a matrix's singular values near one, by Newton-Schulz iteration.
func orthogonalize(matrix []float32) []float32 {
	const a, b, c = 3.4445, -4.775, 2.0315
	var norm float32 = 1e-20
	for _, value := range matrix {
		norm += value * value
	}
	x, perNorm := make([]float32, len(matrix)), float32(1/math.Sqrt(float64(norm)))
	for i, value := range matrix {
		x[i] = value * perNorm
	}
	var gram, factor, next []float32
	for range 5 {
		gram, factor, next = network.Zeroed(gram, width*width), network.Zeroed(factor, width*width), network.Zeroed(next, len(x))
		network.MulAdd(gram, network.Matrix{Data: x, RowStep: 1, ColumnStep: width}, x)
		network.MulAdd(factor, network.Matrix{Data: gram, RowStep: width, ColumnStep: 1}, gram)
		for i := range factor {
			factor[i] = b*gram[i] + c*factor[i]
		}
		for i := range width {
			factor[i*width+i] += a
		}
		network.MulAdd(next, network.Matrix{Data: x, RowStep: width, ColumnStep: 1}, factor)
		x, next = next, x
	}
	return x
}
