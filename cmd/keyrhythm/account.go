package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"keyrhythm/account"
	"keyrhythm/cli/chart"
	"keyrhythm/cli/client"
	"keyrhythm/cli/terminal"
	"keyrhythm/internal/groups"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/keystroke"
	"keyrhythm/internal/wire"
)

func accountCommands() []*cobra.Command {
	return []*cobra.Command{
		setupCommand(), enrollCommand(), phraseCommand(), testCommand(), recoveryCommand(),
		listCommand(), statusCommand(), logCommand(), reportCommand(),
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
	if name == "" && len(args) == 0 {
		found, err := user.LookupId(strconv.Itoa(os.Getuid()))
		if err != nil {
			return client.Account{}, hint.New("cannot look up your account: "+err.Error(), "name it after the command")
		}
		return client.Account{Name: found.Username, UID: uint32(os.Getuid())}, nil
	}
	// An account that has been removed, or whose directory is down, may still have a profile.
	spelled, uid, err := groups.User(name)
	if err != nil {
		return client.Account{Name: name, UID: account.NoUID}, nil
	}
	return client.Account{Name: spelled, UID: uid}, nil
}

// request prepares a command about the account in args.
func request(args []string, command wire.Command) (client.Request, error) {
	about, err := lookUp(args)
	r := client.Request{Root: root(), Account: about, Command: command, Person: person{}}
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

// askAll runs a command about everyone that sends rows back in batches.
func askAll[Row wire.Row](command wire.Command) ([]Row, error) {
	r, err := request(nil, command)
	if err != nil {
		return nil, err
	}
	return client.Rows[Row](r)
}

// tell runs a command that sends nothing back.
func tell(args []string, command wire.Command) error {
	r, err := request(args, command)
	if err != nil {
		return err
	}
	return client.Do(r)
}

// patience is how long a prompt waits. The daemon takes no answer after that.
const patience = 2 * time.Minute

// person is whoever is at the terminal.
type person struct{}

func (person) Show(message string) { fmt.Fprintln(os.Stderr, printableLines(message)) }

func printableLines(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return chart.Printable(r)
	}, text)
}

func (person) Type(prompt string) ([]keystroke.Keystroke, error) {
	keys, err := terminal.Read(prompt, patience)
	if err != nil {
		err = hint.Wrap(fmt.Errorf("%w, and nothing was changed", err), hint.Of(err, "run the command again"))
	}
	return keys, err
}

func printJSON[T wire.Data](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
