package network

import (
	"math"
	"slices"
)

// Knee sets how gently the activation, (x + √(x² + Knee)) / 2, bends at zero.
const Knee = 0.25

// Matrix is a view of numbers. Swapping the steps transposes it.
type Matrix struct {
	Data       []float32
	RowStep    int
	ColumnStep int
}

// Zeroed returns n zeros, in buffer if they fit.
func Zeroed(buffer []float32, n int) []float32 {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}

// Pool sums each group of rows into one row, times scale.
func Pool(buffer, rows []float32, group int, scale float32) []float32 {
	pooled := Zeroed(buffer, len(rows)/group)
	for row := range len(rows) / Width {
		addScaled(rowOf(pooled, row/group), rowOf(rows, row), scale)
	}
	return pooled
}

// Spread is the reverse of Pool: it adds each pooled row, times scale, to every row of its group.
func Spread(rows, pooled []float32, scale float32) {
	group := len(rows) / len(pooled)
	for row := range len(rows) / Width {
		addScaled(rowOf(rows, row), rowOf(pooled, row/group), scale)
	}
}

func rowOf(rows []float32, row int) *[Width]float32 { return (*[Width]float32)(rows[row*Width:]) }

func plainMulAdd(out []float32, a Matrix, b []float32) {
	for row := range len(out) / Width {
		for column := 0; column < Width; column += block {
			plainMulAddBlock((*[block]float32)(out[row*Width+column:]), a.Data[row*a.RowStep:], a.ColumnStep, b[column:])
		}
	}
}

// block is as many sums as fit in registers beside their products.
const block = 6

// plainMulAddBlock takes two rows of b at a time, which halves the cost of the loop itself.
func plainMulAddBlock(out *[block]float32, a []float32, step int, b []float32) {
	s0, s1, s2, s3, s4, s5 := out[0], out[1], out[2], out[3], out[4], out[5]
	for i := 0; len(b) >= Width+block; i += 2 * step {
		x := a[i]
		s0, s1, s2, s3, s4, s5 = s0+x*b[0], s1+x*b[1], s2+x*b[2], s3+x*b[3], s4+x*b[4], s5+x*b[5]
		x = a[i+step]
		s0, s1, s2 = s0+x*b[Width], s1+x*b[Width+1], s2+x*b[Width+2]
		s3, s4, s5 = s3+x*b[Width+3], s4+x*b[Width+4], s5+x*b[Width+5]
		if len(b) <= 2*Width {
			break
		}
		b = b[2*Width:]
	}
	*out = [block]float32{s0, s1, s2, s3, s4, s5}
}

func plainAddScaled(to, from *[Width]float32, scale float32) {
	for i, x := range from {
		to[i] += scale * x
	}
}

func plainActivate(values []float32) {
	for i, x := range values {
		values[i] = (x + sqrt(x*x+Knee)) / 2
	}
}

func plainChain(gradient, activated []float32) {
	for i, y := range activated {
		gradient[i] *= y * y / (y*y + Knee/4)
	}
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// log is the natural logarithm of a positive number, to within 0.0001. A
// score takes some 20,000 of them, and math.Log would double its time.
func log(x float32) float32 {
	bits := math.Float32bits(x)
	m := math.Float32frombits(bits&(1<<23-1) | 127<<23)
	return float32(int32(bits>>23)-127)*math.Ln2 - 1.7417939 + m*(2.8212026+m*(-1.4699568+m*(0.44717955-m*0.056570851)))
}

// squash is asinh: linear near zero and logarithmic far from it.
func squash(x float32) float32 {
	size := log(abs(x) + sqrt(x*x+1))
	return math.Float32frombits(math.Float32bits(size) ^ math.Float32bits(x)&(1<<31))
}
