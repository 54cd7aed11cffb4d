package doctor

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// change gives lines their replacements: none, one or several.
type change map[place]stack

// apply returns the stack as it would be after the change.
func (c change) apply(s stack) stack {
	var changed stack
	for _, r := range s {
		lines, replaced := c[r.place]
		if !replaced {
			lines = stack{r}
		}
		for _, line := range lines {
			if line.path == "" {
				line = &rule{place: line.place, kind: line.kind, substack: c.apply(line.substack)}
			}
			changed = append(changed, line)
		}
	}
	return changed
}

// keepJumps adds to the change whatever keeps the stack's other jumps landing where they did.
func (c change) keepJumps(s stack) {
	for i, r := range s {
		c.keepJumps(r.substack)
		adjusted := maps.Clone(r.control)
		for result := range r.control {
			if jump := r.control.jump(result); jump > 0 && i+jump < len(s) {
				adjusted[result] = jumpAction(len(c.apply(s[i+1 : i+1+jump])))
			}
		}
		if _, replaced := c[r.place]; !replaced && !adjusted.is(r.control) {
			c[r.place] = stack{r.with(adjusted)}
		}
	}
}

func jumpAction(lines int) string {
	if lines == 0 {
		return "ignore"
	}
	return strconv.Itoa(lines)
}

// with returns a copy of the line with another control.
func (r *rule) with(c control) *rule {
	changed := *r
	changed.control = c
	return &changed
}

// without returns a copy of the line that lacks these arguments.
func (r *rule) without(names ...string) *rule {
	changed := *r
	changed.arguments = slices.DeleteFunc(slices.Clone(r.arguments), func(argument string) bool {
		name, _, _ := strings.Cut(argument, "=")
		return slices.Contains(names, name)
	})
	return &changed
}

// beside returns a new line to go next to this one.
func (r *rule) beside(c control, module string, arguments ...string) *rule {
	return &rule{place: r.place, kind: r.kind, control: c, path: module, arguments: arguments, role: noProof, generator: r.generator}
}
