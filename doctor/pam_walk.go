package doctor

import (
	"cmp"
	"slices"
	"strconv"
)

// verdict is libpam's running opinion of a stack.
type verdict int

const (
	undecided verdict = iota
	granted
	tainted // an "ok" was applied to a failure, which then stands as the result
	denied
)

// evidence is what the modules so far have found.
type evidence struct {
	password, token *rule // the first of each to succeed
	wrongPassword   *rule // the first to fail
	locked          *rule // pam_faillock found the account locked
	otherProof      bool
}

// outcome is one way that a run through a stack can go.
type outcome struct {
	verdict verdict
	evidence
	ours    *rule    // our module, if it was called
	atOurs  evidence // as it stood then
	leap    *rule    // the last rule to end the stack or jump
	counted *rule    // pam_faillock counted a failure after our module ran
}

// outcomes returns every way the stack can go when our module gives one of
// these answers. It follows _pam_dispatch_aux in libpam/pam_dispatch.c.
func (s stack) outcomes(ours []string) []outcome { return s.walk(outcome{}, ours) }

func (s stack) walk(start outcome, ours []string) []outcome {
	// arriving[i] is how rule i can be reached. The last is how the stack can end.
	arriving := make([][]outcome, len(s)+1)
	arrive := func(i int, o outcome) {
		if !slices.Contains(arriving[i], o) {
			arriving[i] = append(arriving[i], o)
		}
	}
	arrive(0, start)
	for i, r := range s {
		for _, before := range arriving[i] {
			if r.module == "" {
				for _, after := range r.substack.walk(before, ours) {
					arrive(i+1, after)
				}
				continue
			}
			for _, result := range r.results(before, ours) {
				after := before.note(r, result)
				skip := after.act(r, result, start.verdict, len(s)-i-1)
				arrive(i+1+skip, after)
			}
		}
	}
	return arriving[len(s)]
}

// note records what a module's result says about the person.
func (o outcome) note(r *rule, result string) outcome {
	switch role := r.role(); {
	case r.module == ourModule && o.ours == nil:
		o.ours, o.atOurs = r, o.evidence
	case r.countsFailure() && o.ours != nil:
		o.counted = r
	case r.name() == "faillock" && result == failure:
		o.locked = cmp.Or(o.locked, r)
	case role == passwordProof && result == success:
		o.password = cmp.Or(o.password, r)
	case role == passwordProof:
		o.wrongPassword = cmp.Or(o.wrongPassword, r)
	case role == tokenProof && result == success:
		o.token = cmp.Or(o.token, r)
	case role == unknownProof && result == success:
		o.otherProof = true
	}
	return o
}

// act applies a rule's control, and returns how many of the remaining rules to skip.
func (o *outcome) act(r *rule, result string, atStart verdict, remaining int) int {
	switch action := cmp.Or(r.control[result], r.control["default"], "bad"); action {
	case "ignore":
	case "reset":
		o.verdict = atStart
	case "bad":
		o.verdict = denied
	case "die":
		o.verdict = denied
		return remaining
	case "ok", "done":
		if o.verdict == undecided || o.verdict == granted {
			o.verdict = tainted
			if result == success {
				o.verdict = granted
			}
		}
		if action == "done" && o.verdict != denied {
			o.leap = r
			return remaining
		}
	default:
		jump, _ := strconv.Atoi(action) // parseControl lets nothing else through
		if jump > remaining {
			o.verdict = denied
		}
		o.leap = r
		return min(jump, remaining)
	}
	return 0
}
