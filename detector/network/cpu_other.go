//go:build goexperiment.simd && !amd64

package network

func hasVectors() bool { return true }

func vectorDone() {}
