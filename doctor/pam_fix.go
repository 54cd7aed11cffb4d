package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxSearchedRules bounds the stacks in which a fix is searched for.
	maxSearchedRules = 50
	seeManual        = "arrange the lines as the examples in pam_keyrhythm(8) do"
)

// fix says how to repair a fault, or returns "". It tries changes on a copy
// of the machine's stacks, and describes the first that works.
func (p pamSetup) fix(service string, s stack, f fault) string {
	if advice := p.enableModule(s, f); advice != "" {
		return advice
	}
	if len(s.modules()) <= maxSearchedRules {
		for _, c := range candidates(s, f.line) {
			c.keepJumps(s)
			if !p.repairs(c, service, s, f) {
				continue
			}
			if advice := p.describe(c, s); advice != "" {
				return advice
			}
		}
	}
	if f.line.generator == pamAuthUpdate && s.find(p.differsFromProfile) != nil {
		return p.regenerate(pamAuthUpdate)
	}
	return ""
}

// repairs reports whether a change removes a fault from a stack, and harms no service.
func (p pamSetup) repairs(c change, name string, s stack, f fault) bool {
	count := func(faults []fault) int {
		return len(slices.DeleteFunc(faults, func(other fault) bool { return other.ID != f.ID }))
	}
	if count(p.faults(name, c.apply(s))) >= count(p.faults(name, s)) || p.harms(c, name, s) {
		return false
	}
	return !slices.ContainsFunc(p.services, func(other service) bool {
		return p.harms(c, other.name, other.auth) || p.harms(c, other.name, other.password)
	})
}

// harms reports whether a change would shut someone out of a stack, or give it a new fault.
func (p pamSetup) harms(c change, service string, s stack) bool {
	if s.find(func(r *rule) bool { return c[r.place] != nil }) == nil {
		return false
	}
	changed := c.apply(s)
	if after := changed.walk(success); !after.admitsAll(s.walk(success)) || !after.admitsAll(s.walk(ignore)) {
		return true
	}
	old := p.faults(service, s)
	return slices.ContainsFunc(p.faults(service, changed), func(f fault) bool {
		return f.Severity != Note && !slices.ContainsFunc(old, func(o fault) bool { return o.ID == f.ID })
	})
}

// describe puts a change into words, or returns "" if it would edit a generated file by hand.
// It goes from the last line to the first, so that no step renumbers the lines of the next.
func (p pamSetup) describe(c change, s stack) string {
	var copies, edits, commands []string
	for _, r := range slices.Backward(s.modules()) {
		lines, replaced := c[r.place]
		if !replaced || len(lines) == 1 && lines[0].text() == r.text() {
			continue
		}
		var copying, edit, command string
		switch r.generator {
		case byHand:
			var file string
			file, copying = editable(p.root, r.file)
			edit = describeEdit(r, lines, place{file, r.line})
		case pamConfig:
			copying, edit = fmt.Sprintf("replace the link %s with a copy, which pam-config leaves alone", r.file), describeEdit(r, lines, r.place)
		default:
			if copying, edit, command = p.describeInSource(r, lines); edit == "" {
				return ""
			}
		}
		copies, edits, commands = append(copies, copying), append(edits, edit), append(commands, command)
	}
	return inOrder(slices.Concat(copies, edits, commands)...)
}

func describeEdit(r *rule, lines stack, at place) string {
	switch last := len(lines) - 1; {
	case last < 0:
		return fmt.Sprintf("remove %s", at)
	case lines[0].text() == r.text():
		return fmt.Sprintf("add %s after %s", quote(lines[1:]), at)
	case lines[last].text() == r.text():
		return fmt.Sprintf("add %s before %s", quote(lines[:last]), at)
	}
	return fmt.Sprintf("replace %s with %s", at, quote(lines))
}

func quote(lines stack) string {
	var quoted []string
	for _, r := range lines {
		quoted = append(quoted, strconv.Quote(r.text()))
	}
	if len(lines) > 1 {
		return "the lines " + strings.Join(quoted, ", ")
	}
	return quoted[0]
}
