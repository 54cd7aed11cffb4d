package doctor

import (
	"cmp"
	"slices"

	"keyrhythm/internal/config"
)

// asksPassword is the kind of finding that enroll also shows.
const asksPassword = "asks-password"

// first returns the first state that passes the test.
func first(states []state, test func(state) bool) (state, bool) {
	if i := slices.IndexFunc(states, test); i >= 0 {
		return states[i], true
	}
	return state{}, false
}

// bypasses finds how a stack can succeed although the rhythm would be refused.
func bypasses(s stack, refused *walk) []fault {
	effect := map[string]string{"auth": "gets in", "password": "can change the password"}[s[0].kind]
	var faults []fault
	for _, end := range refused.passes {
		var f fault
		switch {
		case end.ours != nil:
			f = faultAt(end.ours, Error, "refusal-ignored", "the module's refusal does not fail the stack, so a password alone %s", effect)
		case end.password != nil && s.find((*rule).judges) == nil:
			f = faultAt(s.find((*rule).mayTakePassword), Error, "missing", "the module is not in this stack, so a password alone %s", effect)
		case end.password != nil:
			f = faultAt(cmp.Or(end.leap, end.password), Error, "skipped",
				"the module can be skipped once %s succeeds, so a password alone %s", end.password.module(), effect)
		case s[0].kind == "auth":
			f = passwordlessBypass(s, end)
		default:
			continue
		}
		if !slices.ContainsFunc(faults, func(other fault) bool { return other.ID == f.ID && other.line == f.line }) {
			faults = append(faults, f)
		}
	}
	return faults
}

// passwordlessBypass describes a way in that takes no password. A thief gains
// nothing from a token's, and a stack with no password module is meant to be open.
func passwordlessBypass(s stack, end state) fault {
	note := func(subject, problem string) fault {
		return fault{ID: "no-password:" + subject, Severity: Note, Problem: problem}
	}
	checker := s.find(func(r *rule) bool { return r.mayTakePassword() || r.judges() })
	switch {
	case end.token != nil:
		return note(end.token.id(),
			end.token.module()+" lets people in with no password, so no rhythm is checked")
	case checker == nil:
		return note("none", "some services ask for no proof, so no rhythm is checked")
	}
	line, severity := cmp.Or(end.leap, end.wrongPassword, checker), Error
	if line.role == noProof && line.name() != "permit" {
		severity = Warning // a condition, such as being in a group, that may be meant
	}
	return faultAt(line, severity, "open", "%s can let people in with neither a right password nor a rhythm", line.module())
}

// misplacements finds a line of ours that is reached without a right password.
func misplacements(s stack, passed *walk) []fault {
	unchecked := func(st state) bool { return !st.proven() && st.wrongPassword == nil }
	wrong := func(st state) bool { return st.wrongPassword != nil && (st.passwordFailed || !st.proven()) }
	var faults []fault
	for _, r := range s.filter((*rule).followsPassword) {
		if before, ok := first(passed.before[r], unchecked); ok {
			faults = append(faults, faultAt(cmp.Or(before.leap, r), Error, "unchecked", "the module can be reached before any password has been checked"))
		} else if end, ok := first(passed.passes, func(end state) bool { return end.ours == r && wrong(end) }); ok {
			faults = append(faults, faultAt(r, Error, "grants-alone", "the module can grant access after %s has failed", end.wrongPassword.module()))
		} else if before, ok := first(passed.before[r], wrong); ok {
			faults = append(faults, faultAt(r, Warning, "wrong-passwords",
				"the module is handed passwords that %s refused, so anyone can see a phrase or lock an account", before.wrongPassword.module()))
		}
	}
	return faults
}

// lockOuts finds a stack that needs our module's success, which only enrolled accounts get.
func lockOuts(s stack, passed, unenrolled *walk) []fault {
	if unenrolled.admitsAll(passed) {
		return nil
	}
	return []fault{faultAt(s.find((*rule).judges), Error, "unenrolled-refused",
		"the stack fails when the module leaves an account alone, so people who are not enrolled are refused")}
}

// lateRefusals finds a refusal that fails the stack but lets it run on.
func lateRefusals(s stack, refused *walk) []fault {
	for _, r := range s.modules() {
		before, ok := first(refused.before[r], func(st state) bool { return st.ours != nil && st.ours.isEarly() })
		if ok && r.mayTakePassword() {
			return []fault{faultAt(before.ours, Error, "written-anyway", "%s still changes the password after the module refuses", r.module())}
		}
	}
	if r := s.find(func(r *rule) bool { return r.judges() && r.control.is(required) }); r != nil {
		return []fault{faultAt(r, Note, "required",
			`"required" works, but later modules still run after a refusal and may unlock a keyring; "requisite" stops them`)}
	}
	return nil
}

// withoutPassword names the modules that can lead to ours without leaving it a password.
func (p pamSetup) withoutPassword(s stack, passed *walk) []fault {
	var faults []fault
	add := func(r *rule, severity Severity, kind, problem, fix string) {
		faults = append(faults, fault{
			ID: kind + ":" + r.id(), Severity: severity, Problem: r.module() + problem, Fix: fix})
	}
	asks := p.settings.WithoutPassword == config.AskForPassword
	knownPassword := s.find(func(r *rule) bool { return r.role == passwordProof })
	for _, before := range passed.beforeAny(s.filter((*rule).judges)) {
		unknown := before.password != nil && before.password.role == unknownProof && knownPassword != nil
		switch {
		case s[0].kind != "auth" || before.verdict == denied:
		case before.password == nil && before.token != nil && asks:
			add(before.token, Note, asksPassword, " needs no password, but enrolled accounts are still asked for theirs",
				"if it should be enough by itself, "+setSetting(p.root, "without_password", "skip"))
		case unknown && asks:
			add(before.password, Note, "may-ask-password", " may pass without a password; enrolled accounts are then asked for theirs", "")
		case unknown:
			add(before.password, Warning, "skips-check", " may take a password without passing it on; no rhythm is then checked",
				setSetting(p.root, "without_password", "ask"))
		}
	}
	return faults
}
