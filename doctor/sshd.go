package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"keyrhythm/internal/config"
	"keyrhythm/internal/paths"
)

const (
	usePAM         = "usepam"
	passwordMethod = "passwordauthentication"
	kbdInteractive = "kbdinteractiveauthentication"
)

// checkSSHD examines sshd's settings for one person, or for anyone if who is nil.
func checkSSHD(root paths.Root, rules config.Config, who *person) Check {
	check := Check{Name: "sshd"}
	if file, found := locateSSHD(root); !found {
		check.Summary = "not installed"
		if _, installed := locate(root, "/usr/sbin/sshd", "/usr/bin/sshd"); installed {
			check.Summary = ""
			check.add(Warning, "sshd-unchecked", "sshd is installed, but "+file+" is not there to check",
				`see that "sudo sshd -T" prints "usepam yes" and "kbdinteractiveauthentication yes", and acknowledge this finding`)
		}
		return check
	}
	settings, err := readSSHD(root)
	if err != nil {
		fix := `correct it, in plain UTF-8, until "sudo sshd -t" is silent`
		if errors.Is(err, fs.ErrPermission) {
			fix = runAsRoot
		}
		check.add(Warning, "sshd-unchecked", "sshd's settings were not checked: "+err.Error(), fix)
		return check
	}
	var plain []Finding
	for i, c := range connections(settings, who) {
		summary, findings := c.examine(root, rules)
		if i == 0 {
			check.Summary, plain = summary, findings
		}
		for _, finding := range findings {
			if !slices.Contains(plain, finding) {
				match := c.assumed[len(c.assumed)-1]
				finding.Problem += fmt.Sprintf(` (under "Match %s", %s)`, strings.Join(match.values, " "), match.place)
			}
			check.add(finding.Severity, finding.ID, finding.Problem, finding.Fix)
		}
	}
	return check
}

func (c connection) examine(root paths.Root, rules config.Config) (summary string, findings []Finding) {
	pam, password, interactive := c.get(usePAM, "no"), c.get(passwordMethod, "yes"), c.get(kbdInteractive, "yes")
	methods := c.get("authenticationmethods", "any")
	byPassword := password.is("yes") && offers(methods, "password")
	// Without PAM, keyboard-interactive has nothing to ask.
	byPrompts := pam.is("yes") && interactive.is("yes") && offers(methods, "keyboard-interactive")

	service := c.get("pamservicename", "sshd").values[0]
	subject, rule := "enforced accounts", rules.Remote.For("", nil, service)
	if c.who != nil {
		subject, rule = c.who.name, rules.Remote.ForUnknownGroups(c.who.name, service)
		if groups, err := c.who.groups(); err == nil {
			rule = rules.Remote.For(c.who.name, groups, service)
		}
	}
	keysOnly := subject == "root" && !c.get("permitrootlogin", "prohibit-password").is("yes")

	switch {
	case keysOnly || !byPassword && !byPrompts:
		return "takes no passwords", nil
	case rule == config.Skip || slices.Contains(rules.Exempt, service):
		return "not verified, as the configuration says", nil
	case pam.is("no"):
		return "", []Finding{{ID: "sshd-no-pam", Severity: Error,
			Problem: "sshd checks passwords without PAM, so a password alone gets in over ssh",
			Fix:     pam.changeTo(root, "UsePAM yes")}}
	case rule == config.Deny && c.who != nil:
		return "", []Finding{{ID: "sshd-denied", Severity: Warning,
			Problem: `the remote rule "deny" will keep ` + subject + " from logging in over ssh with a password",
			Fix:     "use an ssh key, or " + setSetting(root, "remote_for.user."+strconv.Quote(subject), "verify")}}
	case rule == config.Deny:
		return "passwords of enforced accounts are denied, as the configuration says", nil
	case byPrompts:
		return `ready for "keyrhythm ssh"`, nil
	}
	problem := subject + ` cannot log in over ssh with a password, since the "password" method carries no rhythm`
	if interactive.is("no") {
		findings = append(findings, Finding{ID: "sshd-no-prompts", Severity: Warning,
			Problem: problem + " and keyboard-interactive is off",
			Fix:     interactive.changeTo(root, "KbdInteractiveAuthentication yes")})
	}
	if !offers(methods, "keyboard-interactive") {
		wanted := strings.ReplaceAll(strings.Join(methods.values, " "), "password", "keyboard-interactive")
		findings = append(findings, Finding{ID: "sshd-methods", Severity: Warning,
			Problem: problem + " and AuthenticationMethods demands it",
			Fix:     methods.changeTo(root, "AuthenticationMethods "+wanted)})
	}
	return "", findings
}

// offers reports whether AuthenticationMethods has a way in that uses a method.
// For keyboard-interactive, it must be a way that does not need "password" too.
func offers(methods setting, method string) bool {
	return methods.is("any") || slices.ContainsFunc(methods.values, func(list string) bool {
		return strings.Contains(list, method) && (method == "password" || !strings.Contains(list, "password"))
	})
}

// changeTo says how to give a setting another value.
func (s setting) changeTo(root paths.Root, line string) string {
	main, _ := locateSSHD(root)
	file, copying := editable(root, cmp.Or(s.file, main))
	edit := fmt.Sprintf("replace %s with %q", place{file, s.line}, line)
	if s.file == "" {
		edit = fmt.Sprintf("add %q before %s", line, place{file, 1})
	}
	return inOrder(copying, edit, "reload sshd")
}
