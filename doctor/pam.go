package doctor

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"keyrhythm/internal/config"
	"keyrhythm/internal/paths"
	"keyrhythm/policy"
)

const (
	// ownService is how the CLI checks a password. The module stands aside there.
	ownService = "keyrhythm"
	// triesBeforeCode is the rejection at which a recovery code is first offered.
	triesBeforeCode = 3
	seeExamples     = "; pam_keyrhythm(8) has examples"
)

func checkPAM(root paths.Root, settings config.Config) Check {
	services, faults := loadServices(root)
	check := Check{Name: "pam", Findings: faults}
	if len(services) == 0 {
		check.add(Error, "there are no PAM services in "+root.PAM(), "install Linux-PAM; /etc/pam.conf is not examined")
		return check
	}
	checkOwnService(services, &check)
	services = slices.DeleteFunc(services, func(s service) bool { return s.name == ownService })

	calling := 0
	for _, s := range services {
		if s.auth.find(ourModule) != nil || s.password.find(ourModule) != nil {
			calling++
		}
	}
	check.Summary = fmt.Sprintf("%d of %d services call the module", calling, len(services))
	if module := modulePath(root); module != "" && calling > 0 {
		if _, err := os.Stat(module); err != nil {
			check.add(Error, module+" is missing, so every stack that names it fails, for everyone",
				"install keyrhythm again, or take its lines out of "+root.PAM())
		}
	}

	check.Findings = append(check.Findings, acrossServices(services, func(s service) []Finding {
		findings := slices.Concat(
			bypasses(s.auth, "auth"), misorders(s.auth, "auth"), grantsAlone(s.auth), faillock(root, s.auth),
			bypasses(s.password, "password"), misorders(s.password, "password"))
		if root == paths.System {
			findings = slices.Concat(findings, rerooted(s.auth), rerooted(s.password))
		}
		if settings.WithoutPassword == config.AskForPassword {
			findings = append(findings, passwordless(s)...)
		}
		return findings
	})...)
	return check
}

// acrossServices reports a fault in a shared file once, naming the services that have it.
func acrossServices(services []service, examine func(service) []Finding) []Finding {
	var findings []Finding
	names := map[Finding][]string{}
	for _, s := range services {
		for _, finding := range examine(s) {
			if names[finding] == nil {
				findings = append(findings, finding)
			}
			names[finding] = append(names[finding], s.name)
		}
	}
	for i, finding := range findings {
		findings[i].Problem += " (" + strings.Join(slices.Compact(names[finding]), ", ") + ")"
	}
	return findings
}

// first returns the first outcome of a kind.
func first(outcomes []outcome, is func(outcome) bool) (outcome, bool) {
	if i := slices.IndexFunc(outcomes, is); i >= 0 {
		return outcomes[i], true
	}
	return outcome{}, false
}

func byPassword(o outcome) bool { return o.verdict == granted && o.password != nil }

func checkOwnService(services []service, check *Check) {
	for _, name := range []string{ownService, "other"} { // libpam falls back on "other"
		if i := slices.IndexFunc(services, func(s service) bool { return s.name == name && s.auth != nil }); i >= 0 {
			proves := func(o outcome) bool { return o.verdict == granted && (o.password != nil || o.otherProof) }
			if !slices.ContainsFunc(services[i].auth.outcomes(unenrolled), proves) {
				check.add(Error, `the PAM service "keyrhythm" cannot check a password, so nobody can enroll`,
					`put "auth include system-auth" (on Debian, "@include common-auth") in /etc/pam.d/keyrhythm`)
			}
			return
		}
	}
}

// bypasses finds the ways in which a password is enough though the module would refuse.
func bypasses(s stack, kind string) []Finding {
	effect := map[string]string{"auth": "a password alone gets in", "password": "a password alone can change the password"}[kind]
	var check Check
	for _, o := range s.outcomes(refuses) {
		switch {
		case !byPassword(o):
		case o.ours != nil:
			check.add(Error, fmt.Sprintf("%s: the module's refusal does not fail the stack, so %s", o.ours.place, effect),
				fmt.Sprintf(`make the line "%s required %s"`, kind, ourModule))
		case s.find(ourModule) == nil || o.leap == nil:
			check.add(Error, fmt.Sprintf("the module is skipped: it is not in the %s stack after %s, so %s", kind, o.password.place, effect),
				fmt.Sprintf(`on Debian and Ubuntu run "sudo pam-auth-update --enable keyrhythm"; `+
					`elsewhere add "%s required %s" where %s leads to it`, kind, ourModule, o.password.module)+seeExamples)
		default:
			check.add(Error, fmt.Sprintf("%s: the module is skipped after %s, so %s", o.leap.place, o.leap.module, effect),
				`make that line lead on to the module: no "sufficient", "done" or jump past it`+seeExamples)
		}
	}
	return check.Findings
}

