// Package doctor looks for whatever in a machine's set-up would let a password
// thief in or keep an owner out. It only reads.
package doctor

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the check can be got round, or logins fail
	Warning Severity = "warning" // it may be meant, or it affects only some logins
)

// Finding is something wrong, and what to do about it.
type Finding struct {
	Severity Severity `json:"severity"`
	Problem  string   `json:"problem"`
	Fix      string   `json:"fix"`
}

// Check is what was found in one area.
type Check struct {
	Name     string    `json:"name"`
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
}

// Report is the outcome of every check.
type Report struct {
	Errors   int     `json:"errors"`
	Warnings int     `json:"warnings"`
	Checks   []Check `json:"checks"`
}

// Examine runs every check. It is given the daemon's answer, or why there was none.
func Examine(root paths.Root, health wire.Health, unreachable error) Report {
	settings, configuration := checkConfiguration(root, health)
	report := Report{Checks: slices.Concat(
		checkDaemon(root, health, unreachable),
		[]Check{configuration, checkPermissions(root), checkPAM(root, settings), checkSSHD(root, settings, nil)},
	)}
	for i, check := range report.Checks {
		report.Checks[i].Findings = append([]Finding{}, check.Findings...) // [] in JSON, not null
		for _, finding := range check.Findings {
			if finding.Severity == Error {
				report.Errors++
			} else {
				report.Warnings++
			}
		}
	}
	return report
}

// EnrollWarnings returns what would trip this person up once enrolled: sshd's
// settings, and modules that log in without a password.
func EnrollWarnings(root paths.Root, user string) []Finding {
	settings, _ := checkConfiguration(root, wire.Health{})
	findings := checkSSHD(root, settings, lookUp(user)).Findings
	if settings.WithoutPassword == config.AskForPassword {
		services, _ := loadServices(root)
		findings = append(findings, acrossServices(services, passwordless)...)
	}
	return findings
}

// checkConfiguration also returns the settings, or the defaults if they cannot be read.
func checkConfiguration(root paths.Root, health wire.Health) (config.Config, Check) {
	check := Check{Name: "configuration"}
	settings, err := config.Load(root)
	switch {
	case err != nil:
		settings = config.Default()
		check.add(Error, err.Error(), hint.Of(err, "see keyrhythm.toml(5)"))
	case health.ConfigError != "":
		check.add(Error, "the daemon refused its configuration: "+health.ConfigError,
			`the file reads well now; run "sudo systemctl reload keyrhythmd"`)
	default:
		check.Summary = fmt.Sprintf("mode %s, detector %s, strictness %s, remote %s",
			settings.Mode, settings.Detector, settings.Strictness, settings.Remote)
	}
	if status, err := os.Lstat(root.Disabled()); err == nil {
		fix := fmt.Sprintf(`run "sudo rm %s" when it is no longer needed`, root.Disabled())
		if owner(status) == 0 {
			check.add(Error, root.Disabled()+" exists, so no account's rhythm is checked", fix)
		} else {
			check.add(Warning, root.Disabled()+" does not belong to root, so it has no effect", fix)
		}
	}
	return settings, check
}

// add notes a finding, once.
func (c *Check) add(severity Severity, problem, fix string) {
	if finding := (Finding{severity, problem, fix}); !slices.Contains(c.Findings, finding) {
		c.Findings = append(c.Findings, finding)
	}
}

// place is a line of a file.
type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

const (
	maxFileSize = 1 << 20
	// maxNesting is how deep both libpam and sshd follow includes.
	maxNesting = 16
)

// readText reads a configuration file. It refuses anything else, such as a FIFO, without opening it.
func readText(path string) (string, error) {
	status, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !status.Mode().IsRegular() || status.Size() > maxFileSize {
		return "", errors.New(path + " is not a regular file of at most 1 MiB")
	}
	text, err := os.ReadFile(path)
	if bytes.ContainsRune(text, '\r') && !bytes.ContainsRune(text, '\n') {
		return "", errors.New(path + " ends its lines with carriage returns alone, so it is read as one line")
	}
	return string(text), err
}
