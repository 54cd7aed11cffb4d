//go:build linux

package rig

import (
	"bytes"
	_ "embed" // the C helpers
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
)

var (
	//go:embed testdata/host.c
	hostSource []byte
	//go:embed testdata/password.c
	passwordSource []byte
)

// Programs are the product as make builds it, and the rig's own helpers.
type Programs struct {
	product, helpers string
	clocked          func() (path string, err error) // builds the daemon of ./clocked, once
}

// CLI is the path of keyrhythm.
func (p Programs) CLI() string { return filepath.Join(p.product, "keyrhythm") }

// Daemon is the path of keyrhythmd.
func (p Programs) Daemon() string { return filepath.Join(p.product, "keyrhythmd") }

// Module is the path of pam_keyrhythm.so.
func (p Programs) Module() string { return filepath.Join(p.product, "pam_keyrhythm.so") }

// Remove deletes what was built.
func (p Programs) Remove() error { return os.RemoveAll(p.helpers) }

// Use takes the product from a build folder, and compiles the helpers.
func Use(build string) (Programs, error) {
	helpers, err := os.MkdirTemp("", "keyrhythm-programs-")
	if err != nil {
		return Programs{}, err
	}
	compile := func(source []byte, output string, flags ...string) error {
		cc := exec.Command("cc", append(flags, "-Wall", "-Wextra", "-Werror", "-x", "c", "-", "-lpam", "-o", filepath.Join(helpers, output))...)
		cc.Stdin = bytes.NewReader(source)
		return run(cc)
	}
	product, err := filepath.Abs(build)
	clocked := sync.OnceValues(func() (string, error) {
		path := filepath.Join(helpers, "clocked")
		return path, run(exec.Command("go", "build", fmt.Sprint("-race=", raceDetector()), "-ldflags=-w", "-o", path, "keyrhythm/e2e/rig/clocked"))
	})
	return Programs{product, helpers, clocked}, errors.Join(err,
		os.Chmod(helpers, 0o755), compile(hostSource, "host", "-rdynamic"), compile(passwordSource, "password.so", "-shared", "-fPIC"))
}

// Build puts the product in a folder that other users can reach. It copies the build folder that
// KEYRHYTHM_BUILD names, so that "make test" builds once, and otherwise makes it from the checkout.
func Build(checkout string) (Programs, error) {
	programs, err := Use("")
	if err != nil {
		return programs, err
	}
	programs.product = programs.helpers
	if build := os.Getenv("KEYRHYTHM_BUILD"); build != "" {
		built := Programs{product: build}
		return programs, run(exec.Command("install", built.CLI(), built.Daemon(), built.Module(), programs.product))
	}
	return programs, run(exec.Command("make", "-C", checkout, "BUILD="+programs.product, "all"))
}

func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}
