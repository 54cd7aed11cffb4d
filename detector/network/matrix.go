package network

import (
	"math"
	"slices"
)

// knee sets how gently the activation, (x + √(x² + knee)) / 2, bends at zero.
const knee = 0.25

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

// MulAdd adds a × b to out. Both out and b have Width columns.
func MulAdd(out []float32, a Matrix, b []float32) {
	rows, inner := len(out)/Width, len(b)/Width
	blocked := inner &^ 3
	for k := 0; k < blocked && rows > 1; k += 4 {
		run.mulAddBlock(out, Matrix{a.Data[k*a.ColumnStep:], a.RowStep, a.ColumnStep}, (*[4 * Width]float32)(b[k*Width:]))
	}
	for row := range rows {
		if row == rows&^1 {
			blocked = 0
		}
		if blocked < inner {
			run.mulAddRow(rowOf(out, row), a.Data[row*a.RowStep+blocked*a.ColumnStep:], a.ColumnStep, b[blocked*Width:])
		}
	}
}

// Pool sums each group of rows into one row, times scale.
func Pool(buffer, rows []float32, group int, scale float32) []float32 {
	pooled, factor := Zeroed(buffer, len(rows)/group), []float32{scale}
	for row := range len(pooled) / Width {
		run.mulAddRow(rowOf(pooled, row), factor, 0, rows[row*group*Width:][:group*Width])
	}
	return pooled
}

// Spread is the reverse of Pool: it adds each pooled row, times scale, to every row of its group.
func Spread(rows, pooled []float32, scale float32) {
	group, factor := len(rows)/len(pooled), []float32{scale}
	for row := range len(rows) / Width {
		run.mulAddRow(rowOf(rows, row), factor, 0, rowOf(pooled, row/group)[:])
	}
}

var unit = []float32{1}

// AddRow adds a row of one matrix to a row of another.
func AddRow(to []float32, toRow int, from []float32, fromRow int) {
	run.mulAddRow(rowOf(to, toRow), unit, 0, rowOf(from, fromRow)[:])
}

// Chain carries a gradient back through the activation, given its outputs.
func Chain(gradient, activated []float32) { run.chain(gradient, activated) }

func rowOf(rows []float32, row int) *[Width]float32 { return (*[Width]float32)(rows[row*Width:]) }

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
