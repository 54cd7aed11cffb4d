package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"keyrhythm/ssh"
)

// sshAlias is a link to this program, for scp -S and others that take no arguments with it.
const sshAlias = "keyrhythm-ssh"

// sshCommand also points the parent at itself when ssh has started this
// program as its askpass, or when it was started as sshAlias.
func sshCommand(parent *cobra.Command) *cobra.Command {
	switch {
	case ssh.Called():
		parent.SetArgs([]string{"ssh"})
	case filepath.Base(os.Args[0]) == sshAlias:
		parent.SetArgs(append([]string{"ssh"}, os.Args[1:]...))
	}
	return &cobra.Command{
		Use:   "ssh [SSH ARGUMENTS]",
		Short: "Run ssh, and send the password's rhythm to a server that asks for it",
		Long: `Run the system's ssh, and time the password as you type it. If the server then
asks for the rhythm, it is sent once, to that server alone, and never to a jump
host. Every argument goes to ssh. It needs no root and no daemon.`,
		Example: `  keyrhythm ssh alice@server
  scp -S keyrhythm-ssh report.pdf alice@server:
  rsync -e "keyrhythm ssh" -a photos alice@server:
  GIT_SSH_COMMAND="keyrhythm ssh" git pull`,
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE:                  runSSH,
	}
}

func runSSH(command *cobra.Command, arguments []string) error {
	switch {
	case ssh.Called():
		err := ssh.Serve()
		if errors.Is(err, ssh.ErrDeclined) {
			return exitStatus(1)
		}
		return err
	case len(arguments) > 0 && (arguments[0] == "--help" || arguments[0] == "-h"):
		return command.Help()
	}
	return ssh.Exec(arguments)
}
