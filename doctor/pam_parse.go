package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"keyrhythm/internal/paths"
)

// maxRules bounds the lines read for one service, since includes can multiply.
const maxRules = 1000

var (
	// libpam looks in the distribution's folder for what the administrator's lacks.
	pamFolders = []string{"/etc/pam.d", "/usr/lib/pam.d"}
	// Only spaces and tabs separate, and square brackets quote.
	pamToken   = regexp.MustCompile(`\[(?:\\\]|[^\]])*\]?|[^ \t]+`)
	pamPair    = regexp.MustCompile(`^\s*([a-z_]+)\s*=\s*(ignore|bad|die|ok|done|reset|[0-9]{1,6})(?:\s+|$)`)
	backupName = regexp.MustCompile(`^\.|~$|\.(bak|old|orig|save|pam-old|pam-new|dpkg-\w+|ucf-\w+|rpm\w+|pac\w+)$`)
	// Files with such names, if included, are parts of services and not services.
	fragmentName = regexp.MustCompile(`^(common|system)-|-auth$`)

	// keywords are the short controls, spelled out as pam.conf(5) does.
	keywords = map[string]string{
		"required":   "success=ok new_authtok_reqd=ok ignore=ignore default=bad",
		"requisite":  "success=ok new_authtok_reqd=ok ignore=ignore default=die",
		"sufficient": "success=done new_authtok_reqd=done default=ignore",
		"optional":   "success=ok new_authtok_reqd=ok default=ignore",
	}
	resultNames = strings.Fields(`default success open_err symbol_err service_err system_err buf_err perm_denied
		auth_err cred_insufficient authinfo_unavail user_unknown maxtries new_authtok_reqd acct_expired session_err
		cred_unavail cred_expired cred_err no_module_data conv_err authtok_err authtok_recover_err authtok_lock_busy
		authtok_disable_aging try_again ignore abort authtok_expired module_unknown bad_item conv_again incomplete`)
)

// rule is one line of a stack: a module, or a substack.
type rule struct {
	place
	module    string // without its folder; "" for a substack
	arguments []string
	control   map[string]string // a result, or "default", to an action
	substack  stack
}

type stack []*rule

// service is a file that a program names to libpam, with its includes followed.
type service struct {
	name           string
	auth, password stack
}

// pamReader reads services, and notes what libpam would stumble on.
type pamReader struct {
	root     paths.Root
	check    Check
	included map[string]bool
	budget   int
}

