package doctor

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"keyrhythm/internal/config"
)

// ownService is how the CLI checks a password. The module leaves it alone.
const ownService = "keyrhythm"

// A stack does not show where its program gets a password from, so services are known by name.
var (
	// These take a password from a keyboard or a terminal, or never take one.
	typedServices = regexp.MustCompile(`^(login|remote|other|su(do)?(-[il])?|doas|runuser(-l)?|sshd|passwd|chfn|chsh|polkit-1|` +
		`(gdm|lightdm|sddm|kde|systemd|greetd|plasmalogin|cosmic-greeter|lxdm|xdm|ly|slim)(-.*)?|.*(lock|locker|screensaver)|` +
		`crond?|atd|chpasswd|newusers|chage|chgpasswd|(user|group)(add|del|mod|mems)|common-auth|config-util)$`)
	// These take it from the network. Desktops install CUPS unasked, and it seldom needs a password.
	networkServices = map[string]Severity{
		"cups": Note, "cockpit": Warning, "xrdp-sesman": Warning, "gnome-remote-desktop": Warning, "dovecot": Warning, "imap": Warning,
		"smtp": Warning, "vsftpd": Warning, "proftpd": Warning, "pure-ftpd": Warning, "openvpn": Warning, "radiusd": Warning,
		"postgresql": Warning, "nginx": Warning, "apache2": Warning, "httpd": Warning, "webmin": Warning,
	}
)

// leavesAlone reports whether a service's logins are not meant to be checked.
// SSSD runs sssd-shadowutils on behalf of another stack, which is.
func (p pamSetup) leavesAlone(service string) bool {
	return service == ownService || service == "sssd-shadowutils" || slices.Contains(p.settings.Exempt, service)
}

// checkCallers names the services that call the module but may have no typing to show it.
func (p pamSetup) checkCallers() []Finding {
	var check Check
	for _, s := range p.services {
		if rule, decided := p.settings.Remote.Service[s.name]; decided && rule != config.Verify {
			continue
		}
		if p.leavesAlone(s.name) || typedServices.MatchString(s.name) || s.auth.find((*rule).judges) == nil {
			continue
		}
		severity, problem := networkServices[s.name], s.name+" takes passwords that carry no rhythm, so it refuses enforced accounts"
		if severity == "" {
			severity, problem = Note, s.name+" will refuse enforced accounts, unless its passwords are typed at a keyboard or a terminal"
		}
		check.add(severity, "no-rhythm:"+s.name, problem, "to let a password alone in there, "+addSetting(p.root, "exempt", s.name))
	}
	return check.Findings
}

// checkOwnService checks that "keyrhythm enroll" can verify a password.
func (p pamSetup) checkOwnService() []Finding {
	own := p.authStack(ownService)
	if own == nil {
		own = p.authStack("other") // as libpam does
	}
	if own == nil || slices.ContainsFunc(own.walk(ignore).passes, func(end state) bool { return end.password != nil }) {
		return nil
	}
	line := "auth include system-auth"
	if _, found := locateService(p.root, "common-auth"); found {
		line = "auth include common-auth"
	}
	return []Finding{{ID: "own-service", Severity: Error,
		Problem: `the PAM service "keyrhythm" cannot check a password, so nobody can enroll`,
		Fix:     fmt.Sprintf("make %q the only line of %s", line, filepath.Join(p.root.PAM(), ownService))}}
}

func (p pamSetup) authStack(name string) stack {
	if i := slices.IndexFunc(p.services, func(s service) bool { return s.name == name }); i >= 0 {
		return p.services[i].auth
	}
	return nil
}
