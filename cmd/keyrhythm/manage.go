package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
)

func sending(action wire.Action) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error { return tell(args, wire.Command{Action: action}) }
}

func deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "delete [USER]",
		Short:   "Remove a profile, so that the password alone logs in again",
		Example: "  sudo keyrhythm delete alice",
		Args:    cobra.MaximumNArgs(1),
		RunE:    sending(wire.ActionDelete),
	}
}

func pauseCommand() *cobra.Command {
	var period string
	command := &cobra.Command{
		Use:     "pause [USER] --for DURATION",
		Short:   "Stop refusing an account's logins for a while",
		Example: "  sudo keyrhythm pause alice --for 3d",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			duration, err := config.ParseDuration(period)
			if err != nil {
				return err
			}
			return tell(args, wire.Command{Action: wire.ActionPause, Duration: duration})
		},
	}
	command.Flags().StringVar(&period, "for", "", "how long, such as 90m, 12h, 3d or 2w; at most 90d")
	_ = command.MarkFlagRequired("for") // the flag exists
	return command
}

func resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "resume [USER]",
		Short:   "End a pause early",
		Example: "  sudo keyrhythm resume alice",
		Args:    cobra.MaximumNArgs(1),
		RunE:    sending(wire.ActionResume),
	}
}

func unlockCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unlock USER",
		Short:   "Clear an account's rejections",
		Example: "  sudo keyrhythm unlock alice",
		Args:    cobra.ExactArgs(1),
		RunE:    sending(wire.ActionUnlock),
	}
}

func grantCommand() *cobra.Command {
	var asJSON, revoke bool
	command := &cobra.Command{
		Use:   "grant USER",
		Short: "Print two codes that let an account's owner in for a day",
		Long: `Print two codes that are good for 24 hours: one to log in with, and one for
"keyrhythm setup". Give them to the owner. They replace those of an earlier grant.
For an account that is required to enroll, it also extends the grace period.`,
		Example: "  sudo keyrhythm grant alice\n  sudo keyrhythm grant alice --revoke",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if revoke {
				return tell(args, wire.Command{Action: wire.ActionRevoke})
			}
			r, err := request(args, wire.Command{Action: wire.ActionGrant})
			if err != nil {
				return err
			}
			if asJSON {
				return deliverCodes(r, printJSON)
			}
			return deliverCodes(r, printGrant)
		},
	}
	command.Flags().BoolVar(&revoke, "revoke", false, "end the codes that are out")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func printGrant(codes wire.Codes) error {
	_, err := fmt.Printf("Give these codes to %s alone. Each works once, with the password, within 24 hours:\n"+
		"one to log in, and one for \"keyrhythm setup\".\n\n  %s\n\n", codes.User, strings.Join(codes.Codes, "\n  "))
	return err
}

func setCommand() *cobra.Command {
	change := wire.Command{Action: wire.ActionSet}
	var asJSON bool
	command := &cobra.Command{
		Use:     "set USER",
		Short:   "Set an account's own mode, strictness or use of the phrase",
		Example: "  sudo keyrhythm set alice --mode observe\n  sudo keyrhythm set alice --strictness strict",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if change.Mode == "" && change.Strictness == "" && change.Phrase == "" {
				return hint.New("there is nothing to set", "give --mode, --strictness or --phrase")
			}
			result, err := ask[wire.Changed](args, change)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(result)
			case result.Changed:
				fmt.Println("changed")
			default:
				fmt.Println("unchanged")
			}
			return nil
		},
	}
	command.Flags().StringVar(&change.Mode, "mode", "", "enforce, observe, or default to follow the configuration")
	command.Flags().StringVar(&change.Strictness, "strictness", "", "lenient, balanced, strict, or default")
	command.Flags().StringVar(&change.Phrase, "phrase", "", "when-unsure, always, or default")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().BoolVar(&change.EnforceRoot, "enforce-root", false, "allow --mode enforce for root")
	return command
}
