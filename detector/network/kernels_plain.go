//go:build !(goexperiment.simd && amd64)

package network

// MulAdd adds a × b to out. Both out and b have Width columns, and b an even number of rows.
func MulAdd(out []float32, a Matrix, b []float32) { plainMulAdd(out, a, b) }

// Chain carries a gradient back through the activation, given its outputs.
func Chain(gradient, activated []float32) { plainChain(gradient, activated) }

func activate(values []float32) { plainActivate(values) }

func addScaled(to, from *[Width]float32, scale float32) { plainAddScaled(to, from, scale) }
