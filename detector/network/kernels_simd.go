//go:build goexperiment.simd && amd64

// These are the kernels of kernels_plain.go on AVX2. Only `make model` builds them.

package network

import "simd/archsimd"

var vectors = archsimd.X86.AVX2() && archsimd.X86.FMA()

func load(values []float32, at int) archsimd.Float32x8 {
	return archsimd.LoadFloat32x8Slice(values[at : at+8 : at+8])
}

// MulAdd adds a × b to out. Both out and b have Width columns, and b an even number of rows.
func MulAdd(out []float32, a Matrix, b []float32) {
	if !vectors || len(out)%(2*Width) != 0 {
		plainMulAdd(out, a, b)
		return
	}
	for row := 0; row < len(out)/Width; row += 2 {
		for column := 0; column < Width; column += 24 {
			mulAddBlock(out[row*Width+column:], a.Data[row*a.RowStep:], a.RowStep, a.ColumnStep, b[column:])
		}
	}
}

// mulAddBlock does two rows of 24 columns.
func mulAddBlock(out, a []float32, rowStep, columnStep int, b []float32) {
	s0, s1, s2 := load(out, 0), load(out, 8), load(out, 16)
	t0, t1, t2 := load(out, Width), load(out, Width+8), load(out, Width+16)
	for i, j := 0, 0; j < len(b); i, j = i+columnStep, j+Width {
		w := b[j : j+24 : j+24]
		w0, w1, w2 := load(w, 0), load(w, 8), load(w, 16)
		x, y := archsimd.BroadcastFloat32x8(a[i]), archsimd.BroadcastFloat32x8(a[i+rowStep])
		s0, s1, s2 = x.MulAdd(w0, s0), x.MulAdd(w1, s1), x.MulAdd(w2, s2)
		t0, t1, t2 = y.MulAdd(w0, t0), y.MulAdd(w1, t1), y.MulAdd(w2, t2)
	}
	s0.StoreSlice(out)
	s1.StoreSlice(out[8:])
	s2.StoreSlice(out[16:])
	t0.StoreSlice(out[Width:])
	t1.StoreSlice(out[Width+8:])
	t2.StoreSlice(out[Width+16:])
}

// Chain carries a gradient back through the activation, given its outputs.
func Chain(gradient, activated []float32) {
	if !vectors {
		plainChain(gradient, activated)
		return
	}
	knee := archsimd.BroadcastFloat32x8(Knee / 4)
	for i := 0; i < len(activated); i += 8 {
		y := load(activated, i)
		load(gradient, i).Mul(y.Mul(y)).Div(y.MulAdd(y, knee)).StoreSlice(gradient[i:])
	}
}

func activate(values []float32) {
	if !vectors {
		plainActivate(values)
		return
	}
	knee, half := archsimd.BroadcastFloat32x8(Knee), archsimd.BroadcastFloat32x8(0.5)
	for i := 0; i < len(values); i += 8 {
		x := load(values, i)
		x.MulAdd(x, knee).Sqrt().Add(x).Mul(half).StoreSlice(values[i:])
	}
}

func addScaled(to, from *[Width]float32, scale float32) {
	if !vectors {
		plainAddScaled(to, from, scale)
		return
	}
	factor := archsimd.BroadcastFloat32x8(scale)
	for i := 0; i < Width; i += 8 {
		load(from[:], i).MulAdd(factor, load(to[:], i)).StoreSlice(to[i:])
	}
}
