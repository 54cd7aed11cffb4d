package evaluate

import (
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"keyrhythm/policy"
)

// table is a header and its rows, for the terminal and the report alike.
type table [][]string

func percent(rate float64) string { return fmt.Sprintf("%.2f%%", 100*rate) }

// Label names the result's file in few characters.
func (r *Result) Label() string {
	return strings.Map(func(c rune) rune {
		if unicode.IsPrint(c) {
			return c
		}
		return '?'
	}, filepath.Base(r.File))
}

func tables(results []*Result) []table {
	tries := table{{"file", "detector", "protocol", "owners", "EER", "AUC", "zero-miss", "threshold", "owner rejected", "impostor accepted", "time", "EER at one threshold"}}
	logins := table{{"file", "owner needs >1 try", ">3", ">10", "impostor passes in 1", "in 3", "in 10", "worst owner rejected", "extra keys"}}
	intervals := table{{"file", "95% interval of", "from", "to"}}
	for _, r := range results {
		tries = append(tries, []string{
			r.Label(), r.Detector, string(r.Protocol), strconv.Itoa(len(r.Subjects)),
			fmt.Sprintf("%.4f", r.EER), percent(r.AUC), fmt.Sprintf("%.3f", r.ZeroMiss), fmt.Sprintf("%.2f", r.Threshold),
			percent(r.Owners.Rejected), percent(r.Impostors.Accepted), fmt.Sprintf("%.2fs", r.Seconds), fmt.Sprintf("%.4f", r.PooledEER),
		})
		if l := r.Logins; l != nil {
			logins = append(logins, []string{
				r.Label(), percent(l.OverOne), percent(l.OverThree), percent(l.OverTen),
				percent(l.WithinOne), percent(l.WithinThree), percent(l.WithinTen), percent(r.WorstOwner), fmt.Sprintf("%.1f", l.ExtraKeys),
			})
		}
		if in := r.Intervals; in != nil {
			add := func(name string, interval *Interval) {
				if interval != nil {
					intervals = append(intervals, []string{r.Label(), name, percent(interval[0]), percent(interval[1])})
				}
			}
			add("EER", in.EER)
			add("EER at one threshold", in.PooledEER)
			add("owner needs >1 try", in.OverOne)
			add("owner needs >10", in.OverTen)
			add("impostor passes in 10", in.WithinTen)
		}
	}
	return slices.DeleteFunc([]table{tries, logins, intervals}, func(t table) bool { return len(t) == 1 })
}

func notes(results []*Result) []string {
	var lines []string
	for _, r := range results {
		note := func(count int, what string) {
			if count > 0 {
				lines = append(lines, fmt.Sprintf("%s: %s: %d", r.Label(), what, count))
			}
		}
		note(r.SkippedRows, "impossible rows skipped")
		note(r.UnpairedRows, "rows skipped for want of the other text's")
		note(r.ShortSubjects, "subjects with too few rows to be owners")
		for _, reason := range reasons[slices.Index(reasons, policy.TooLittle):] {
			note(r.Owners.Reasons[reason], fmt.Sprintf("of %d owner entries, screened as %s", r.Owners.Entries, reason))
		}
	}
	return lines
}

// WriteTable writes the results for a person to read.
func WriteTable(w io.Writer, results []*Result) error {
	var blocks []string
	for _, t := range tables(results) {
		var block string
		for _, row := range t {
			block += strings.Join(row, "\t") + "\n"
		}
		blocks = append(blocks, block)
	}
	if lines := notes(results); len(lines) > 0 {
		blocks = append(blocks, strings.Join(lines, "\n")+"\n")
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(columns, strings.Join(blocks, "\n")); err != nil {
		return err
	}
	return columns.Flush()
}

// WriteScores writes a CSV row for each scored entry.
func WriteScores(w io.Writer, results []*Result) error {
	return writeCSV(w, results, []string{"entry", "history", "score", "accepted"}, func(g record, write func(int32, ...string)) {
		for _, s := range slices.Concat(g.ownerScores, g.impostorScores) {
			write(s.typist, strconv.Itoa(int(s.number)), strconv.Itoa(int(s.history)), strconv.FormatFloat(s.value, 'g', -1, 64), bit(s.accepted()))
		}
	})
}

// WriteLogins writes a CSV row for each login.
func WriteLogins(w io.Writer, results []*Result) error {
	return writeCSV(w, results, []string{"passwords", "phrases", "passed"}, func(g record, write func(int32, ...string)) {
		for _, o := range slices.Concat(g.ownerLogins, g.impostorLogins) {
			write(o.typist, strconv.Itoa(int(o.passwords)), strconv.Itoa(int(o.phrases)), bit(o.passed))
		}
	})
}

// writeCSV starts each row with the file, the owner and the typist.
func writeCSV(w io.Writer, results []*Result, header []string, rows func(g record, write func(typist int32, cells ...string))) error {
	out := csv.NewWriter(w)
	_ = out.Write(append([]string{"file", "subject", "typist"}, header...)) // Error reports it
	for _, r := range results {
		for _, g := range r.records {
			rows(g, func(typist int32, cells ...string) {
				_ = out.Write(append([]string{asText(r.File), asText(r.typists[g.owner]), asText(r.typists[typist])}, cells...))
			})
		}
	}
	out.Flush()
	return out.Error()
}

func bit(set bool) string {
	if set {
		return "1"
	}
	return "0"
}

// asText keeps a spreadsheet from running a name as a formula.
func asText(name string) string {
	if strings.IndexAny(name, "=+-@\t\r") == 0 {
		return "'" + name
	}
	return name
}
