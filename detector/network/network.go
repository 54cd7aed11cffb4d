// Package network is the arithmetic of the learned detector: a small neural
// network that answers "given this history, is this entry someone else's?".
//
// Each pair of neighbouring keys becomes one row of inputs that say how the pair
// sits in the history (see Summary) and, if the keys are known, in the population.
// The same layers read every row, each beside the mean of all rows, so one set
// of weights fits any password. train makes the weights.
package network

import (
	"encoding/binary"
	"fmt"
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

// Network is a set of weights, and the population that they were trained with.
type Network struct {
	People Population

	All     []float32 // the fields below are views into it
	Pair    Layer
	Keys    [2][]float32 // a row for each Key, as the first of a pair and as the second
	Mix     [Depth]Layer
	Context [Depth]Layer
	Head    Layer
	Out     [Outputs][]float32
}

// New returns a network whose weights are all zero.
func New() *Network {
	const size = (Inputs+1)*Width + (2*Depth+1)*(Width+1)*Width + (2*Keys+Outputs)*Width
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
	n.Keys, rest = [2][]float32{rest[:Keys*Width], rest[Keys*Width:][:Keys*Width]}, rest[2*Keys*Width:]
	n.Out = [Outputs][]float32{rest[:Width], rest[Width:]}
	return n
}

// MarshalBinary encodes the weights and then the population, as little-endian float32s.
func (n *Network) MarshalBinary() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, n.All)
	if err != nil {
		return nil, err
	}
	return binary.Append(data, binary.LittleEndian, &n.People)
}

// UnmarshalBinary decodes what MarshalBinary wrote.
func (n *Network) UnmarshalBinary(data []byte) error {
	if want := binary.Size(n.All) + binary.Size(&n.People); len(data) != want {
		return fmt.Errorf("the weights take %d bytes, but the network needs %d", len(data), want)
	}
	size, err := binary.Decode(data, binary.LittleEndian, n.All)
	if err == nil {
		_, err = binary.Decode(data[size:], binary.LittleEndian, &n.People)
	}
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

func (p *Pass) wipe() {
	for d := range p.Rows {
		clear(p.Rows[d])
		clear(p.Means[d])
	}
	clear(p.Head)
}

// Forward scores a batch.
func (n *Network) Forward(pass *Pass, b *Batch) {
	rows := n.Pair.apply(pass.Rows[0], b.Inputs)
	for row, pair := range b.Keys {
		for side, key := range pair {
			AddRow(rows, row, n.Keys[side], int(key))
		}
	}
	for d := 0; ; d++ {
		run.activate(rows)
		pass.Rows[d], pass.Means[d] = rows, Pool(pass.Means[d], rows, b.Pairs, 1/float32(b.Pairs))
		if d == Depth {
			break
		}
		pass.Head = n.Context[d].apply(pass.Head, pass.Means[d])
		rows = n.Mix[d].apply(pass.Rows[d+1], rows)
		Spread(rows, pass.Head, 1)
	}
	pass.Head = n.Head.apply(pass.Head, pass.Means[Depth])
	run.activate(pass.Head)
	for output, weights := range n.Out {
		logOdds := Zeroed(pass.LogOdds[output], len(pass.Head)/Width)
		for i, value := range pass.Head {
			logOdds[i/Width] += Gain * value * weights[i%Width]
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
