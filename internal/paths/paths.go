// Package paths says where keyrhythm's files are. pam/module.h repeats the
// three that the module needs.
package paths

import "path/filepath"

// Root is the folder that every path is under: "/" on a real system, and a
// temporary folder in the demo and the tests.
type Root string

// System is the root of a real installation.
const System Root = "/"

// Join returns the place of a system path under the root.
func (r Root) Join(path string) string { return filepath.Join(string(r), path) }

// Config is the configuration file.
func (r Root) Config() string { return r.Join("/etc/keyrhythm/config.toml") }

// ConfigFolder holds more configuration files.
func (r Root) ConfigFolder() string { return r.Join("/etc/keyrhythm/conf.d") }

// Disabled is the file that turns everything off.
func (r Root) Disabled() string { return r.Join("/etc/keyrhythm/disabled") }

// Socket is where the daemon listens.
func (r Root) Socket() string { return r.Join("/run/keyrhythm/socket") }

// State is the folder of profiles, markers and recovery codes.
func (r Root) State() string { return r.Join("/var/lib/keyrhythm") }

// Input is the folder of evdev devices.
func (r Root) Input() string { return r.Join("/dev/input") }

// PAM is the folder of PAM services.
func (r Root) PAM() string { return r.Join("/etc/pam.d") }