// misorders finds a module that is called at the wrong time, or whose absence of opinion is fatal.
func misorders(s stack, kind string) []Finding {
	var check Check
	passed := s.outcomes(passes)
	if o, ok := first(passed, func(o outcome) bool { return byPassword(o) && o.ours != nil }); ok &&
		!slices.ContainsFunc(s.outcomes(unenrolled), byPassword) {
		check.add(Error, fmt.Sprintf("%s: the stack fails when the module stands aside, so accounts that are not enrolled are refused", o.ours.place),
			fmt.Sprintf(`make the line "%[1]s required %[2]s", with "%[1]s required pam_permit.so" before it`, kind, ourModule))
	}
	for _, o := range passed {
		then := o.atOurs
		switch unproven := o.ours != nil && then.password == nil && then.token == nil && !then.otherProof; {
		case unproven && then.wrongPassword == nil && o.password != nil:
			check.add(Error, fmt.Sprintf("%s: the module comes before the password is checked at %s", o.ours.place, o.password.place),
				"move it after "+o.password.module+seeExamples)
		case unproven && then.wrongPassword != nil && o.verdict != granted:
			check.add(Warning, fmt.Sprintf("%s: the module is called even after %s fails", o.ours.place, then.wrongPassword.module),
				fmt.Sprintf(`make a failure at %s end the stack, as "requisite" does`, then.wrongPassword.place))
		}
	}
	return check.Findings
}

func rerooted(s stack) []Finding {
	if ours := s.find(ourModule); ours != nil && ours.has("root") {
		return []Finding{{Error, ours.String() + ": with root=, the module does not see this machine's enrollments",
			"remove the argument, which is for tests"}}
	}
	return nil
}

func grantsAlone(auth stack) []Finding {
	o, ok := first(auth.outcomes(passes), func(o outcome) bool {
		return o.verdict == granted && o.ours != nil && o.password == nil && o.token == nil && !o.otherProof
	})
	if !ok {
		return nil
	}
	return []Finding{{Error,
		fmt.Sprintf("%s: the module could grant access alone, with no password module agreeing", o.ours.place),
		`make it "required", after a password check that a wrong password cannot get past` + seeExamples}}
}

func passwordless(s service) []Finding {
	o, ok := first(s.auth.outcomes(passes), func(o outcome) bool {
		return o.verdict == granted && o.atOurs.token != nil && o.password == nil
	})
	if !ok || s.name == ownService {
		return nil
	}
	return []Finding{{Warning,
		fmt.Sprintf("%s: %s needs no password, but enrolled accounts will still be asked for theirs", o.token.place, o.token.module),
		`if it should be enough by itself, set without_password = "skip" in /etc/keyrhythm/config.toml`}}
}

func faillock(root paths.Root, auth stack) []Finding {
	var check Check
	for _, o := range auth.outcomes(refuses) {
		if o.atOurs.password == nil {
			continue
		}
		if locked := o.atOurs.locked; locked != nil {
			check.add(Warning, fmt.Sprintf("%s: the module is called while pam_faillock has the account locked, "+
				"which confirms a guessed password and wastes recovery codes", o.ours.place),
				`put "auth requisite pam_faillock.so authsucc" before it`)
		}
		if o.counted == nil {
			continue
		}
		fix := fmt.Sprintf(`put the module after the "authfail" line, which a right password jumps over, or set deny=%d`,
			policy.MaxRejections+triesBeforeCode) + seeExamples
		switch limit := faillockLimit(root, o.counted); {
		case limit == 0 || limit > policy.MaxRejections:
		case limit <= triesBeforeCode:
			check.add(Error, fmt.Sprintf("%s: pam_faillock counts rejected rhythms and locks after %d failures, "+
				"so it can lock an owner out before the recovery prompt", o.counted.place, limit), fix)
		default:
			check.add(Warning, fmt.Sprintf("%s: pam_faillock counts rejected rhythms and locks after %d failures, "+
				"before an owner has had their %d tries", o.counted.place, limit, policy.MaxRejections), fix)
		}
	}
	return check.Findings
}

var faillockDeny = regexp.MustCompile(`(?m)^[ \t]*deny[ \t]*[= \t][ \t]*([0-9]+)`)

// faillockLimit returns the number of failures that locks an account, or 0 for none.
func faillockLimit(root paths.Root, r *rule) int {
	if limit, ok := r.number("deny"); ok {
		return limit
	}
	file, _ := r.argument("conf")
	text, _ := readText(root.Join(cmp.Or(file, "/etc/security/faillock.conf")))
	limit := 3 // pam_faillock's default
	for _, setting := range faillockDeny.FindAllStringSubmatch(text, -1) {
		limit, _ = strconv.Atoi(setting[1])
	}
	return limit
}
