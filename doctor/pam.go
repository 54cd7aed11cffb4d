package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyrhythm/internal/config"
	"keyrhythm/internal/paths"
)

// fault is a finding in a stack, before its fix has been worked out.
type fault struct {
	Finding
	line *rule // the line to blame; nil if no change to the stack is called for
}

// faultAt blames a line. Its id leaves out the line's number, which an edit elsewhere would change.
func faultAt(r *rule, severity Severity, kind, format string, values ...any) fault {
	return fault{Finding{
		ID:       fmt.Sprintf("%s-%s:%s:%s", r.kind, kind, filepath.Base(r.file), r.id()),
		Severity: severity,
		Problem:  r.String() + ": " + fmt.Sprintf(format, values...),
	}, r}
}

// pamSetup is a machine's services, and the settings that bear on them.
type pamSetup struct {
	root     paths.Root
	settings config.Config
	services []service
}

func checkPAM(root paths.Root, settings config.Config) Check {
	services, unreadable := loadServices(root)
	check := Check{Name: "pam", Findings: unreadable}
	if len(services) == 0 {
		check.add(Error, "pam-absent", "there are no PAM services in "+root.PAM(), "install Linux-PAM; /etc/pam.conf is not examined")
		return check
	}
	p := pamSetup{root, settings, services}
	check.Findings = slices.Concat(check.Findings, p.checkOwnService(), p.checkStacks(), p.checkCallers())

	calling := 0
	for _, s := range services {
		if s.name != ownService && s.auth.find((*rule).judges) != nil {
			calling++
		}
	}
	check.Summary = fmt.Sprintf("%d of %d services log in through the module", calling, len(services))
	if calling == 0 && !slices.ContainsFunc(check.Findings, func(f Finding) bool { return f.Severity == Error }) {
		check.add(Error, "pam-unused", "no service logs in through the module, so nobody's rhythm is checked", seeManual)
	}
	if module := modulePath(root); module != "" && calling > 0 {
		if _, err := os.Stat(module); err != nil {
			check.add(Error, "module-absent", module+" is missing, so every stack that names it fails, for everyone",
				"install keyrhythm again")
		}
	}
	return check
}

// checkStacks reports a fault in a shared file once, naming the services that have it.
func (p pamSetup) checkStacks() []Finding {
	var findings []Finding
	affected := map[string][]string{}
	for _, s := range p.services {
		for _, lines := range []stack{s.auth, s.password} {
			for _, f := range p.faults(s.name, lines) {
				if affected[f.ID] == nil {
					if f.line != nil {
						f.Fix = cmp.Or(p.fix(s.name, lines, f), f.Fix, seeManual)
					}
					findings = append(findings, f.Finding)
				}
				affected[f.ID] = append(affected[f.ID], s.name)
			}
		}
	}
	for i, f := range findings {
		findings[i].Problem += " (" + strings.Join(slices.Compact(affected[f.ID]), ", ") + ")"
	}
	return findings
}

// faults examines one of a service's stacks.
func (p pamSetup) faults(service string, s stack) []fault {
	if len(s.modules()) == 0 || s.find(func(r *rule) bool { return r.invalid }) != nil {
		return nil
	}
	if s[0].kind == "auth" && p.leavesAlone(service) { // an exemption never covers a password change
		return nil
	}
	passed, unenrolled, refused, handedOver := s.walk(success), s.walk(ignore), s.walk(failure), s.walk(handOver)
	if slices.ContainsFunc([]*walk{passed, unenrolled, refused, handedOver}, (*walk).cutShort) {
		return []fault{{ID: "pam-too-complex:" + service, Severity: Warning,
			Problem: "a stack has too many paths to examine", Fix: "split it, or remove lines that are not needed"}}
	}
	// A fault in the fallback lines shows up in the other checks too, in less helpful words.
	if faults := fallbackFaults(s, handedOver, unenrolled); faults != nil {
		return faults
	}
	return slices.Concat(
		bypasses(s, refused), misplacements(s, passed), lockOuts(s, passed, unenrolled), lateRefusals(s, refused),
		p.withoutPassword(s, passed), p.faillockFaults(s, refused), p.testArguments(s))
}

// testArguments finds root=, which only the tests should use.
func (p pamSetup) testArguments(s stack) []fault {
	r := s.find(func(r *rule) bool { return r.isOurs() && r.has("root") })
	if r == nil || p.root != paths.System {
		return nil
	}
	return []fault{faultAt(r, Error, "root-argument", "with root=, the module does not see this machine's enrollments")}
}
