package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The results that doctor tells apart, by their names in pam.conf(5).
const (
	success  = "success"
	ignore   = "ignore"
	failure  = "auth_err"
	handOver = "cred_insufficient" // our fallback line's request for another factor
)

var (
	resultNames = strings.Fields(`success new_authtok_reqd ignore open_err symbol_err service_err system_err buf_err
		perm_denied auth_err cred_insufficient authinfo_unavail user_unknown maxtries acct_expired session_err
		cred_unavail cred_expired cred_err no_module_data conv_err authtok_err authtok_recover_err authtok_lock_busy
		authtok_disable_aging try_again abort authtok_expired module_unknown bad_item conv_again incomplete default`)
	controlPair = regexp.MustCompile(`^\s*([a-z_]+)\s*=\s*(ignore|bad|die|ok|done|reset|0*[1-9][0-9]{0,5})(?:\s+|$)`)

	// The short controls, spelled out as pam.conf(5) does.
	required   = control{success: "ok", "new_authtok_reqd": "ok", ignore: "ignore", "default": "bad"}
	requisite  = control{success: "ok", "new_authtok_reqd": "ok", ignore: "ignore", "default": "die"}
	sufficient = control{success: "done", "new_authtok_reqd": "done", "default": "ignore"}
	optional   = control{success: "ok", "new_authtok_reqd": "ok", "default": "ignore"}
	keywords   = map[string]control{"required": required, "requisite": requisite, "sufficient": sufficient, "optional": optional}
)

// control maps a module's result, or "default", to what libpam does next.
type control map[string]string

func parseControl(token string) (control, error) {
	if short, ok := keywords[strings.ToLower(token)]; ok {
		return short, nil
	}
	c := control{}
	for pairs := strings.Trim(token, "[]"); strings.TrimSpace(pairs) != ""; {
		pair := controlPair.FindStringSubmatch(pairs)
		if pair == nil || !slices.Contains(resultNames, pair[1]) {
			return nil, fmt.Errorf("%.60q is not a control", token)
		}
		// A default fills in only what has no action yet, so the first one counts.
		if pair[1] != "default" || c["default"] == "" {
			c[pair[1]] = pair[2]
		}
		pairs = pairs[len(pair[0]):]
	}
	return c, nil
}

func (c control) action(result string) string { return cmp.Or(c[result], c["default"], "bad") }

// jump returns how many lines a result skips.
func (c control) jump(result string) int {
	lines, _ := strconv.Atoi(c.action(result)) // a word skips none
	return lines
}

// skips reports whether any result jumps, or ends the stack in success.
func (c control) skips() bool {
	return slices.ContainsFunc(resultNames, func(result string) bool { return c.jump(result) > 0 || c.action(result) == "done" })
}

func (c control) is(other control) bool {
	return !slices.ContainsFunc(resultNames, func(result string) bool { return c.action(result) != other.action(result) })
}

func (c control) String() string {
	for keyword, short := range keywords {
		if c.is(short) {
			return keyword
		}
	}
	var pairs []string
	for _, result := range resultNames {
		if action, ok := c[result]; ok {
			pairs = append(pairs, result+"="+action)
		}
	}
	return "[" + strings.Join(pairs, " ") + "]"
}

// rule is one line of a stack: a module, or a substack.
type rule struct {
	place
	kind      string // "auth" or "password"
	quiet     bool   // a leading dash: a missing module is not logged
	control   control
	path      string // of the module, as written; "" for a substack
	arguments []string
	substack  stack
	role      role
	generator generator
	invalid   bool // libpam rejects the line, and the rest of its file was not read
}

func (r *rule) module() string { return filepath.Base(r.path) }

// id is the module's part of a finding's id.
func (r *rule) id() string { return strings.TrimSuffix(r.module(), ".so") }

func (r *rule) name() string { return strings.TrimPrefix(r.id(), "pam_") }

// text is the line as it would be written.
func (r *rule) text() string {
	text := strings.Join(append([]string{r.kind, r.control.String(), r.path}, r.arguments...), " ")
	if r.quiet {
		return "-" + text
	}
	return text
}

// argument returns the value of the last NAME or NAME=VALUE.
func (r *rule) argument(name string) (string, bool) {
	for _, argument := range slices.Backward(r.arguments) {
		if key, value, _ := strings.Cut(argument, "="); key == name {
			return value, true
		}
	}
	return "", false
}

// has reports whether the line has any of these arguments.
func (r *rule) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := r.argument(name)
		return found
	})
}

// stack is a service's lines of one kind, with its includes followed.
type stack []*rule

// modules returns the lines that call a module, those of substacks too, in order.
func (s stack) modules() stack {
	var all stack
	for _, r := range s {
		if r.path != "" {
			all = append(all, r)
		}
		all = append(all, r.substack.modules()...)
	}
	return all
}

// filter returns the lines that call a module and pass the test.
func (s stack) filter(test func(*rule) bool) stack {
	return slices.DeleteFunc(s.modules(), func(r *rule) bool { return !test(r) })
}

// find returns the first such line, or nil.
func (s stack) find(test func(*rule) bool) *rule {
	if found := s.filter(test); len(found) > 0 {
		return found[0]
	}
	return nil
}

// after returns the lines that follow r in the same stack or substack.
func (s stack) after(r *rule) stack {
	for i, line := range s {
		if line == r {
			return s[i+1:]
		}
		if rest := line.substack.after(r); rest != nil {
			return rest
		}
	}
	return nil
}
