package doctor

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"keyrhythm/policy"
)

const (
	// triesBeforeCode is the rejection at which an account with no phrase is first offered a recovery code.
	triesBeforeCode = 3
	// safeFaillockLimit leaves an owner all their tries, and a few typos.
	safeFaillockLimit = policy.MaxRejections + triesBeforeCode
)

var faillockDeny = regexp.MustCompile(`(?m)^[ \t]*deny[ \t]*[= \t][ \t]*([0-9]+)`)

// faillockFaults finds pam_faillock getting in the way of an owner, or ours in the way of pam_faillock.
func (p pamSetup) faillockFaults(s stack, refused *walk) []fault {
	var faults []fault
	if slices.ContainsFunc(refused.beforeAny(s.filter((*rule).judges)), func(st state) bool { return st.locked && st.password != nil }) {
		faults = append(faults, faultAt(s.find((*rule).judges), Warning, "faillock-locked",
			"the module is called while pam_faillock has the account locked, which confirms a guessed password and wastes recovery codes"))
	}
	counter := s.find(func(r *rule) bool {
		return r.countsFailure() && slices.ContainsFunc(refused.before[r], func(st state) bool { return st.ours != nil && st.password != nil })
	})
	if counter == nil {
		return faults
	}
	limit, file := p.faillockLimit(counter)
	if limit == 0 || limit > policy.MaxRejections {
		return faults
	}
	severity, lost := Warning, fmt.Sprintf("an owner has had %d tries", policy.MaxRejections)
	if limit <= triesBeforeCode {
		severity, lost = Error, "an owner is offered a recovery code"
	}
	f := faultAt(counter, severity, "faillock-counts", "pam_faillock counts rejected rhythms and locks after %d failures, before %s", limit, lost)
	if !counter.has("deny") {
		file, step := editable(p.root, file)
		f.Fix = inOrder(step, fmt.Sprintf(`set "deny = %d" in %s`, safeFaillockLimit, file))
	}
	return append(faults, f)
}

// faillockLimit returns the number of failures that locks an account, or 0 for none, and pam_faillock's file.
func (p pamSetup) faillockLimit(r *rule) (limit int, file string) {
	file, _ = locate(p.root, "/etc/security/faillock.conf", "/usr/etc/security/faillock.conf")
	if named, ok := r.argument("conf"); ok {
		file = p.root.Join(named)
	}
	value := "3"              // pam_faillock's default
	text, _ := readText(file) // as for pam_faillock, the file is optional
	for _, setting := range faillockDeny.FindAllStringSubmatch(text, -1) {
		value = setting[1]
	}
	if argument, ok := r.argument("deny"); ok {
		value = argument
	}
	limit, _ = strconv.Atoi(value)
	return limit, file
}
