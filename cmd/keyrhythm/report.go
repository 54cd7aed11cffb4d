package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"keyrhythm/internal/wire"
)

func reportCommand() *cobra.Command {
	var asJSON, prometheus bool
	command := &cobra.Command{
		Use:   "report",
		Short: "Show whether it is safe to enforce, and what each account needs",
		Long: `Show every account's state, how its last 50 logins went or would have gone, its
recovery codes, and what needs doing. Members of auto_enroll and require who have
not logged in yet are listed too.`,
		Example: "  sudo keyrhythm report\n  sudo keyrhythm report --prometheus > keyrhythm.prom.new && mv keyrhythm.prom.new keyrhythm.prom",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			rows, err := askAll[wire.ReportRow](wire.Command{Action: wire.ActionReport})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(rows)
			case prometheus:
				return writeMetrics(os.Stdout, rows)
			}
			return printReport(rows)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().BoolVar(&prometheus, "prometheus", false, "print metrics for node_exporter's textfile collector")
	command.MarkFlagsMutuallyExclusive("json", "prometheus")
	return command
}

func printReport(rows []wire.ReportRow) error {
	if len(rows) == 0 {
		fmt.Println(`Nobody is enrolled. Have each person run "keyrhythm setup", or set auto_enroll.`)
		return nil
	}
	table, waiting := [][]string{{"USER", "STATE", "REQUIRED", "LOGINS", "ASKED", "REFUSED", "RECOVERED", "CODES", "TO DO"}}, 0
	for _, row := range rows {
		required := ""
		if !row.Deadline.IsZero() {
			required = "by " + row.Deadline.Local().Format(time.DateOnly)
		} else if row.Required {
			required = "yes"
		}
		if len(row.ToDo) > 0 {
			waiting++
		}
		if len(row.Exceptions) > 0 {
			row.State += " (" + strings.Join(row.Exceptions, "; ") + ")"
		}
		table = append(table, []string{
			row.User, row.State, required, strconv.Itoa(row.Logins), strconv.Itoa(row.Asked), strconv.Itoa(row.Refused),
			strconv.Itoa(row.Recovered), strconv.Itoa(row.CodesLeft), strings.Join(row.ToDo, "; "),
		})
	}
	if err := printTable(table); err != nil {
		return err
	}
	_, err := fmt.Printf("\nAccounts: %d. With something to do: %d.\n", len(rows), waiting)
	return err
}

func writeMetrics(w io.Writer, rows []wire.ReportRow) error {
	flag := func(set bool) int64 {
		if set {
			return 1
		}
		return 0
	}
	out, escape := bufio.NewWriter(w), strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for i, metric := range []struct {
		name, help string
		value      func(*wire.ReportRow) int64
	}{
		{"state", "The account's state, as a label.", func(*wire.ReportRow) int64 { return 1 }},
		{"required", "Whether the account must be enrolled.", func(r *wire.ReportRow) int64 { return flag(r.Required) }},
		{"deadline_timestamp_seconds", "When its grace period ends, or 0.", func(r *wire.ReportRow) int64 { return max(r.Deadline.Unix(), 0) }},
		{"has_phrase", "Whether it has a phrase.", func(r *wire.ReportRow) int64 { return flag(r.HasPhrase) }},
		{"recent_logins", "Its latest logins, up to 50.", func(r *wire.ReportRow) int64 { return int64(r.Logins) }},
		{"recent_logins_asked", "Those that were asked for more typing, or would have been.", func(r *wire.ReportRow) int64 { return int64(r.Asked) }},
		{"recent_logins_refused", "Those that were refused, or would have been.", func(r *wire.ReportRow) int64 { return int64(r.Refused) }},
		{"recent_logins_recovered", "Those that took a code or another factor.", func(r *wire.ReportRow) int64 { return int64(r.Recovered) }},
		{"recovery_codes", "Its unused recovery codes.", func(r *wire.ReportRow) int64 { return int64(r.CodesLeft) }},
		{"tasks", "How many things need doing.", func(r *wire.ReportRow) int64 { return int64(len(r.ToDo)) }},
	} {
		name := "keyrhythm_account_" + metric.name
		fmt.Fprintf(out, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, metric.help)
		for k := range rows {
			labels := `{user="` + escape.Replace(rows[k].User)
			if i == 0 {
				labels += `",state="` + rows[k].State
			}
			_, _ = out.WriteString(name + labels + `"} ` + strconv.FormatInt(metric.value(&rows[k]), 10) + "\n") // Flush reports it
		}
	}
	return out.Flush()
}
