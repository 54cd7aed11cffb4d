package doctor

import "slices"

// maxStates bounds a walk, whose cost can grow as a power of a stack's length.
const maxStates = 20_000

// verdict is libpam's running opinion of a stack.
type verdict int

const (
	undecided verdict = iota
	granted
	tainted // an "ok" was applied to a failure, which then stands as the result
	denied
)

// state is what has happened so far on one path through a stack.
type state struct {
	verdict verdict

	password, token *rule // the last module of each kind to succeed
	twoPasswords    bool  // more than one password module has succeeded
	wrongPassword   *rule // the last module to fail that may have checked a password
	passwordFailed  bool  // that failure has failed the stack
	locked          bool  // by pam_faillock

	ours *rule // the first of our lines to judge the rhythm
	leap *rule // the last line before that to jump or to end the stack

	handedOver, factorPassed, factorReported bool
}

func (s state) proven() bool { return s.password != nil || s.token != nil }

// walk is every path through a stack, for one answer from our module.
// It follows _pam_dispatch_aux in Linux-PAM's libpam/pam_dispatch.c.
type walk struct {
	answer string
	before map[*rule][]state // how each line can be reached
	passes []state           // how the stack can succeed
	states int
}

func (s stack) walk(answer string) *walk {
	w := &walk{answer: answer, before: map[*rule][]state{}}
	w.passes = slices.DeleteFunc(w.through(s, state{}), func(end state) bool { return end.verdict != granted })
	return w
}

func (w *walk) cutShort() bool { return w.states >= maxStates }

// beforeAny returns how any of these lines can be reached.
func (w *walk) beforeAny(lines stack) []state {
	var states []state
	for _, r := range lines {
		states = append(states, w.before[r]...)
	}
	return states
}

// through returns the states in which a stack or a substack can end.
func (w *walk) through(s stack, start state) []state {
	type position struct {
		line int
		state
	}
	seen := map[position]bool{}
	arriving := make([][]state, len(s)+1)
	arrive := func(line int, st state) {
		if !seen[position{line, st}] && !w.cutShort() {
			seen[position{line, st}] = true
			arriving[line] = append(arriving[line], st)
			w.states++
		}
	}
	arrive(0, start)
	for i, r := range s {
		w.before[r] = append(w.before[r], arriving[i]...)
		for _, before := range arriving[i] {
			if r.path == "" {
				for _, after := range w.through(r.substack, before) {
					arrive(i+1, after)
				}
				continue
			}
			for _, result := range r.results(before, w.answer) {
				after := before
				after.record(r, result)
				skip := after.dispatch(r, result, start.verdict, len(s)-i-1)
				arrive(i+1+skip, after)
			}
		}
	}
	return arriving[len(s)]
}

// record notes what a module's result says about the person.
func (s *state) record(r *rule, result string) {
	proves := result == success && r.role != noProof && !r.waivesProof()
	switch {
	case r.reportsFactor():
		s.factorReported = true
	case r.isEarly() && result == ignore:
	case r.isOurs() && s.ours == nil:
		s.ours, s.handedOver = r, result == handOver
	case r.name() == "faillock" && result != success && result != ignore:
		s.locked = true
	case s.handedOver:
		s.factorPassed = s.factorPassed || proves && r.isFactor()
	case proves && r.role == tokenProof:
		s.token = r
	case proves:
		s.password, s.twoPasswords = r, s.password != nil
	case r.mayTakePassword() && result != success && !s.passwordFailed:
		s.wrongPassword, s.passwordFailed = r, r.role == passwordProof && r.control.action(result) == "bad"
	}
}

// dispatch applies a line's control, and returns how many of the remaining lines to skip.
func (s *state) dispatch(r *rule, result string, atStart verdict, remaining int) (skip int) {
	switch action := r.control.action(result); action {
	case "ignore":
	case "reset":
		s.verdict = atStart
	case "bad":
		s.verdict = denied
	case "die":
		s.verdict, skip = denied, remaining
	case "ok", "done":
		if s.verdict == undecided || s.verdict == granted {
			s.verdict = tainted
			if result == success {
				s.verdict = granted
			}
		}
		if action == "done" && s.verdict != denied {
			skip = remaining
		}
	default:
		if skip = r.control.jump(result); skip > remaining {
			s.verdict, skip = denied, remaining
		}
	}
	if s.ours == nil && (skip > 0 || r.control.action(result) == "done") {
		s.leap = r
	}
	return skip
}

// admitsAll reports whether everyone who passes on the other walk with some proof passes on this one.
func (w *walk) admitsAll(other *walk) bool {
	same := func(a, b *rule) bool { return a == b || a != nil && b != nil && a.place == b.place }
	return !slices.ContainsFunc(other.passes, func(was state) bool {
		return was.proven() && !slices.ContainsFunc(w.passes, func(is state) bool {
			needsNoMore := (is.token == nil || same(is.token, was.token)) && (was.twoPasswords || !is.twoPasswords)
			return is.proven() && same(is.password, was.password) && needsNoMore
		})
	})
}
