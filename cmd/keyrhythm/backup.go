package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"keyrhythm/account"
	"keyrhythm/cli/client"
	"keyrhythm/cli/exportfile"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/passwd"
	"keyrhythm/internal/wire"
)

func exportCommand() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:     "export [USER...]",
		Short:   "Write sealed profiles, everyone's by default, for a backup or another machine",
		Example: "  sudo keyrhythm export --output profiles.txt",
		RunE: func(_ *cobra.Command, args []string) error {
			if output != "" && output != "-" {
				return exportToFile(output, args)
			}
			damaged, err := export(os.Stdout, args)
			return cmp.Or(err, leftOut(damaged, ""))
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write to this file, readable by its owner alone, not to standard output")
	return command
}

// exportToFile leaves an earlier backup as it was unless the new one is whole. It may hold the only copy of a damaged profile.
func exportToFile(path string, users []string) error {
	if node, err := os.Lstat(path); err == nil && !node.Mode().IsRegular() {
		return hint.New(path+" is not a regular file", "name a file, or leave out --output and use a pipe")
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".keyrhythm-export-*")
	if err != nil {
		return hint.New(err.Error(), "name a file in a folder that you can write to")
	}
	defer func() { _ = os.Remove(file.Name()) }()
	damaged, err := export(file, users)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if len(damaged) > 0 {
		path += ".partial"
	}
	return cmp.Or(os.Rename(file.Name(), path), leftOut(damaged, "; the others are in "+path))
}

func leftOut(damaged []string, others string) error {
	if len(damaged) == 0 {
		return nil
	}
	return hint.New("these profiles are damaged and were left out: "+strings.Join(damaged, ", ")+others,
		"import them from an earlier backup, enroll them again, or delete them")
}

func export(file io.Writer, users []string) (damaged []string, err error) {
	out := exportfile.NewWriter(file)
	add := func(backup wire.Backup) error {
		if len(backup.Profile) == 0 {
			damaged = append(damaged, backup.User)
			return nil
		}
		return out.Add(backup)
	}
	for i := range max(len(users), 1) {
		r, err := request(users[i:], wire.Command{Action: wire.ActionExport, Everyone: len(users) == 0})
		if err == nil {
			err = client.Export(r, add)
		}
		if err != nil {
			return nil, err
		}
	}
	return damaged, out.Close()
}

func importCommand() *cobra.Command {
	options := wire.Command{Action: wire.ActionImport}
	var asJSON bool
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Read profiles that export wrote",
		Long: `Read profiles that export wrote; "-" is standard input. Accounts are matched by name.
Of two copies of one enrollment the one changed last is kept, and a spent recovery
code stays spent. A copy that would replace another enrollment, or weaken anything
at any service, is skipped. Each such change is named.`,
		Example: "  sudo keyrhythm import profiles.txt",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			backups, err := readExport(args[0])
			if err != nil {
				return err
			}
			return importBackups(backups, options, asJSON)
		},
	}
	command.Flags().BoolVar(&options.Force, "force", false, "take a copy even if it is older than the profile here, or another enrollment")
	command.Flags().BoolVar(&options.Loosen, "loosen", false, "take a copy even if it leaves the account less enforced")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().BoolVar(&options.EnforceRoot, "enforce-root", false, "allow a backup that enforces root")
	return command
}

func readExport(path string) (backups []wire.Backup, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, hint.New(err.Error(), `name a file that "keyrhythm export" wrote`)
		}
		defer func() { _ = file.Close() }()
	}
	err = exportfile.ErrTooLarge
	if node, statErr := file.Stat(); statErr != nil || node.Size() <= exportfile.MaxSize {
		backups, err = exportfile.Read(file)
	}
	if err != nil {
		return nil, hint.New(fmt.Sprintf("cannot import %s: %v", path, err), "export it again, a few accounts at a time if need be, and copy it unchanged")
	}
	return backups, nil
}

func importBackups(backups []wire.Backup, command wire.Command, asJSON bool) error {
	r, err := request(nil, command)
	if err != nil {
		return err
	}
	var absent []string
	uids := passwd.UIDs(root())
	for _, backup := range backups {
		uid, ok := uids[backup.User]
		if !ok {
			found, _ := lookUp([]string{backup.User}) // with a name, it does not fail
			uid = found.UID
		}
		if backup.UID = uid; uid == account.NoUID {
			absent = append(absent, strconv.Quote(backup.User))
		} else {
			r.Upload = append(r.Upload, backup)
		}
	}
	r.Command.Count = len(r.Upload)
	imported, err := client.One[wire.Imported](r)
	if err != nil {
		return err
	}
	if err := printImported(imported, asJSON); err != nil {
		return err
	}
	if len(absent) > 0 {
		return hint.New("these accounts do not exist here, and were left out: "+strings.Join(absent, ", "),
			"create them, and import the file again")
	}
	return nil
}

func printImported(imported wire.Imported, asJSON bool) error {
	if asJSON {
		return printJSON(imported)
	}
	out := bufio.NewWriter(os.Stdout)
	for _, change := range imported.Accounts {
		if change.Refused {
			fmt.Fprintf(out, "%s: skipped, since it would go from %s to %s; %s allows that\n", change.User, change.Before, change.After, strings.Join(change.Needs, " "))
		} else {
			fmt.Fprintf(out, "%s: was %s, and is now %s\n", change.User, change.Before, change.After)
		}
	}
	fmt.Fprintf(out, "%d changed, %d unchanged\n", imported.Changed, imported.Unchanged)
	return out.Flush()
}
