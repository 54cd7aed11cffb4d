package network

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"

	"pgregory.net/rapid"
)

func shipped(t *testing.T) *Network {
	weights, err := os.ReadFile("../model/weights.bin")
	net := New()
	if err = cmp.Or(err, net.UnmarshalBinary(weights)); err != nil || len(weights) > 200_000 {
		t.Fatalf("%d bytes: %v", len(weights), err)
	}
	return net
}

func typed(typist *simulate.Typist, n int) (entries []rhythm.Entry) {
	for range n {
		entries = append(entries, typist.Type())
	}
	return entries
}

func TestOnlyCharactersThatFitTheEntryCount(t *testing.T) {
	entries := typed(simulate.Owner(8), 6)
	scorer := shipped(t).Fit(entries[1:])
	unknown, _ := scorer.LogOdds(entries[0], nil)
	for text, counts := range map[string]bool{"password": true, "Passw0rd": true, "пароль12": false, "PASSWORD": false, "passwrd": false, "passwordss": false} {
		if person, _ := scorer.LogOdds(entries[0], []rune(text)); counts == (person == unknown) {
			t.Errorf("%q scores %v, and unknown keys %v", text, person, unknown)
		}
	}
}

func TestAScoreLeavesNoTraceOfTheKeys(t *testing.T) {
	net, entries := shipped(t), typed(simulate.Owner(8), 6)
	after := func(text string) string {
		s := net.Fit(entries[1:])
		s.LogOdds(entries[0], []rune(text))
		s.batch.Inputs, s.batch.Keys, s.pass.LogOdds = s.batch.Inputs[:cap(s.batch.Inputs)], s.batch.Keys[:cap(s.batch.Keys)], [Outputs][]float32{}
		return fmt.Sprintf("%v %v %v %v", s.keys, s.batch, s.pass, *s.summary)
	}
	if after("password") != after("elephant") {
		t.Error("what a scorer holds depends on the password")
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
	const inner = 6 // a block and some more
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

func TestABlankDoesNotMoveTheTempo(t *testing.T) {
	entry := rhythm.Entry{{Hold: 80, Gap: 100}, {Hold: 90, Gap: 900}, {Hold: 70, Gap: 150}, {Hold: 80, Gap: rhythm.Missing()}}
	summary := Summarize([]rhythm.Entry{slices.Clone(entry)})
	entry[1].Gap = rhythm.Missing()
	summary.Describe(&Batch{}, entry, make([]Key, len(entry)), &Population{})
	if tempo := summary.values[len(entry)*channels+pressToPress]; !(abs(tempo) < 1e-6) {
		t.Errorf("without its longest gap, the same entry has a tempo of %v", tempo)
	}
}
