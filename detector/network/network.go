// Package network is the arithmetic of the learned detector: a small neural
// network that answers "given this history, is this entry someone else's?".
//
// It never sees which keys were typed. Each pair of neighbouring keys becomes
// one row of inputs that say how the pair sits in the history (see Summary).
// The same layers read every row, each beside the mean of all rows, so one set
// of weights fits any password. train makes the weights.
package network

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"sync"
)

// The network's shape.
const (
	Width = 64 // units in each layer
	Depth = 2  // layers that see a row beside the mean of all rows

	// Gain stretches the output, so that log-odds need no large weights.
	Gain = 4
)

// The network's outputs: the log-odds against the owner, and for each of these.
const (
	Person = iota // someone else typing
	Script        // an average rhythm sent by a program
	Outputs
)

// Layer is a dense layer's weights, a row of Width for each input.
type Layer struct {
	Weights []float32
	Bias    []float32
}

// Network is a set of weights. Every other field is a view into All.
type Network struct {
	All     []float32
	Pair    Layer
	Mix     [Depth]Layer
	Context [Depth]Layer
	Head    Layer
	Out     [Outputs][]float32
}

// New returns a network whose weights are all zero.
func New() *Network {
	const size = (Inputs+1)*Width + (2*Depth+1)*(Width+1)*Width + Outputs*Width
	n := &Network{All: make([]float32, size)}
	rest := n.All
	take := func(inputs int) Layer {
		layer := Layer{Weights: rest[:inputs*Width], Bias: rest[inputs*Width:][:Width]}
		rest = rest[(inputs+1)*Width:]
		return layer
	}
	n.Pair = take(Inputs)
	for d := range Depth {
		n.Mix[d], n.Context[d] = take(Width), take(Width)
	}
	n.Head = take(Width)
	n.Out = [Outputs][]float32{rest[:Width], rest[Width:]}
	return n
}

//go:embed weights.bin
var shipped []byte

// Shipped returns the trained network that is built into the program.
var Shipped = sync.OnceValue(func() *Network {
	n := New()
	if err := n.UnmarshalBinary(shipped); err != nil {
		panic(err) // a fault of the build, which every test meets
	}
	return n
})

// MarshalBinary encodes the weights as little-endian float32s.
func (n *Network) MarshalBinary() ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, n.All)
}

// UnmarshalBinary decodes what MarshalBinary wrote.
func (n *Network) UnmarshalBinary(data []byte) error {
	if want := binary.Size(n.All); len(data) != want {
		return fmt.Errorf("the weights take %d bytes, but the network needs %d", len(data), want)
	}
	_, err := binary.Decode(data, binary.LittleEndian, n.All)
	return err
}

// Pass holds the activations of one forward pass. Training reads them, and
// reusing a Pass saves allocating them again.
type Pass struct {
	Rows    [Depth + 1][]float32 // a row of Width for each key pair
	Means   [Depth + 1][]float32 // a row of Width for each entry
	Head    []float32
	LogOdds [Outputs][]float32 // for each entry
}

// Forward scores a batch of entries, each of which has the given number of rows in inputs.
func (n *Network) Forward(pass *Pass, inputs []float32, pairs int) {
	rows := n.Pair.apply(pass.Rows[0], inputs)
	for d := 0; ; d++ {
		activate(rows, knee)
		pass.Rows[d], pass.Means[d] = rows, Pool(pass.Means[d], rows, pairs, 1/float32(pairs))
		if d == Depth {
			break
		}
		pass.Head = n.Context[d].apply(pass.Head, pass.Means[d])
		rows = n.Mix[d].apply(pass.Rows[d+1], rows)
		Spread(rows, pass.Head, 1)
	}
	pass.Head = n.Head.apply(pass.Head, pass.Means[Depth])
	activate(pass.Head, knee)
	for output, weights := range n.Out {
		logOdds := Zeroed(pass.LogOdds[output], len(pass.Head)/Width)
		for i, unit := range pass.Head {
			logOdds[i/Width] += Gain * unit * weights[i%Width]
		}
		pass.LogOdds[output] = logOdds
	}
}

func (l Layer) apply(buffer, inputs []float32) []float32 {
	columns := len(l.Weights) / Width
	out := Zeroed(buffer, len(inputs)/columns*Width)
	for row := 0; row < len(out); row += Width {
		copy(out[row:], l.Bias)
	}
	MulAdd(out, Matrix{inputs, columns, 1}, l.Weights)
	return out
}
