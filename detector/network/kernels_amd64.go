package network

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		mulAddRow, activate, chain, smooth, weigh = vectorMulAddRow, vectorActivate, vectorChain, vectorSmooth, vectorWeigh
	}
}

// These check no bounds. Each runs over its first slice (b, in vectorMulAddRow),
// which must not be empty, and its callers cut the others to match.

func vectorMulAddRow(out *[Width]float32, a []float32, step int, b []float32)
func vectorActivate(values []float32, knee float32)
func vectorChain(gradient, activated []float32, quarterKnee float32)
func vectorSmooth(values, long, recent, distances []float32, value, sharpness, missing float32) (density, recentDensity, rank float32)
func vectorWeigh(values, first, second []float32) (sum, total float32)
