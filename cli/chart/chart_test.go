package chart

import (
	"math"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"
	"pgregory.net/rapid"

	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

func TestScores(t *testing.T) {
	var got strings.Builder
	Scores(&got, []Point{
		{Label: "Mon", Score: -3.5, Threshold: -0.5, Accepted: true},
		{Label: "T\x1bes", Score: 5.5, Threshold: -0.5},
		{Label: "Wed", Score: 2, Threshold: 2, Accepted: true},
	}, false)
	const want = `            < alike threshold unlike >        score
Mon            ■■■■■■■■■│                     -3.50  accepted
T?es                    │■■■■■■■■■■■■■■■■■■    5.50  rejected
Wed                     │                      2.00  accepted
`
	if got.String() != want {
		t.Errorf("got:\n%swant:\n%s", &got, want)
	}
}

func TestAnyScoreKeepsTheThresholdInItsColumn(t *testing.T) {
	score := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))
	rapid.Check(t, func(t *rapid.T) {
		var chart strings.Builder
		Scores(&chart, rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Point {
			return Point{Label: "x", Score: score.Draw(t, "score"), Threshold: score.Draw(t, "threshold")}
		}), 1, 5).Draw(t, "points"), false)
		for _, row := range strings.Split(strings.TrimRight(chart.String(), "\n"), "\n")[1:] {
			if left, _, _ := strings.Cut(row, "│"); utf8.RuneCountInString(left) != len("x  ")+halfWidth {
				t.Fatalf("crooked:\n%s", &chart)
			}
		}
	})
}

func gaps(times ...rhythm.Millis) rhythm.Entry {
	entry := rhythm.Blank(len(times) + 1)
	for i, gap := range times {
		entry[i].Gap = gap
	}
	return entry
}

func TestComparison(t *testing.T) {
	c := Comparison{
		Keys:  []rune("abc↵"),
		Usual: Usual([]rhythm.Entry{gaps(90, 200, 100), gaps(100, rhythm.Missing(), 100), gaps(900, 200, 100)}),
		This:  gaps(400, 200, rhythm.Missing()),
	}
	var got strings.Builder
	c.Draw(&got, false)
	const want = `
    usually  ▄▄ ██ ▄▄
             ██
  this time  ██ ██ ··
            a  b  c  ↵
`
	if got.String() != want {
		t.Errorf("got:\n%swant:\n%s", &got, want)
	}
	for want, this := range map[string]rhythm.Entry{
		"It took 100% longer. From a to b took 400 ms, against a usual 100.": c.This,
		"It took 20% less time, and no gap stands out.":                      gaps(80, 160, 80),
		"The usual pace, and no gap stands out.":                             c.Usual,
		"Nothing could be timed.":                                            rhythm.Blank(4),
	} {
		if c.This = this; c.Summary() != want {
			t.Errorf("got %q, want %q", c.Summary(), want)
		}
	}
}

func TestTheLongestPhraseFitsEightyColumns(t *testing.T) {
	entry := simulate.Owner(rhythm.MaxLength).Type()
	var got strings.Builder
	Comparison{Keys: []rune(strings.Repeat("k", len(entry))), Usual: entry, This: entry}.Draw(&got, false)
	for line := range strings.Lines(got.String()) {
		if utf8.RuneCountInString(line) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestColour(t *testing.T) {
	master, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	defer tty.Close()
	file, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	if !Colour(tty) || Colour(file) {
		t.Error("want colour on a terminal, and only there")
	}
	if t.Setenv("NO_COLOR", "1"); Colour(tty) {
		t.Error("NO_COLOR was ignored")
	}
}
