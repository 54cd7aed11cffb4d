package evaluate

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

//go:embed report.html
var reportTemplate string

// The plotting area of every chart, in the units of the template's SVG.
const (
	plotWidth  = 400
	plotHeight = 280
)

// chart is drawn here as SVG, because a plotting library's fonts would slow the start of every command.
type chart struct {
	Title, XLabel, YLabel string
	XTicks, YTicks        []tick
	Shapes                []shape
	Legend                []shape
}

type tick struct {
	At    float64
	Label string
}

type shape struct{ Class, Path, Title string }

// WriteReport writes one HTML page that needs no other file.
func WriteReport(w io.Writer, command string, results []*Result) error {
	type section struct {
		Name   string
		Charts []chart
	}
	page := struct {
		Command  string
		Tables   []table
		Notes    []string
		Sections []section
	}{Command: command, Tables: tables(results), Notes: notes(results)}
	for _, r := range results {
		owners, impostors := scoreValues(r.records)
		page.Sections = append(page.Sections, section{r.Label(), []chart{
			detChart(r, NewCurve(owners, impostors)),
			scoreChart(r.Threshold, owners, impostors),
			subjectChart(r.Subjects),
		}})
	}
	report, err := template.New("report").Parse(reportTemplate)
	if err != nil {
		return err
	}
	return report.Execute(w, page)
}

// axis places values along a side of the plotting area.
type axis struct{ low, high, start, end float64 }

func (a axis) place(value float64) float64 {
	along := min(max((value-a.low)/(a.high-a.low), 0), 1)
	return math.Round(10*(a.start+along*(a.end-a.start))) / 10
}

// ticks marks round values, shown times scale.
func (a axis) ticks(scale float64, unit string) []tick {
	step := math.Pow(10, math.Floor(math.Log10((a.high-a.low)/2)))
	for _, factor := range []float64{2, 2.5} {
		if (a.high-a.low)/step > 7 {
			step *= factor
		}
	}
	var ticks []tick
	for n := range 9 {
		if value := (math.Ceil(a.low/step) + float64(n)) * step; value <= a.high {
			ticks = append(ticks, tick{a.place(value), strconv.FormatFloat(value*scale, 'g', 6, 64) + unit})
		}
	}
	return ticks
}

func box(left, right, top float64) string {
	return fmt.Sprintf("M%g %d V%g H%g V%d Z", left, plotHeight, top, right, plotHeight)
}

// detChart plots the two errors on normal-deviate axes, where bell-shaped scores give a straight line.
func detChart(r *Result, curve Curve) chart {
	deviate := func(rate float64) float64 { return math.Erfinv(2*rate - 1) }
	x, y := axis{deviate(0.0005), deviate(0.7), 0, plotWidth}, axis{deviate(0.0005), deviate(0.7), plotHeight, 0}
	place := func(p Point) string {
		return fmt.Sprintf("%g %g", x.place(deviate(p.ImpostorsAccepted)), y.place(deviate(p.OwnersRejected)))
	}
	var points []string
	for _, p := range curve {
		points = append(points, place(p))
	}
	c := chart{Title: "Detection error trade-off", XLabel: "impostors accepted", YLabel: "owners rejected"}
	c.Legend = []shape{
		{"curve", "M" + strings.Join(slices.Compact(points), " L"), fmt.Sprintf("one threshold for all (EER %.4f)", r.PooledEER)},
		{"mark", "M" + place(Point{r.Owners.Rejected, r.Impostors.Accepted}) + " h0", "at the threshold"},
	}
	c.Shapes = append([]shape{{"guide", fmt.Sprintf("M0 %d L%d 0", plotHeight, plotWidth), "equal errors"}}, c.Legend...)
	for _, rate := range []float64{0.1, 0.5, 2, 5, 10, 20, 40, 60} {
		label := fmt.Sprintf("%g%%", rate)
		c.XTicks, c.YTicks = append(c.XTicks, tick{x.place(deviate(rate / 100)), label}), append(c.YTicks, tick{y.place(deviate(rate / 100)), label})
	}
	return c
}

func scoreChart(threshold float64, owners, impostors []float64) chart {
	const bins = 50
	percentile := func(scores []float64, n int) float64 { return slices.Sorted(slices.Values(scores))[len(scores)*n/100] }
	low, high := min(percentile(owners, 1), threshold), max(percentile(impostors, 97), threshold)
	x := axis{low, high + (high-low)/bins + 1e-3, 0, plotWidth}
	var shares [2][bins]float64
	for side, scores := range [][]float64{owners, impostors} {
		for _, score := range scores {
			shares[side][min(int(x.place(score)*bins/plotWidth), bins-1)] += 1 / float64(len(scores))
		}
	}
	y := axis{0, 1.05 * max(slices.Max(shares[0][:]), slices.Max(shares[1][:])), plotHeight, 0}
	c := chart{Title: "Scores of first tries", XLabel: "score (the end bars hold the tails)", YLabel: "share of entries", XTicks: x.ticks(1, ""), YTicks: y.ticks(100, "%")}
	for side, name := range []string{"owners", "impostors"} {
		var bars strings.Builder
		for bin, part := range shares[side] {
			bars.WriteString(box(float64(bin)*plotWidth/bins, float64(bin+1)*plotWidth/bins, y.place(part)))
		}
		c.Shapes = append(c.Shapes, shape{name, bars.String(), name})
	}
	c.Shapes = append(c.Shapes, shape{"guide", fmt.Sprintf("M%g 0 V%d", x.place(threshold), plotHeight), "threshold"})
	c.Legend = c.Shapes
	return c
}

func subjectChart(subjects []SubjectResult) chart {
	subjects = slices.SortedStableFunc(slices.Values(subjects), func(a, b SubjectResult) int { return cmp.Compare(b.EER, a.EER) })
	x, y := axis{0, float64(len(subjects)), 0, plotWidth}, axis{0, 1.05 * max(subjects[0].EER, 0.01), plotHeight, 0}
	c := chart{Title: "Error by subject", XLabel: "subjects, worst first (point at a bar for its figures)", YLabel: "equal-error rate", YTicks: y.ticks(100, "%")}
	for i, s := range subjects {
		c.Shapes = append(c.Shapes, shape{
			"owners", box(x.place(float64(i)+0.1), x.place(float64(i)+0.9), min(y.place(s.EER), plotHeight-1)),
			fmt.Sprintf("%s: EER %.4f, owner rejected %s, impostors accepted %s", s.ID, s.EER, percent(s.OwnerRejected), percent(s.ImpostorsAccepted)),
		})
	}
	return c
}
