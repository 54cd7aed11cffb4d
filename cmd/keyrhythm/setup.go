package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"keyrhythm/account"
	"keyrhythm/cli/client"
	"keyrhythm/internal/wire"
)

func setupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "setup [USER]",
		Short: "Enroll, or do whatever else an account is wanting",
		Long: `Look at the account and do what is wanting: enroll it, finish a profile that was
learned from logins, add a phrase, learn a new password, or renew recovery codes.
If nothing is, offer to learn another keyboard or a hurt hand.

It works at a console, in a desktop terminal and over ssh, without sudo. A profile
that is ready or finished first takes what a login takes: your typing, or a code.
Nothing is stored until the end, so stopping leaves the old profile and codes working.`,
		Example: "  keyrhythm setup\n  sudo keyrhythm setup alice",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return setUp(args) },
	}
}

func setUp(args []string) error {
	r, state, err := stateOf(args)
	if err != nil {
		return err
	}
	var status wire.Status
	if state != account.Unenrolled {
		r.Command.Action = wire.ActionStatus
		if status, err = client.One[wire.Status](r); err != nil {
			return err
		}
	}
	r.Command.Action = wire.ActionSetup
	switch {
	case state == account.Unenrolled, slices.Contains(status.ToDo, string(account.EnrollTask)):
		return enrollAnew(r)
	case slices.Contains(status.ToDo, string(account.LoginTask)):
		r.Person.Show(r.Account.Name + " is " + status.Description + ".\n" + `To start again, run "keyrhythm enroll".`)
		return nil
	case os.Getuid() == 0: // root gives no proof, so PAM has to confirm the password
		if r.Password, err = checkedPassword(r.Account.Name); err != nil {
			return err
		}
		defer clear(r.Password)
	}
	return deliverCodes(r, printCodes)
}
