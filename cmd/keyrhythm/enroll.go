package main

import (
	"fmt"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"keyrhythm/account"
	"keyrhythm/cli/client"
	"keyrhythm/cli/libpam"
	"keyrhythm/cli/terminal"
	"keyrhythm/doctor"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

func enrollCommand() *cobra.Command {
	var add bool
	options := wire.Command{Action: wire.ActionEnroll}
	command := &cobra.Command{
		Use:   "enroll [USER]",
		Short: "Learn how a person types their password",
		Long: `Check the password, take ten entries of it and five of a phrase, and print
recovery codes. Only root can skip the phrase. This replaces any profile that
there is; "keyrhythm setup" does only what is wanting.

An enrollment that root makes at the keyboard is enforced at once. One that users
make alone, or over ssh, refuses nothing until a real login has passed.`,
		Example: "  sudo keyrhythm enroll alice\n  keyrhythm enroll --add",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if !add {
				return enroll(args, options)
			}
			err := tell(args, wire.Command{Action: wire.ActionAdd})
			if err == nil {
				fmt.Println("Added. The right way of typing is picked by itself at each login.")
			}
			return err
		},
	}
	command.Flags().BoolVar(&add, "add", false, "add another layout or keyboard to the profile")
	command.Flags().BoolVar(&options.EnforceRoot, "enforce-root", false, "enforce root's own profile, which is otherwise only observed")
	command.Flags().BoolVar(&options.NoPhrase, "no-phrase", false, "do not ask for a phrase (root only)")
	command.MarkFlagsMutuallyExclusive("add", "enforce-root")
	return command
}

func phraseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "phrase [USER]",
		Short: "Add or change the phrase that is asked for when the password leaves doubt",
		Long: `Add or change the phrase: 30 to 45 ordinary characters, typed five times. It is no
secret. It is shown and asked for when the password's typing leaves doubt, and when
the password was pasted or has been changed. Setting it takes what a login takes.`,
		Example: "  keyrhythm phrase",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			err := tell(args, wire.Command{Action: wire.ActionPhrase})
			if err == nil {
				fmt.Println("The phrase is set.")
			}
			return err
		},
	}
}

func enroll(args []string, command wire.Command) error {
	r, state, err := stateOf(args)
	if err != nil {
		return err
	}
	if state != account.Unenrolled && state != account.Learning {
		r.Person.Show(r.Account.Name + " is enrolled already. This replaces the profile and its recovery codes.")
	}
	r.Command = command
	return enrollAnew(r)
}

// stateOf asks the daemon first, so that nobody types a password for one that will not take it.
func stateOf(args []string) (client.Request, account.State, error) {
	r, err := request(args, wire.Command{Action: wire.ActionList})
	if err != nil {
		return r, "", err
	}
	if r.Account.UID == account.NoUID {
		return r, "", hint.New(fmt.Sprintf("there is no account %q", r.Account.Name), `"getent passwd" lists the accounts`)
	}
	existing, err := client.Rows[wire.Summary](r)
	if err != nil || len(existing) == 0 {
		return r, account.Unenrolled, err
	}
	return r, account.State(existing[0].State), nil
}

func enrollAnew(r client.Request) (err error) {
	for _, finding := range doctor.EnrollWarnings(root(), r.Account.Name) {
		r.Person.Show("warning: " + finding.Problem)
		r.Person.Show("hint: " + finding.Fix)
	}
	if r.Password, err = checkedPassword(r.Account.Name); err != nil {
		return err
	}
	defer clear(r.Password)
	if utf8.RuneCount(r.Password) < 8 {
		r.Person.Show("warning: a password of under 8 characters carries little rhythm")
	}
	return deliverCodes(r, printCodes)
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
