// Command keyrhythm enrolls and manages typing profiles, and measures detectors.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
)

// version is set by the Makefile.
var version = "development"

// exitStatus ends the program with a status and no further message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	command, err := rootCommand().ExecuteC()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		help := fmt.Sprintf("run %q", command.CommandPath()+" --help")
		fmt.Fprintf(os.Stderr, "keyrhythm: %v\nhint: %s\n", err, hint.Of(err, help))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	command := &cobra.Command{
		Use:           "keyrhythm",
		Short:         "Make a stolen password insufficient by checking how it is typed",
		Example:       "  keyrhythm try\n  keyrhythm setup",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	command.AddCommand(accountCommands()...)
	command.AddCommand(sshCommand(command), tryCommand(), doctorCommand(), evaluateCommand())
	return command
}

// root lets the demo and the tests point the CLI at a daemon of their own.
func root() paths.Root {
	return cmp.Or(paths.Root(os.Getenv("KEYRHYTHM_ROOT")), paths.System)
}
