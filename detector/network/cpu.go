//go:build goexperiment.simd

package network

import "simd"

func init() {
	if hasVectors() && !simd.Emulated() && simd.VectorBitSize() <= 32*mostLanes {
		run = vectorKernels()
	}
}
