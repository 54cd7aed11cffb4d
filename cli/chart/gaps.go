package chart

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"keyrhythm/rhythm"
)

const (
	gapsPerRow = 21 // at three columns each, they fit an 80-column terminal
	barRows    = 2
	// noticeable is the ratio between two gaps at which they are marked as different.
	noticeable = 1.5
)

var eighths = []rune(" ▁▂▃▄▅▆▇█")

// Comparison sets one entry beside the usual way of typing the same keys.
type Comparison struct {
	Keys        []rune // a label for each position, Enter included
	Usual, This rhythm.Entry
}

// Usual returns the median of each gap of some entries of one length.
func Usual(entries []rhythm.Entry) rhythm.Entry {
	usual := rhythm.Blank(len(entries[0]))
	for i := range usual {
		var gaps []rhythm.Millis
		for _, entry := range entries {
			if entry[i].Gap.Known() {
				gaps = append(gaps, entry[i].Gap)
			}
		}
		if slices.Sort(gaps); len(gaps) > 0 {
			usual[i].Gap = (gaps[(len(gaps)-1)/2] + gaps[len(gaps)/2]) / 2
		}
	}
	return usual
}

// Draw writes both rhythms as bars, each between the two keys whose gap it shows.
func (c Comparison) Draw(w io.Writer, colour bool) {
	var longest rhythm.Millis
	for i := range c.Usual {
		for _, gap := range []rhythm.Millis{c.Usual[i].Gap, c.This[i].Gap} {
			if gap > longest {
				longest = gap
			}
		}
	}
	// One long pause is cut off, or it would flatten every other bar.
	longest = min(longest, 600)

	var chart strings.Builder
	for from, gaps := 0, len(c.Keys)-1; from < gaps; from += gapsPerRow {
		row := func(label string, cell func(i int) string) {
			line := fmt.Sprintf("  %9s ", label)
			for i := from; i < min(from+gapsPerRow, gaps); i++ {
				line += " " + cell(i)
			}
			chart.WriteString(strings.TrimRight(line, " ") + "\n")
		}
		bars := func(label string, entry rhythm.Entry, ink func(i int) Ink) {
			for level := barRows - 1; level > 0; level-- {
				row("", func(i int) string { return barLevel(entry[i].Gap/longest, level, ink(i), colour) })
			}
			row(label, func(i int) string { return barLevel(entry[i].Gap/longest, 0, ink(i), colour) })
		}
		bars("usually", c.Usual, func(int) Ink { return Faint })
		bars("this time", c.This, c.ink)
		fmt.Fprintf(&chart, "%12s%c", "", c.Keys[from])
		for i := from; i < min(from+gapsPerRow, gaps); i++ {
			fmt.Fprintf(&chart, "  %c", c.Keys[i+1])
		}
		chart.WriteString("\n")
	}
	_, _ = io.WriteString(w, chart.String())
}

// barLevel returns one level of a bar that is share of the full height.
func barLevel(share rhythm.Millis, level int, ink Ink, colour bool) string {
	if !share.Known() {
		return [barRows]string{"··", "  "}[level]
	}
	height := max(1, int(math.Round(float64(min(share, 1))*barRows*8))) - level*8
	if height <= 0 {
		return "  "
	}
	return ink.Paint(strings.Repeat(string(eighths[min(height, 8)]), 2), colour)
}

// ratio is how many times longer or shorter gap i was than usual: 1 or more, or NaN.
func (c Comparison) ratio(i int) float64 {
	this, usual := max(c.This[i].Gap, 1), max(c.Usual[i].Gap, 1)
	return float64(max(this/usual, usual/this))
}

func (c Comparison) ink(i int) Ink {
	if c.ratio(i) >= noticeable {
		return Yellow
	}
	return Green
}

// Summary puts the difference into words: the pace, and the gap that stands out most.
func (c Comparison) Summary() string {
	var this, usual rhythm.Millis
	worst, worstRatio := -1, noticeable
	for i := range c.This {
		if ratio := c.ratio(i); !math.IsNaN(ratio) {
			this, usual = this+c.This[i].Gap, usual+c.Usual[i].Gap
			if ratio >= worstRatio {
				worst, worstRatio = i, ratio
			}
		}
	}
	pace := "The usual pace"
	switch change := 100 * (this/usual - 1); {
	case !change.Known():
		return "Nothing could be timed."
	case change >= 10:
		pace = fmt.Sprintf("It took %.0f%% longer", change)
	case change <= -10:
		pace = fmt.Sprintf("It took %.0f%% less time", -change)
	}
	if worst < 0 {
		return pace + ", and no gap stands out."
	}
	return fmt.Sprintf("%s. From %c to %c took %.0f ms, against a usual %.0f.",
		pace, c.Keys[worst], c.Keys[worst+1], c.This[worst].Gap, c.Usual[worst].Gap)
}
