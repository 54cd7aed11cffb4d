package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"keyrhythm/account"
	"keyrhythm/cli/chart"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
)

// printTable prints rows in columns. The cells may hold what callers claimed, so they are made printable.
func printTable(rows [][]string) error {
	out := bufio.NewWriter(os.Stdout)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(strings.Map(chart.Printable, cell), "-")
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // Flush reports it
	}
	return cmp.Or(table.Flush(), out.Flush())
}

func when(moment time.Time) string {
	if moment.IsZero() {
		return "never"
	}
	return moment.Local().Format(time.DateTime)
}

func listCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the enrolled accounts (all of them only for root)",
		Example: "  sudo keyrhythm list --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			summaries, err := askAll[wire.Summary](wire.Command{Action: wire.ActionList, Everyone: true})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(summaries)
			case len(summaries) == 0:
				fmt.Println(`No profile to show. "keyrhythm setup" makes one.`)
				return nil
			}
			rows := [][]string{{"USER", "STATE", "ENTRIES", "REJECTIONS", "LAST SEEN", "GRANT", "EXCEPT"}}
			for _, s := range summaries {
				grant := ""
				if s.GrantCodes > 0 {
					grant = fmt.Sprintf("%d out until %s", s.GrantCodes, when(s.GrantUntil))
				}
				rows = append(rows, []string{
					s.User, s.State, fmt.Sprint(s.Entries), fmt.Sprint(s.Rejections), when(s.LastSeen), grant, strings.Join(s.Exceptions, "; "),
				})
			}
			return printTable(rows)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func statusCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "status [USER]",
		Short:   "Show an account's state and draw its recent scores",
		Example: "  keyrhythm status\n  sudo keyrhythm status alice --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			status, err := ask[wire.Status](args, wire.Command{Action: wire.ActionStatus})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(status)
			}
			return printStatus(status)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func printStatus(status wire.Status) error {
	const drawn = 15
	lately := "no typing has been judged yet"
	if status.Judged > 0 {
		lately = fmt.Sprintf("%d of the last %d tries were rejected, or would have been (%.0f%%)",
			status.Rejected, status.Judged, 100*float64(status.Rejected)/float64(status.Judged))
	}
	phrase := "none"
	if status.HasPhrase {
		phrase = "asked for " + strings.ReplaceAll(status.PhraseUse, "-", " ")
	}
	codes := fmt.Sprintf("%d left", status.CodesLeft)
	if status.EscrowLeft > 0 {
		codes += fmt.Sprintf(", and %d with an administrator", status.EscrowLeft)
	}
	rows := [][]string{
		{status.User, status.Description},
		{"profile", fmt.Sprintf("%d entries, enrolled %s", status.Entries, when(status.Enrolled))},
		{"keyboards", cmp.Or(strings.Join(status.Keyboards, ", "), "none, so presses only")},
		{"detector", status.Detector + ", " + status.Strictness},
		{"phrase", phrase},
		{"recovery codes", codes},
		{"rejections", fmt.Sprintf("%d since the last pass; %d lock the account", status.Rejections, policy.MaxRejections)},
		{"lately", lately},
	}
	if status.Problem != "" {
		rows = append(rows, []string{"problem", status.Problem})
	}
	for _, change := range status.Changes {
		rows = append(rows, []string{"changed", change})
	}
	for _, task := range status.ToDo {
		rows = append(rows, []string{"to do", account.Task(task).Instruction()})
	}
	var points []chart.Point
	for _, d := range status.Recent {
		if d.Score != nil && d.Threshold != nil {
			points = append(points, chart.Point{
				Label: d.At.Local().Format("Jan _2 15:04 ") + d.Service, Score: *cmp.Or(d.Combined, d.Score), Threshold: *d.Threshold,
				Accepted: d.Verdict.Passed(),
			})
		}
	}
	if err := printTable(rows); err != nil || len(points) == 0 {
		return err
	}
	fmt.Println()
	chart.Scores(os.Stdout, points[max(0, len(points)-drawn):], chart.Colour(os.Stdout))
	return nil
}

func logCommand() *cobra.Command {
	var asJSON bool
	var since string
	query := wire.Command{Action: wire.ActionLog}
	command := &cobra.Command{
		Use:   "log [USER]",
		Short: "List recent decisions with their reasons",
		Long: `List recent decisions with their reasons: everyone's for root, otherwise your own.
The last 50 of each account are kept. The journal has them all, and what was
done to profiles: journalctl -u keyrhythmd`,
		Example: "  sudo keyrhythm log --since 2h\n  keyrhythm log --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if query.Count < 1 || query.Count > wire.LongestLog {
				return hint.New(fmt.Sprintf("--limit cannot be %d", query.Count), fmt.Sprintf("give 1 to %d", wire.LongestLog))
			}
			if query.Everyone = len(args) == 0; since != "" {
				if query.Duration, err = parseSince(since); err != nil {
					return err
				}
			}
			decisions, err := ask[[]wire.Decision](args, query)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(decisions)
			}
			rows := [][]string{{"TIME", "USER", "SERVICE", "FROM", "VERDICT", "REASON"}}
			for _, d := range decisions {
				rows = append(rows, []string{when(d.At), d.User, d.Service, cmp.Or(d.RemoteHost, d.TTY), string(d.Verdict), d.Reason})
			}
			return printTable(rows)
		},
	}
	command.Flags().StringVar(&since, "since", "", "only this far back, such as 2h, 3d or 2027-01-31")
	command.Flags().IntVar(&query.Count, "limit", 100, "show at most this many, the latest")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
