package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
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
	if _, err := os.Stat(root.Join(sshdFile)); errors.Is(err, fs.ErrNotExist) {
		check.Summary = "not installed"
		return check
	}
	settings, err := readSSHD(root)
	if err != nil {
		fix := `correct it, in plain UTF-8, until "sudo sshd -t" is silent`
		if errors.Is(err, fs.ErrPermission) {
			fix = runAsRoot
		}
		check.add(Warning, "sshd's settings were not checked: "+err.Error(), fix)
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
			check.add(finding.Severity, finding.Problem, finding.Fix)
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
		if member, err := c.who.groups(); err == nil {
			rule = rules.Remote.For(c.who.name, member, service)
		}
	}
	keysOnly := subject == "root" && !c.get("permitrootlogin", "prohibit-password").is("yes")

	switch {
	case keysOnly || !byPassword && !byPrompts:
		return "takes no passwords", nil
	case rule == config.Skip:
		return "not verified, as the configuration says", nil
	case pam.is("no"):
		return "", []Finding{{Error, "sshd checks passwords without PAM, so a password alone gets in over ssh",
			change(root, pam, "UsePAM yes")}}
	case rule == config.Deny && c.who != nil:
		return "", []Finding{{Warning, `the remote rule "deny" will keep ` + subject + " from logging in over ssh with a password",
			fmt.Sprintf(`use an ssh key, or add %q = "verify" under [remote_for.user] in %s`, subject, root.Config())}}
	case rule == config.Deny:
		return "passwords of enforced accounts are denied, as the configuration says", nil
	case byPrompts:
		return `ready for "keyrhythm ssh"`, nil
	}
	problem := subject + ` cannot log in over ssh with a password, since the "password" method carries no rhythm`
	if interactive.is("no") {
		findings = append(findings, Finding{Warning, problem + " and keyboard-interactive is off",
			change(root, interactive, "KbdInteractiveAuthentication yes")})
	}
	if !offers(methods, "keyboard-interactive") {
		wanted := strings.ReplaceAll(strings.Join(methods.values, " "), "password", "keyboard-interactive")
		findings = append(findings, Finding{Warning, problem + " and AuthenticationMethods demands it",
			change(root, methods, "AuthenticationMethods "+wanted)})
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

// change says how to give a setting another value.
func change(root paths.Root, s setting, line string) string {
	if s.file == "" {
		return fmt.Sprintf("put %q at the top of %s, and reload sshd", line, root.Join(sshdFile))
	}
	return fmt.Sprintf("change %s to %q, and reload sshd", s.place, line)
}
