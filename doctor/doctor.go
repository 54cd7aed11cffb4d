// Package doctor looks for whatever in a machine's set-up would let a password
// thief in or keep an owner out. It only reads.
//
// For PAM it follows every path through each stack by libpam's rules (pam_walk.go) and asks
// where the paths go without our module, or reach it too soon (pam_order.go, pam_fallback.go).
// It tries each fix on its own copy of the stacks before it prints it (pam_fix.go).
package doctor

import (
	"fmt"
	"slices"
	"strings"

	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the check can be got round, or logins fail
	Warning Severity = "warning" // it may be meant, or it affects only some logins
	Note    Severity = "note"    // nothing is wrong, but an admin should know
)

// Finding is something to know about, and what to do about it.
type Finding struct {
	// ID is "kind" or "kind:subject". Admins keep it in their settings, so it must never change.
	ID           string   `json:"id"`
	Severity     Severity `json:"severity"`
	Problem      string   `json:"problem"`
	Fix          string   `json:"fix"` // a note may have none
	Acknowledged bool     `json:"acknowledged"`
}

// Check is what was found in one area.
type Check struct {
	Name     string    `json:"name"`
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
}

// add notes a finding, once.
func (c *Check) add(severity Severity, id, problem, fix string) {
	if finding := (Finding{ID: id, Severity: severity, Problem: problem, Fix: fix}); !slices.Contains(c.Findings, finding) {
		c.Findings = append(c.Findings, finding)
	}
}

// Report is the outcome of every check. Its counts leave out what is acknowledged.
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
	report.acknowledge(settings.Acknowledge)
	for i, check := range report.Checks {
		report.Checks[i].Findings = append([]Finding{}, check.Findings...) // [] in JSON, not null
		for _, finding := range check.Findings {
			switch {
			case finding.Acknowledged:
			case finding.Severity == Error:
				report.Errors++
			case finding.Severity == Warning:
				report.Warnings++
			}
		}
	}
	return report
}

// acknowledge marks the findings that the admin accepts, and notes ids that have no effect.
// Only a choice can be accepted: a daemon that is down or a damaged store always counts.
func (r *Report) acknowledge(ids []string) {
	configuration := &r.Checks[slices.IndexFunc(r.Checks, func(c Check) bool { return c.Name == "configuration" })]
	for _, id := range ids {
		used := false
		for _, check := range r.Checks {
			for i, finding := range check.Findings {
				if finding.ID == id && id != daemonDown && check.Name != "store" {
					check.Findings[i].Acknowledged, used = true, true
				}
			}
		}
		if !used {
			configuration.add(Note, "acknowledge-unused:"+id, fmt.Sprintf("acknowledge lists %q, which has no effect here", id), "")
		}
	}
}

// EnrollWarnings returns what would trip this person up once enrolled: sshd's
// settings, and modules that log in without a password.
func EnrollWarnings(root paths.Root, user string) []Finding {
	settings, _ := loadSettings(root) // doctor reports a bad configuration
	services, _ := loadServices(root)
	asked := slices.DeleteFunc(pamSetup{root, settings, services}.checkStacks(), func(f Finding) bool {
		return !strings.HasPrefix(f.ID, asksPassword+":")
	})
	return slices.DeleteFunc(append(checkSSHD(root, settings, lookUp(user)).Findings, asked...), func(f Finding) bool {
		return slices.Contains(settings.Acknowledge, f.ID)
	})
}
