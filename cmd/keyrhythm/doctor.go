package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"keyrhythm/cli/chart"
	"keyrhythm/cli/client"
	"keyrhythm/doctor"
)

func doctorCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the whole set-up, and say how to fix what is wrong",
		Long: `Check the daemon, keyboards, store, configuration, permissions, each PAM service
and sshd's settings. Nothing is changed. The exit status is 1 if an error is
found; warnings and notes leave it 0.

Each finding has an id. To accept one that you mean, so that it no longer
counts, list it in /etc/keyrhythm/config.toml: acknowledge = ["ID"]`,
		Example: "  sudo keyrhythm doctor\n  sudo keyrhythm doctor --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			health, unreachable := client.Health(root())
			report := doctor.Examine(root(), health, unreachable)
			if asJSON {
				err = json.NewEncoder(command.OutOrStdout()).Encode(report)
			} else {
				_, err = io.WriteString(command.OutOrStdout(), diagnosis(report, chart.Colour(os.Stdout)))
			}
			if err == nil && report.Errors > 0 {
				return exitStatus(1)
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func diagnosis(report doctor.Report, colour bool) string {
	var text strings.Builder
	row := func(ink chart.Ink, mark, name, detail string) {
		// Details quote files and devices, which must not steer the terminal.
		fmt.Fprintf(&text, "%s %-13s  %s\n", ink.Paint(fmt.Sprintf("%-7s", mark), colour), name, strings.Map(chart.Printable, detail))
	}
	inks := map[doctor.Severity]chart.Ink{doctor.Error: chart.Red, doctor.Warning: chart.Yellow, doctor.Note: chart.Faint}
	for _, check := range report.Checks {
		if !slices.ContainsFunc(check.Findings, func(f doctor.Finding) bool { return f.Severity != doctor.Note }) {
			row(chart.Green, "ok", check.Name, check.Summary)
		}
		for _, finding := range check.Findings {
			problem := fmt.Sprintf("%s [%s]", finding.Problem, finding.ID)
			if finding.Acknowledged {
				row(chart.Faint, "known", check.Name, problem)
				continue
			}
			row(inks[finding.Severity], string(finding.Severity), check.Name, problem)
			if finding.Fix != "" {
				row(chart.Faint, "", "", "fix: "+finding.Fix)
			}
		}
	}
	fmt.Fprintf(&text, "\nErrors: %d. Warnings: %d.\n", report.Errors, report.Warnings)
	return text.String()
}
