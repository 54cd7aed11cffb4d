package doctor

import (
	"slices"
	"strconv"
)

// isFactor reports whether a module's success proves something that a thief with the password lacks.
func (r *rule) isFactor() bool {
	return r.path != "" && r.role == unknownProof || r.role == tokenProof && r.name() != "rootok" && r.name() != "timestamp"
}

// fallbackLines returns the lines after a fallback line, up to and including its factor_passed, or nil.
func (s stack) fallbackLines(fallback *rule) stack {
	rest := s.after(fallback)
	return rest[:slices.IndexFunc(rest, (*rule).reportsFactor)+1]
}

// fallbackControl skips so many lines unless the module hands over, and ends the stack on a refusal.
func fallbackControl(lines int) control {
	jump := strconv.Itoa(lines)
	return control{success: jump, ignore: jump, handOver: "ignore", "default": "die"}
}

func fallbackFault(r *rule, severity Severity, kind, problem string) []fault {
	return []fault{faultAt(r, severity, "fallback-"+kind, "%s", problem)}
}

// fallbackFaults checks the lines that hand a doubtful rhythm to another factor. It returns the worst fault.
func fallbackFaults(s stack, handedOver, unenrolled *walk) []fault {
	for _, fallback := range s.filter((*rule).isFallback) {
		if faults := fallbackLineFaults(fallback, s.fallbackLines(fallback)); faults != nil {
			return faults
		}
	}
	if end, ok := first(handedOver.passes, func(end state) bool { return end.handedOver && !end.factorPassed }); ok {
		return fallbackFault(end.ours, Error, "open", "the stack can succeed although no factor has, so a password alone gets in")
	}
	for _, report := range s.filter((*rule).reportsFactor) {
		if _, ok := first(slices.Concat(handedOver.before[report], unenrolled.before[report]), func(st state) bool { return !st.factorPassed }); ok {
			return fallbackFault(report, Error, "unproven", "factor_passed can be reached although no factor has answered a fallback")
		}
	}
	if end, ok := first(handedOver.passes, func(end state) bool { return end.handedOver && !end.factorReported }); ok {
		return fallbackFault(end.ours, Warning, "unreported",
			"a factor's success can skip factor_passed, so the account is not unlocked or offered retraining")
	}
	plain := s.find(func(r *rule) bool { return r.judges() && !r.isFallback() })
	if _, ok := first(handedOver.passes, func(end state) bool { return end.handedOver }); !ok && plain != nil && s.find((*rule).isFallback) != nil {
		return fallbackFault(plain, Warning, "overruled", "this line refuses a doubtful rhythm, so the stack's fallback lets nobody in")
	}
	return nil
}

// fallbackLineFaults checks what can be read off a fallback line and the lines that it should jump over.
func fallbackLineFaults(fallback *rule, lines stack) []fault {
	switch got, want := fallback.control, fallbackControl(len(lines)); {
	case len(lines) == 0:
		return fallbackFault(fallback, Error, "unreported", "no factor_passed line follows, so a factor's success is never reported")
	case got.action(failure) != want.action(failure):
		return fallbackFault(fallback, Error, "refusal", "a refusal does not end the stack, so a caller who is denied can reach the factor")
	case got.action(handOver) != want.action(handOver):
		return fallbackFault(fallback, Error, "jumps", "a doubtful rhythm does not lead on to the factor")
	case got.action(success) != want.action(success), got.action(ignore) != want.action(ignore):
		return fallbackFault(fallback, Error, "jumps", "a passing rhythm, or an account that is not enrolled, does not jump to just after factor_passed")
	}
	if lax := lines.find((*rule).isLax); lax != nil {
		return fallbackFault(lax, Error, "open", lax.module()+" passes for a person who has not set it up, so a password alone gets in")
	}
	return nil
}
