package doctor

import (
	"maps"
	"slices"
	"strings"
)

const ourModule = "pam_keyrhythm.so"

// role is what a module's success says about the person.
type role int

const (
	unknownProof role = iota // not in the lists below, so it may prove something
	noProof
	passwordProof
	tokenProof // a finger, a face, a card or a key
)

var roles = map[role][]string{
	passwordProof: strings.Fields("unix unix2 sss krb5 ldap winbind systemd_home userdb tcb extrausers lsass"),
	tokenProof:    strings.Fields("fprintd fprint u2f yubico howdy pkcs11 p11 poldi ssh_agent_auth rssh sss_gss usb"),
	noProof: strings.Fields(`permit deny debug env faildelay faillock nologin cap group shells securetty succeed_if
		localuser usertype listfile access issue echo warn sepermit selinux_permit gnome_keyring kwallet5 ecryptfs
		fscrypt mount systemd_loadkey pwquality cracklib pwhistory passwdqc keyrhythm`),
}

func (r *rule) name() string { return strings.TrimSuffix(strings.TrimPrefix(r.module, "pam_"), ".so") }

func (r *rule) role() role {
	if r.name() == "sss" && (r.has("try_cert_auth") || r.has("require_cert_auth")) {
		return tokenProof
	}
	for role, names := range roles {
		if slices.Contains(names, r.name()) {
			return role
		}
	}
	return unknownProof
}

// The results that every walk tells apart, by their names in pam.conf(5).
const (
	success = "success"
	ignore  = "ignore"
	failure = "auth_err"
)

// The answers of our module, for each kind of account and typing.
var (
	passes     = []string{success}
	unenrolled = []string{ignore}
	refuses    = []string{failure, "authinfo_unavail", "abort"}
)

// results lists what a module could return at this point of a walk.
func (r *rule) results(so outcome, ours []string) []string {
	switch name := r.name(); {
	case r.module == ourModule:
		return ours
	case name == "permit":
		return []string{success}
	case name == "deny", name == "faillock" && so.locked != nil:
		return []string{failure}
	case name == "env", name == "faildelay", r.countsFailure():
		return []string{ignore}
	}
	results := []string{success, failure}
	if r.role() == noProof {
		results = append(results, ignore)
	}
	// Other failures differ only where the control names them.
	for _, named := range slices.Sorted(maps.Keys(r.control)) {
		if !slices.Contains([]string{success, failure, ignore, "default", "new_authtok_reqd"}, named) {
			results = append(results, named)
		}
	}
	return results
}

func (r *rule) countsFailure() bool { return r.name() == "faillock" && r.has("authfail") }
