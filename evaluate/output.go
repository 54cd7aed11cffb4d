package evaluate

import (
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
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
	tries := table{{"file", "detector", "protocol", "owners", "EER", "AUC", "zero-miss", "threshold", "owner rejected", "impostor accepted", "time"}}
	logins := table{{"file", "owner needs >1 try", ">3", ">10", "impostor passes in 1", "in 3", "in 10", "worst owner rejected"}}
	for _, r := range results {
		tries = append(tries, []string{
			r.Label(), r.Detector, string(r.Protocol), strconv.Itoa(len(r.Subjects)),
			fmt.Sprintf("%.4f", r.EER), percent(r.AUC), fmt.Sprintf("%.3f", r.ZeroMiss), fmt.Sprintf("%.2f", r.Threshold),
			percent(r.Owners.Rejected), percent(r.Impostors.Accepted), fmt.Sprintf("%.2fs", r.Seconds),
		})
		if l := r.Logins; l != nil {
			logins = append(logins, []string{
				r.Label(), percent(l.OverOne), percent(l.OverThree), percent(l.OverTen),
				percent(l.WithinOne), percent(l.WithinThree), percent(l.WithinTen), percent(r.WorstOwner),
			})
		}
	}
	if len(logins) == 1 {
		return []table{tries}
	}
	return []table{tries, logins}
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
		note(r.ShortSubjects, "subjects with too few rows to be owners")
		for _, reason := range []policy.Reason{policy.TooLittle, policy.Paste, policy.Regular, policy.Replay} {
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
	out := csv.NewWriter(w)
	_ = out.Write([]string{"file", "subject", "typist", "entry", "history", "score", "accepted"}) // Error reports it
	for _, r := range results {
		for _, s := range r.Scores {
			accepted := "0"
			if s.Reason == policy.Match {
				accepted = "1"
			}
			_ = out.Write([]string{
				asText(r.File), asText(s.Subject), asText(s.Typist), strconv.Itoa(s.Entry), strconv.Itoa(s.History),
				strconv.FormatFloat(s.Score, 'g', -1, 64), accepted,
			})
		}
	}
	out.Flush()
	return out.Error()
}

// asText keeps a spreadsheet from running a name as a formula.
func asText(name string) string {
	if strings.IndexAny(name, "=+-@\t\r") == 0 {
		return "'" + name
	}
	return name
}