// loadServices reads every service, and returns the faults in their files.
func loadServices(root paths.Root) ([]service, []Finding) {
	reader := pamReader{root: root, included: map[string]bool{}}
	var names []string
	for _, folder := range pamFolders {
		files, err := os.ReadDir(root.Join(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			reader.check.add(Warning, err.Error(), runAsRoot)
		}
		for _, file := range files {
			if !file.IsDir() && !backupName.MatchString(file.Name()) {
				names = append(names, file.Name())
			}
		}
	}
	slices.Sort(names)
	var services []service
	for _, name := range slices.Compact(names) {
		services = append(services, service{name, reader.load(name, "auth"), reader.load(name, "password")})
	}
	services = slices.DeleteFunc(services, func(s service) bool {
		return reader.included[s.name] && fragmentName.MatchString(s.name)
	})
	return services, reader.check.Findings
}

func (r *pamReader) load(name, kind string) stack {
	r.budget = maxRules
	rules, err := r.read(name, kind, 0)
	if err != nil {
		r.check.add(Warning, err.Error(), "make it a readable text file with Unix line endings, or remove it")
	}
	return rules
}

func (r *pamReader) locate(name string) string {
	if filepath.IsAbs(name) {
		return r.root.Join(name)
	}
	for _, folder := range pamFolders {
		path := r.root.Join(filepath.Join(folder, name))
		if _, err := os.Lstat(path); err == nil {
			return path
		}
	}
	return filepath.Join(r.root.PAM(), name)
}

// read returns a file's rules of one kind.
func (r *pamReader) read(name, kind string, depth int) (stack, error) {
	path := r.locate(name)
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	var rules stack
	for _, line := range pamLines(path, text) {
		if r.budget--; r.budget < 0 {
			return nil, fmt.Errorf("%s takes its service past %d lines", path, maxRules)
		}
		more, err := r.parse(line, kind, depth)
		if err != nil {
			r.check.add(Error, fmt.Sprintf("%s: %v, so libpam fails this stack", line.place, err),
				"correct the line as pam.conf(5) has it, and save the file as plain UTF-8 with Unix line endings")
			// What follows is likely to be the same fault again.
			return append(rules, &rule{place: line.place, module: "pam_deny.so"}), nil
		}
		rules = append(rules, more...)
	}
	return rules, nil
}

type pamLine struct {
	place
	tokens []string
}

// pamLines drops comments and joins lines that end in a backslash.
func pamLines(path, text string) []pamLine {
	var lines []pamLine
	var joined string
	start := 0
	for i, line := range strings.Split(text+"\n", "\n") {
		line, _, commented := strings.Cut(line, "#")
		if line = strings.Trim(line, " \t"); line == "" {
			continue
		}
		if joined == "" {
			start = i + 1
		}
		if head, continues := strings.CutSuffix(line, `\`); continues && !commented {
			joined += head + " "
			continue
		}
		lines = append(lines, pamLine{place{path, start}, pamToken.FindAllString(joined+line, -1)})
		joined = ""
	}
	return lines
}

func (r *pamReader) parse(line pamLine, kind string, depth int) (stack, error) {
	tokens := line.tokens
	lineKind := strings.TrimPrefix(strings.ToLower(tokens[0]), "-")
	switch {
	case strings.HasSuffix(tokens[len(tokens)-1], "\r"):
		return nil, errors.New("the line ends in a carriage return, as on Windows")
	case strings.HasPrefix(lineKind, "\ufeff"):
		return nil, errors.New("the file starts with a byte-order mark")
	case lineKind == "@include" && len(tokens) > 1: // Debian's addition
		return r.include(tokens[1], kind, depth)
	case !slices.Contains([]string{"auth", "account", "password", "session"}, lineKind):
		return nil, fmt.Errorf("%.40q is not a type of line", tokens[0])
	case lineKind != kind:
		return nil, nil
	case len(tokens) < 3:
		return nil, errors.New("the line names no module")
	}
	switch strings.ToLower(tokens[1]) {
	case "include":
		return r.include(tokens[2], kind, depth)
	case "substack":
		substack, err := r.include(tokens[2], kind, depth)
		return stack{{place: line.place, substack: substack}}, err
	}
	control, err := parseControl(tokens[1])
	if err != nil {
		return nil, err
	}
	if !strings.HasSuffix(tokens[2], ".so") {
		return nil, fmt.Errorf("%.40q is not the name of a module", tokens[2])
	}
	return stack{{place: line.place, module: filepath.Base(tokens[2]), arguments: tokens[3:], control: control}}, nil
}

func (r *pamReader) include(name, kind string, depth int) (stack, error) {
	if depth >= maxNesting-1 {
		return nil, errors.New("includes run in a circle, or too deep")
	}
	r.included[filepath.Base(name)] = true
	return r.read(name, kind, depth+1)
}

func parseControl(token string) (map[string]string, error) {
	pairs, short := keywords[strings.ToLower(token)]
	if !short {
		pairs = strings.Trim(token, "[]")
	}
	control := map[string]string{}
	for strings.TrimSpace(pairs) != "" {
		pair := pamPair.FindStringSubmatch(pairs)
		if pair == nil || !slices.Contains(resultNames, pair[1]) {
			return nil, fmt.Errorf("%.60q is not a control", token)
		}
		// A default fills in only what has no action yet, so the first one counts.
		if pair[1] != "default" || control["default"] == "" {
			control[pair[1]] = pair[2]
		}
		pairs = pairs[len(pair[0]):]
	}
	return control, nil
}

// number returns the value of the last NAME=N among the arguments.
func (r *rule) number(name string) (int, bool) {
	value, _ := r.argument(name)
	n, err := strconv.Atoi(value)
	return n, err == nil
}

func (r *rule) argument(name string) (string, bool) {
	for _, argument := range slices.Backward(r.arguments) {
		if key, value, _ := strings.Cut(argument, "="); key == name {
			return value, true
		}
	}
	return "", false
}

func (r *rule) has(name string) bool {
	_, found := r.argument(name)
	return found
}

// find returns the first rule that calls a module, or nil.
func (s stack) find(module string) *rule {
	for _, r := range s {
		if r.module == module {
			return r
		}
		if inner := r.substack.find(module); inner != nil {
			return inner
		}
	}
	return nil
}
