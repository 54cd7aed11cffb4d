package main

import (
	"fmt"
	"os"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"keyrhythm/cli/chart"
	"keyrhythm/cli/client"
	"keyrhythm/cli/libpam"
	"keyrhythm/cli/terminal"
	"keyrhythm/doctor"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

func enrollCommand() *cobra.Command {
	var add, enforceRoot bool
	command := &cobra.Command{
		Use:   "enroll [USER]",
		Short: "Learn how a person types their password",
		Long: `Check the password, take ten entries of it, and print recovery codes.

An enrollment that root makes at the keyboard is enforced at once. One that users
make alone, or over ssh, is on trial until a real login passes.`,
		Example: "  sudo keyrhythm enroll alice\n  keyrhythm enroll --add",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if !add {
				return enroll(args, enforceRoot)
			}
			err := tell(args, wire.Command{Action: wire.ActionAdd})
			if err == nil {
				fmt.Println("Added. The right way of typing is picked by itself at each login.")
			}
			return err
		},
	}
	command.Flags().BoolVar(&add, "add", false, "add another layout or keyboard to the profile")
	command.Flags().BoolVar(&enforceRoot, "enforce-root", false, "enforce root's own profile, which is otherwise only observed")
	command.MarkFlagsMutuallyExclusive("add", "enforce-root")
	return command
}

func enroll(args []string, enforceRoot bool) error {
	r, err := request(args, wire.Command{Action: wire.ActionList})
	if err != nil {
		return err
	}
	name := r.Account.Name
	if r.Account.UID == noUID {
		return hint.New(fmt.Sprintf("there is no account %q", name), `"getent passwd" lists the accounts`)
	}
	// Asking first means that nobody types a password for a daemon that will not take it.
	existing, err := client.One[[]wire.Summary](r)
	if err != nil {
		return err
	}
	if len(existing) > 0 {
		r.Person.Show(name + " is enrolled already. This replaces the profile and its recovery codes.")
	}
	for _, finding := range doctor.EnrollWarnings(root(), name) {
		r.Person.Show("warning: " + finding.Problem)
		r.Person.Show("hint: " + finding.Fix)
	}
	if r.Password, err = checkedPassword(name); err != nil {
		return err
	}
	defer clear(r.Password)
	if utf8.RuneCount(r.Password) < 8 {
		r.Person.Show("warning: a password of under 8 characters carries little rhythm")
	}
	r.Person.Show("Type it ten more times, the way you always do. Ctrl-C cancels.")
	r.Command = wire.Command{Action: wire.ActionEnroll, EnforceRoot: enforceRoot}
	codes, err := client.One[wire.Codes](r)
	if err == nil {
		printCodes(codes)
	}
	return err
}

// checkedPassword asks for an account's password, and has PAM confirm it.
func checkedPassword(name string) ([]byte, error) {
	password, _, err := terminal.ReadEntry("Password for " + name + ": ")
	if err != nil {
		return nil, err
	}
	folder := ""
	if root() != paths.System {
		folder = root().PAM()
	}
	check := &passwordCheck{password: password}
	if err := libpam.Authenticate(folder, client.Service, name, check); err != nil {
		return nil, hint.New("the password was not accepted: "+err.Error(), "check Caps Lock and the layout, and try again")
	}
	if !check.asked {
		return nil, hint.New("PAM passed without asking for the password, so the password is unchecked",
			"let a fingerprint or key prompt time out, or put the password module first in /etc/pam.d/keyrhythm")
	}
	return password, nil
}

// passwordCheck answers PAM's first secret prompt, and leaves any others to the person.
type passwordCheck struct {
	person
	password []byte
	asked    bool
}

func (c *passwordCheck) Ask(prompt string, secret bool) ([]byte, error) {
	if secret && !c.asked {
		c.asked = true
		return c.password, nil
	}
	answer, _, err := terminal.ReadEntry(prompt)
	return answer, err
}

func printCodes(codes wire.Codes) {
	fmt.Printf("\nRecovery codes for %s. Keep them off this machine; they are not shown again.\n", codes.User)
	fmt.Print("With the password, each lets you in once when your typing does not.\n\n")
	for _, code := range codes.Codes {
		fmt.Println("  " + code)
	}
}

func recoveryCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "recovery [USER]",
		Short:   "Issue new recovery codes in place of the old",
		Example: "  keyrhythm recovery\n  sudo keyrhythm recovery alice --json > alice-codes.json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			codes, err := ask[wire.Codes](args, wire.Command{Action: wire.ActionRecovery})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(codes)
			}
			printCodes(codes)
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON, for escrow")
	return command
}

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
			return exitStatus(1)
		},
	}
}
