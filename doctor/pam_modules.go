package doctor

import (
	"maps"
	"slices"
	"strings"
)

const ourModule = "pam_keyrhythm.so"

// role is what a module's success says about the person. Names only ever clear a module of
// suspicion: one that doctor has never heard of is taken to accept passwords.
type role int

const (
	unknownProof role = iota
	passwordProof
	tokenProof // a finger, a card, a key, a one-time code, or being root already
	noProof
)

var (
	tokenModules = strings.Fields(`fprintd fprint howdy u2f yubico pkcs11 p11 poldi usb ssh_agent_auth rssh sss_gss
		google_authenticator oath duo rootok timestamp`)
	noProofModules = strings.Fields(`keyrhythm permit deny debug env faildelay faillock nologin cap group shells
		securetty succeed_if localuser usertype wheel listfile access issue echo warn sepermit selinux_permit
		gnome_keyring kwallet5 ecryptfs fscrypt mount systemd_loadkey pwquality cracklib pwhistory passwdqc`)

	smartCardArguments = []string{"try_cert_auth", "require_cert_auth", "allow_missing_name"}
	passwordArguments  = []string{"try_first_pass", "use_first_pass", "forward_pass"}
	// With one of these, a token's module may succeed for a person who has no token.
	waivingArguments = []string{"nullok", "nouserok", "alwaysok"}
	// With one of these, it may at least not fail.
	laxArguments = append([]string{"ignore_unknown_user", "ignore_authinfo_unavail"}, waivingArguments...)
)

// assignRoles knows a password module by its use: it shares a password with
// other modules, or some service on the machine changes passwords with it.
func assignRoles(services []service) {
	changesPasswords := map[string]bool{}
	var all stack
	for _, s := range services {
		for _, r := range s.password.modules() {
			changesPasswords[r.module()] = changesPasswords[r.module()] || !r.control.is(optional)
		}
		all = append(append(all, s.auth.modules()...), s.password.modules()...)
	}
	for _, r := range all {
		switch {
		case slices.Contains(noProofModules, r.name()):
			r.role = noProof
		case slices.Contains(tokenModules, r.name()), r.has(smartCardArguments...):
			r.role = tokenProof
		case changesPasswords[r.module()], r.has(passwordArguments...):
			r.role = passwordProof
		case r.control.is(optional):
			r.role = noProof
		}
	}
}

func (r *rule) mayTakePassword() bool { return r.role == passwordProof || r.role == unknownProof }
func (r *rule) isLax() bool           { return r.role != passwordProof && r.has(laxArguments...) }
func (r *rule) waivesProof() bool     { return r.role == tokenProof && r.has(waivingArguments...) }
func (r *rule) countsFailure() bool   { return r.name() == "faillock" && r.has("authfail") }

// Our module's lines. Each but factor_passed judges the rhythm.
func (r *rule) isOurs() bool        { return r.module() == ourModule }
func (r *rule) judges() bool        { return r.isOurs() && !r.reportsFactor() }
func (r *rule) isEarly() bool       { return r.isOurs() && r.kind == "password" && r.has("early") }
func (r *rule) isFallback() bool    { return r.isOurs() && r.kind == "auth" && r.has("fallback") }
func (r *rule) reportsFactor() bool { return r.isOurs() && r.kind == "auth" && r.has("factor_passed") }

// followsPassword reports whether this line of ours belongs after the password module.
// An early line need not: it acts once a change's preliminary phase has checked the old password.
func (r *rule) followsPassword() bool { return r.judges() && !r.isEarly() }

// results lists what a module could return in this state, if the rhythm gets this answer.
func (r *rule) results(before state, answer string) []string {
	switch name := r.name(); {
	case r.reportsFactor():
		return []string{success, ignore}
	case r.isEarly() && (answer != failure || before.password != nil):
		// It never succeeds, and its refusal is too late once the password is written.
		return []string{ignore}
	case r.isOurs() && answer == handOver && !r.isFallback():
		return []string{failure}
	case r.isOurs():
		return []string{answer}
	case name == "permit":
		return []string{success}
	case name == "debug" && r.has(r.kind):
		result, _ := r.argument(r.kind)
		return []string{result}
	case name == "deny", name == "faillock" && before.locked:
		return []string{failure}
	case name == "env", name == "faildelay", r.countsFailure():
		return []string{ignore}
	}
	// Failures differ only where the control names them; "default" stands for the others.
	results := []string{success, "default"}
	if r.role == noProof || r.role == tokenProof && r.isLax() {
		results = append(results, ignore)
	}
	for _, named := range slices.Sorted(maps.Keys(r.control)) {
		if !slices.Contains([]string{success, ignore, "default", "new_authtok_reqd"}, named) {
			results = append(results, named)
		}
	}
	return results
}
