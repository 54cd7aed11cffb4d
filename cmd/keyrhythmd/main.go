// Command keyrhythmd is the daemon behind pam_keyrhythm and the keyrhythm CLI.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"keyrhythm/daemon"
	"keyrhythm/internal/clock"
	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
)

// version is set by the Makefile.
var version = "development"

func main() {
	folder := flag.String("root", string(paths.System), "look for every file under this `folder`, for trying it out")
	check := flag.Bool("check", false, "check the configuration, or the files named after the flags, and exit")
	showVersion := flag.Bool("version", false, "print the version and exit")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: keyrhythmd [flags]\n\nExamples:\n  keyrhythmd --check\n  keyrhythmd --check candidate.toml\n\nFlags:")
		flag.PrintDefaults()
	}
	flag.Parse()

	root := paths.Root(filepath.Clean(*folder))
	var err error
	switch {
	case *check && flag.NArg() > 0:
		err = checkCandidates(flag.Args())
	case flag.NArg() > 0:
		err = hint.New(fmt.Sprintf("unexpected argument %q", flag.Arg(0)), `run "keyrhythmd --help"`)
	case *showVersion:
		fmt.Println("keyrhythmd version", version)
	case *check:
		_, err = config.Load(root)
	default:
		err = daemon.Run(root, version, clock.System)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "keyrhythmd: %v\nhint: %s\n", err, hint.Of(err, `start it with "sudo systemctl start keyrhythmd"`))
		os.Exit(1)
	}
}

func checkCandidates(files []string) error {
	for _, file := range files {
		if _, err := os.Stat(file); err != nil { // a missing config.toml is fine, but a missing candidate is a slip
			return hint.New(err.Error(), "name the file to check")
		}
	}
	_, err := config.LoadFiles(files...)
	return err
}
