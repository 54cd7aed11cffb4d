package network

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"keyrhythm/rhythm"

	"pgregory.net/rapid"
)

func TestShippedWeightsFitTheNetworkAndTheBudget(t *testing.T) {
	if err := New().UnmarshalBinary(shipped); err != nil || len(shipped) > 200_000 {
		t.Errorf("%d bytes: %v", len(shipped), err)
	}
}

func TestLogAndSquashMatchTheLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float32Range(1e-6, 1e6).Draw(t, "x")
		if math.Abs(float64(log(x))-math.Log(float64(x))) > 1e-4 || math.Abs(float64(squash(-x))-math.Asinh(float64(-x))) > 1e-4 {
			t.Fatalf("log %v, squash %v", log(x), squash(-x))
		}
	})
}

func TestMulAddMatchesItsDefinition(t *testing.T) {
	const inner = 6
	random := rand.New(rand.NewPCG(1, 1))
	numbers := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(random.IntN(9) - 4) // whole numbers, so that sums are exact
		}
		return values
	}
	for rows := 1; rows <= 4; rows++ {
		for _, a := range []Matrix{{numbers(rows * inner), inner, 1}, {numbers(rows * inner), 1, rows}} {
			b, out := numbers(inner*Width), make([]float32, rows*Width)
			MulAdd(out, a, b)
			MulAdd(out, a, b)
			for i, got := range out {
				var want float32
				for k := range inner {
					want += 2 * a.Data[i/Width*a.RowStep+k*a.ColumnStep] * b[k*Width+i%Width]
				}
				if got != want {
					t.Fatalf("%d rows, at %d: got %v, want %v", rows, i, got, want)
				}
			}
		}
	}
}

// Where the processor has no AVX2, this compares each kernel with itself.
func TestKernelsAgreeWithThePlainOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := lanes * rapid.IntRange(1, 4).Draw(t, "vectors")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		numbers := func(n int, least float32) []float32 {
			values := make([]float32, n)
			for i := range values {
				values[i] = max(least, float32(random.NormFloat64()))
			}
			return values
		}
		same := func(name string, got, want []float32) {
			if !slices.EqualFunc(got, want, func(a, b float32) bool { return abs(a-b) < 1e-4 }) {
				t.Fatalf("%s: got %v, want %v", name, got, want)
			}
		}
		values, long, recent, got := numbers(n, -9), numbers(n, 0), numbers(n, 0), numbers(n, -9)
		for i := range recent {
			recent[i] *= long[i] // both are zero where a value is missing
		}
		want := slices.Clone(got)
		activate(got, knee)
		plainActivate(want, knee)
		same("activate", got, want)
		chain(got, values, knee/4)
		plainChain(want, values, knee/4)
		same("chain", got, want)
		a, b, c := smooth(values, long, recent, got, 0.3, 2, missingDistance)
		x, y, z := plainSmooth(values, long, recent, want, 0.3, 2, missingDistance)
		same("smooth", append(got, a, b, c), append(want, x, y, z))
		a, b = weigh(values, long, recent)
		x, y = plainWeigh(values, long, recent)
		same("weigh", []float32{a, b}, []float32{x, y})
		row, weights := [Width]float32(numbers(Width, -9)), numbers(n/2*Width, -9)
		plain := row
		mulAddRow(&row, values, 2, weights)
		plainMulAddRow(&plain, values, 2, weights)
		same("mulAddRow", row[:], plain[:])
	})
}

func TestABlankDoesNotMoveTheTempo(t *testing.T) {
	entry := rhythm.Entry{{Hold: 80, Gap: 100}, {Hold: 90, Gap: 900}, {Hold: 70, Gap: 150}, {Hold: 80, Gap: rhythm.Missing()}}
	summary := Summarize([]rhythm.Entry{slices.Clone(entry)})
	entry[1].Gap = rhythm.Missing()
	summary.Describe(nil, entry)
	if tempo := summary.values[len(entry)*channels+pressToPress]; !(abs(tempo) < 1e-6) {
		t.Errorf("without its longest gap, the same entry has a tempo of %v", tempo)
	}
}
