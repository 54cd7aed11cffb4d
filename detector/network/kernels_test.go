package network

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

func TestThePlainKernelsAreGeneratedFromTodaysSource(t *testing.T) {
	want, err := exec.Command("sed", "-f", "plain.sed", "kernels_vector.go").Output()
	if got, _ := os.ReadFile("kernels_plain.go"); err != nil || !bytes.Equal(got, want) {
		t.Errorf(`run "go generate ./detector/network" (%v)`, err)
	}
}

// Without GOEXPERIMENT=simd, or with no vector unit, this compares the plain kernels with themselves.
func TestVectorsGiveTheScoresOfAPlainBuild(t *testing.T) {
	net, fastest := shipped(t), run
	defer func() { run = fastest }()
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(rhythm.MinLength, 40).Draw(t, "length")
		history := typed(simulate.Owner(length), rapid.IntRange(1, 40).Draw(t, "entries"))
		history[0][rapid.IntRange(0, length).Draw(t, "blank")].Gap = rhythm.Missing()
		entry := rapid.SampledFrom([]*simulate.Typist{simulate.Owner(length), simulate.Impostor(length)}).Draw(t, "typist").Type()
		characters := rapid.SliceOfN(rapid.RuneFrom([]rune(Alphabet+"7é")), length, length).Draw(t, "characters")
		run = fastest
		person, script := net.Fit(history).LogOdds(entry, characters)
		run = plainKernels()
		plainPerson, plainScript := net.Fit(history).LogOdds(entry, characters)
		if !(math.Abs(person-plainPerson)+math.Abs(script-plainScript) < 1e-3) {
			t.Fatalf("%d lanes give %v and %v, and one gives %v and %v", fastest.lanes, person, script, plainPerson, plainScript)
		}
	})
}

// A daemon that faults on its processor would refuse every owner.
func TestOlderProcessorsGiveTheSameScores(t *testing.T) {
	qemu, err := exec.LookPath("qemu-x86_64")
	if err != nil || runtime.GOARCH != "amd64" {
		t.Skip("needs qemu-user on amd64")
	}
	for _, processor := range []string{"qemu64", "SandyBridge", "Haswell"} {
		test := exec.Command(qemu, "-cpu", processor, os.Args[0], "-test.run=^TestVectorsGive", "-rapid.checks=5", "-rapid.nofailfile")
		if output, err := test.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%.1500s", processor, err, output)
		}
	}
}
