//go:build goexperiment.simd

package network

import "simd/archsimd"

// hasVectors is stricter than the simd package, which takes AVX for enough and then faults on Sandy Bridge.
func hasVectors() bool { return archsimd.X86.AVX2() && archsimd.X86.FMA() }

// vectorDone must end each kernel, or the scalar arithmetic that follows is many times slower.
func vectorDone() { archsimd.ClearAVXUpperBits() }
