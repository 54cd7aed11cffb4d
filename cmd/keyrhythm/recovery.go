package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"keyrhythm/cli/client"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
)

// printCodes fails if the codes were not written, so that the old ones stay in force.
func printCodes(codes wire.Codes) error {
	_, err := fmt.Printf("\nRecovery codes for %s. Keep them off this machine; they are not shown again.\n"+
		"With the password, each lets you in once when your typing does not.\n\n  %s\n\n", codes.User, strings.Join(codes.Codes, "\n  "))
	return err
}

// deliverCodes runs a command that issues codes.
func deliverCodes(r client.Request, write func(wire.Codes) error) error {
	written := false
	err := client.Deliver(r, func(codes wire.Codes) error {
		if err := write(codes); err != nil {
			return hint.New("cannot write the new codes, so nothing has changed: "+err.Error(), "run it again with somewhere to write them")
		}
		written = true
		return nil
	})
	if written && errors.Is(err, client.ErrUnreachable) {
		return hint.New("keyrhythmd stopped, so either these codes work or the old ones do", "keep both sets, and run the command again")
	}
	if errors.Is(err, client.ErrUnreachable) {
		return hint.Wrap(fmt.Errorf("%w; the profile and codes that there were still work", err), hint.Of(err, ""))
	}
	return err
}

func recoveryCommand() *cobra.Command {
	var asJSON, escrow bool
	command := &cobra.Command{
		Use:   "recovery [USER]",
		Short: "Issue new recovery codes in place of the old",
		Long: `Issue new recovery codes in place of the old.

With --escrow, root issues a second set to keep and to read out over the phone. The
user's own are left alone. Such a code admits one login, or lets
"keyrhythm setup" learn another way of typing; it authorises nothing else.`,
		Example: "  keyrhythm recovery\n  sudo keyrhythm recovery alice --escrow --json > alice-codes.json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			action, write := wire.ActionRecovery, printCodes
			if escrow {
				action = wire.ActionEscrow
			}
			if asJSON {
				write = printJSON
			}
			r, err := request(args, wire.Command{Action: action})
			if err != nil {
				return err
			}
			return deliverCodes(r, write)
		},
	}
	command.Flags().BoolVar(&escrow, "escrow", false, "issue the administrator's set")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
