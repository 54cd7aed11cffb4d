package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"keyrhythm/cli/chart"
	"keyrhythm/internal/wire"
)

func testCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test [USER]",
		Short: "Type the password once and see the verdict",
		Long: `Type the password once and see the verdict. Nothing is learned. Unless root runs
it, a rejection counts towards the ten that lock the account.`,
		Example: "  keyrhythm test",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			verdict, err := ask[wire.Verdict](args, wire.Command{Action: wire.ActionTest})
			if err != nil {
				return err
			}
			colour := chart.Colour(os.Stdout)
			figures := fmt.Sprintf("score %.2f, threshold %.2f", verdict.Score, verdict.Threshold)
			if verdict.Accepted {
				fmt.Printf("%s (%s)\n", chart.Green.Paint("accepted", colour), figures)
				return nil
			}
			fmt.Printf("%s (%s): %s\n", chart.Red.Paint("rejected", colour), figures, verdict.Reason)
			if verdict.Score <= verdict.Threshold {
				fmt.Println("A try is judged together with the rejections just before it.")
			}
			if verdict.Warning != "" {
				fmt.Println(verdict.Warning)
			}
			return exitStatus(1)
		},
	}
}
