package chart

import (
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// halfWidth is the width of the chart on either side of the threshold.
const halfWidth = 18

// Point is one try. Its Score is policy.Verdict.Combined, which counts the tries before it
// too: the score of the entry alone can fall on the other side of the threshold.
type Point struct {
	Label            string
	Score, Threshold float64
	Accepted         bool
}

// Scores draws a row for each point: a bar that runs left from the threshold
// for a score under it, and right for a score over it.
func Scores(w io.Writer, points []Point, colour bool) {
	if len(points) == 0 {
		return
	}
	var labelWidth int
	var reach float64
	for _, point := range points {
		labelWidth = max(labelWidth, utf8.RuneCountInString(point.Label))
		if distance := math.Abs(point.Score - point.Threshold); distance > reach && !math.IsInf(distance, 0) {
			reach = distance
		}
	}
	var chart strings.Builder
	axis := fmt.Sprintf("%*s  %*s threshold %-*s %7s", labelWidth, "", halfWidth-5, "< alike", halfWidth-5, "unlike >", "score")
	chart.WriteString(Faint.Paint(axis, colour) + "\n")
	for _, point := range points {
		ink, verdict := Red, "rejected"
		if point.Accepted {
			ink, verdict = Green, "accepted"
		}
		fmt.Fprintf(&chart, "%-*s  %s %7.2f  %s\n", labelWidth, strings.Map(Printable, point.Label),
			bar((point.Score-point.Threshold)/reach, ink, colour), point.Score, ink.Paint(verdict, colour))
	}
	_, _ = io.WriteString(w, chart.String()) // as with fmt.Print, there is nowhere to report it
}

// bar draws a share of half the chart, from -1 to 1, beside a centre line.
func bar(share float64, ink Ink, colour bool) string {
	var left, right int
	switch {
	case share < 0:
		left = int(math.Ceil(min(-share, 1) * halfWidth))
	case share > 0:
		right = int(math.Ceil(min(share, 1) * halfWidth))
	}
	blocks := func(n int) string { return ink.Paint(strings.Repeat("■", n), colour) }
	return strings.Repeat(" ", halfWidth-left) + blocks(left) + "│" + blocks(right) + strings.Repeat(" ", halfWidth-right)
}

// Printable, for strings.Map, keeps text from elsewhere from steering the terminal.
func Printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return '?'
}
