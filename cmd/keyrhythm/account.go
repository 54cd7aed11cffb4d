package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"keyrhythm/cli/chart"
	"keyrhythm/cli/client"
	"keyrhythm/cli/terminal"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/keystroke"
	"keyrhythm/internal/wire"
)

// noUID stands for an account that no longer exists, whose profile still might.
const noUID = ^uint32(0)

func accountCommands() []*cobra.Command {
	return []*cobra.Command{
		enrollCommand(), testCommand(), recoveryCommand(),
		listCommand(), statusCommand(), logCommand(),
		deleteCommand(), pauseCommand(), resumeCommand(), unlockCommand(), grantCommand(), setCommand(),
		exportCommand(), importCommand(),
	}
}

// lookUp finds the account named in args, or else the one of whoever ran the command, even through sudo.
func lookUp(args []string) (client.Account, error) {
	var name string
	if len(args) > 0 {
		name = args[0]
	} else if os.Getuid() == 0 {
		name = os.Getenv("SUDO_USER")
	}
	found, err := user.Lookup(name)
	if name == "" && len(args) == 0 {
		found, err = user.LookupId(strconv.Itoa(os.Getuid()))
	}
	if errors.As(err, new(user.UnknownUserError)) {
		return client.Account{Name: name, UID: noUID}, nil
	}
	if err != nil {
		return client.Account{}, hint.New("cannot look up the account: "+err.Error(), `check it with "getent passwd USER"`)
	}
	uid, err := strconv.ParseUint(found.Uid, 10, 32)
	return client.Account{Name: found.Username, UID: uint32(uid)}, err
}

// request prepares a command about the account in args.
func request(args []string, command wire.Command) (client.Request, error) {
	account, err := lookUp(args)
	r := client.Request{Root: root(), Account: account, Command: command, Person: person{}}
	if terminal.Available() {
		name, _ := os.Readlink("/proc/self/fd/0")
		if !strings.HasPrefix(name, "/dev/tty") && !strings.HasPrefix(name, "/dev/pts/") {
			name = ""
		}
		r.TTY = cmp.Or(name, "/dev/tty")
	}
	return r, err
}

// ask runs a command that sends one value back.
func ask[T wire.Data](args []string, command wire.Command) (value T, err error) {
	r, err := request(args, command)
	if err != nil {
		return value, err
	}
	return client.One[T](r)
}

// tell runs a command that sends nothing back.
func tell(args []string, command wire.Command) error {
	r, err := request(args, command)
	if err != nil {
		return err
	}
	return client.Do(r)
}

// person is whoever is at the terminal.
type person struct{}

func (person) Show(message string) { fmt.Fprintln(os.Stderr, strings.Map(chart.Printable, message)) }

func (person) Type(prompt string) ([]keystroke.Keystroke, error) { return terminal.Read(prompt, 0) }

func printJSON[T wire.Data](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
