//go:build goexperiment.simd

package network

import "simd"

func vectorKernels() kernels {
	return kernels{simd.BroadcastFloat32s(0).Len(), vectorMulAddRow, vectorMulAddBlock, vectorActivate, vectorChain, vectorSmooth, vectorWeigh}
}

func vectorMulAddRow(out *[Width]float32, a []float32, step int, b []float32) {
	for k := range len(b) / Width {
		x, w := simd.BroadcastFloat32s(a[k*step]), rowOf(b, k)
		for c := 0; c <= Width-x.Len(); c += x.Len() {
			simd.LoadFloat32s(w[c:]).MulAdd(x, simd.LoadFloat32s(out[c:])).Store(out[c:])
		}
	}
	vectorDone()
}

func vectorMulAddBlock(out []float32, a Matrix, b *[4 * Width]float32) {
	for row, step := 0, a.ColumnStep; row+2 <= len(out)/Width; row += 2 {
		x, y, rows := a.Data[row*a.RowStep:], a.Data[(row+1)*a.RowStep:], (*[2 * Width]float32)(out[row*Width:])
		x0, x1, x2, x3 := simd.BroadcastFloat32s(x[0]), simd.BroadcastFloat32s(x[step]), simd.BroadcastFloat32s(x[2*step]), simd.BroadcastFloat32s(x[3*step])
		y0, y1, y2, y3 := simd.BroadcastFloat32s(y[0]), simd.BroadcastFloat32s(y[step]), simd.BroadcastFloat32s(y[2*step]), simd.BroadcastFloat32s(y[3*step])
		for c, n := 0, x0.Len(); c <= Width-n; c += n {
			w, o := b[c:c+3*Width+n], rows[c:c+Width+n]
			w0, w1, w2, w3 := simd.LoadFloat32s(w), simd.LoadFloat32s(w[Width:]), simd.LoadFloat32s(w[2*Width:]), simd.LoadFloat32s(w[3*Width:])
			w3.MulAdd(x3, w2.MulAdd(x2, w1.MulAdd(x1, w0.MulAdd(x0, simd.LoadFloat32s(o))))).Store(o)
			w3.MulAdd(y3, w2.MulAdd(y2, w1.MulAdd(y1, w0.MulAdd(y0, simd.LoadFloat32s(o[Width:]))))).Store(o[Width:])
		}
	}
	vectorDone()
}

func vectorActivate(values []float32) {
	bend, half := simd.BroadcastFloat32s(knee), simd.BroadcastFloat32s(0.5)
	for i := 0; i < len(values); i += half.Len() {
		x := simd.LoadFloat32s(values[i:])
		x.MulAdd(x, bend).Sqrt().Add(x).Mul(half).Store(values[i:])
	}
	vectorDone()
}

func vectorChain(gradient, activated []float32) {
	bend := simd.BroadcastFloat32s(knee / 4)
	for i := 0; i < len(gradient); i += bend.Len() {
		y := simd.LoadFloat32s(activated[i:])
		simd.LoadFloat32s(gradient[i:]).Mul(y.Mul(y)).Div(y.MulAdd(y, bend)).Store(gradient[i:])
	}
	vectorDone()
}

func vectorSmooth(s *series, value float32, distances []float32) (density, recentDensity, rank float32) {
	var long, recent, below simd.Float32s
	at, sharpness := simd.BroadcastFloat32s(value), simd.BroadcastFloat32s(s.sharpness)
	one, usual := simd.BroadcastFloat32s(1), simd.BroadcastFloat32s(missingDistance)
	for t := 0; t < len(s.values); t += one.Len() {
		offset, weight := at.Sub(simd.LoadFloat32s(s.values[t:])).Mul(sharpness), simd.LoadFloat32s(s.long[t:])
		square := one.Div(offset.MulAdd(offset, one))
		root := square.Sqrt()
		kernel := square.Mul(square).Mul(root)
		long, recent = kernel.MulAdd(weight, long), kernel.MulAdd(simd.LoadFloat32s(s.recent[t:]), recent)
		below = offset.Mul(root).MulAdd(weight, below)
		distance := one.Sub(square).Sub(usual).MulAdd(simd.LoadFloat32s(s.known[t:]), usual)
		distance.Add(simd.LoadFloat32s(distances[t:])).Store(distances[t:])
	}
	var sums [3][mostLanes]float32
	long.Store(sums[0][:])
	recent.Store(sums[1][:])
	below.Store(sums[2][:])
	vectorDone()
	for i := range one.Len() {
		density, recentDensity, rank = density+sums[0][i], recentDensity+sums[1][i], rank+sums[2][i]
	}
	return density, recentDensity, rank
}

func vectorWeigh(s *series, weights []float32) float32 {
	var sum, total simd.Float32s
	for t := 0; t < len(s.values); t += sum.Len() {
		weight := simd.LoadFloat32s(s.long[t:]).Mul(simd.LoadFloat32s(weights[t:]))
		sum, total = weight.MulAdd(simd.LoadFloat32s(s.values[t:]), sum), total.Add(weight)
	}
	var sums [2][mostLanes]float32
	sum.Store(sums[0][:])
	total.Store(sums[1][:])
	vectorDone()
	for i := 1; i < sum.Len(); i++ {
		sums[0][0], sums[1][0] = sums[0][0]+sums[0][i], sums[1][0]+sums[1][i]
	}
	return sums[0][0] / sums[1][0]
}
