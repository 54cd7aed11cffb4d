package doctor

import (
	"fmt"
	"maps"
	"slices"
)

// candidates lists changes that might repair a fault at a line, the smallest first.
// None makes a condition, such as being in a group, stricter.
func candidates(s stack, blamed *rule) []change {
	var changes []change
	fallback := s.find((*rule).isFallback)
	if fallback != nil {
		changes = append(changes, rewrittenFallback(s, fallback))
	}
	for _, lines := range rewrites(s, blamed) {
		changes = append(changes, change{blamed.place: lines})
	}
	tightened, detours := change{}, change{}
	for _, r := range s.modules() {
		switch {
		case r.isLax():
			changes = append(changes, change{r.place: {r.without(laxArguments...)}})
		case r.control.is(required) && (r.mayTakePassword() || r.name() == "deny"):
			tightened[r.place] = stack{r.with(requisite)}
		case r.mayTakePassword() && r.control.action(success) == "done":
			detours[r.place] = detour(r)
		case r.role == noProof && !r.isOurs() && r.name() != "faillock" && r.control.skips():
			changes = append(changes, change{r.place: {}})
		}
	}
	changes = append(changes, tightened)
	if fallback != nil {
		return append(changes, droppedFallback(s, fallback))
	}
	changes = slices.Concat(changes, placements(s, change{}), placements(s, tightened))
	if lines, ok := detours[blamed.place]; ok {
		changes = append(changes, change{blamed.place: lines})
	}
	changes = append(changes, detours, raisedFaillockLimit(s))
	if ours := s.find((*rule).followsPassword); ours != nil {
		moved := maps.Clone(detours)
		moved[ours.place] = stack{}
		changes = append(changes, moved)
	}
	return changes
}

// rewrites lists what might take the place of one line.
func rewrites(s stack, r *rule) []stack {
	var all []stack
	if r.isOurs() {
		permit := r.beside(required, "pam_permit.so")
		all = []stack{{r.with(requisite)}, {r.without("root")}, {permit, r}, {permit, r.with(requisite)},
			{r.beside(requisite, "pam_faillock.so", "preauth", "silent"), r}, {}}
	}
	if r.mayTakePassword() {
		all = append(all, stack{r.with(requisite)})
		// Debian's stacks jump to a pam_permit line that comes before ours.
		if jump := slices.IndexFunc(s.after(r), func(next *rule) bool { return next.name() == "permit" }); jump > 0 {
			all = append(all, stack{r.with(control{success: jumpAction(jump), "default": "ignore"})})
		}
	}
	return all
}

// placements adds our line after each other line in turn, or moves it there, on top of another change.
func placements(s stack, base change) []change {
	var changes []change
	ours := s.find((*rule).followsPassword)
	for _, r := range s.modules() {
		if r.isOurs() {
			continue
		}
		c, line := maps.Clone(base), r.beside(requisite, ourModule)
		if ours != nil {
			c[ours.place], line = stack{}, r.beside(requisite, ours.path, ours.arguments...)
		}
		c[r.place] = append(base.apply(stack{r}), line)
		changes = append(changes, c)
	}
	return changes
}

// detour makes a line whose success ends the stack pass through our module first. The module's
// failure is not made a jump, since libpam would then count its failure in pam_setcred too.
func detour(r *rule) stack {
	c := maps.Clone(r.control)
	for result := range c {
		if jump := r.control.jump(result); jump > 0 {
			c[result] = jumpAction(jump + 3)
		}
	}
	c[success] = "1"
	return stack{
		r.with(c), r.beside(control{"default": "2"}, "pam_permit.so"),
		r.beside(requisite, ourModule), r.beside(sufficient, "pam_permit.so"),
	}
}

func raisedFaillockLimit(s stack) change {
	c := change{}
	for _, r := range s.modules() {
		if r.name() == "faillock" && r.has("deny") {
			raised := r.without("deny")
			raised.arguments = append(raised.arguments, fmt.Sprint("deny=", safeFaillockLimit))
			c[r.place] = stack{raised}
		}
	}
	return c
}

// rewrittenFallback makes the fallback lines as the manual has them, with the factors that are there.
func rewrittenFallback(s stack, fallback *rule) change {
	lines := s.fallbackLines(fallback)
	if rest := s.after(fallback); len(lines) == 0 && len(rest) > 0 && rest[0].isFactor() {
		return change{
			fallback.place: {fallback.with(fallbackControl(2))},
			rest[0].place:  {rest[0].without(laxArguments...).with(requisite), rest[0].beside(requisite, fallback.path, "factor_passed")},
		}
	}
	c := change{fallback.place: {fallback.with(fallbackControl(len(lines)))}}
	factors := lines[:max(len(lines)-1, 0)]
	for i, r := range factors {
		line, remaining := r.without(laxArguments...), len(factors)-1-i
		switch {
		case remaining == 0 || r.control.is(required):
			line.control = requisite
		case r.control.is(sufficient):
			line.control = control{success: jumpAction(remaining), "default": "ignore"}
		}
		if r.isFactor() {
			c[r.place] = stack{line}
		}
	}
	return c
}

func droppedFallback(s stack, fallback *rule) change {
	c := change{fallback.place: {fallback.without("fallback").with(requisite)}}
	for _, r := range s.fallbackLines(fallback) {
		c[r.place] = stack{}
	}
	return c
}
