package network

import (
	"math"
	"math/rand/v2"
	"testing"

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
