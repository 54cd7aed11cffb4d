package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"keyrhythm/internal/paths"
)

// maxRules bounds the lines read for one service, since includes can multiply.
const maxRules = 1000

var (
	// libpam looks in the distribution's folders for what the administrator's lacks.
	pamFolders = []string{"/etc/pam.d", "/usr/lib/pam.d", "/usr/etc/pam.d"}
	// Only spaces and tabs separate, and square brackets quote.
	pamToken   = regexp.MustCompile(`\[(?:\\\]|[^\]])*\]?|[^ \t]+`)
	backupName = regexp.MustCompile(`^\.|~$|[.-](bak|backup|old|orig|save|pam-old|pam-new|dpkg-\w+|ucf-\w+|rpm\w+|pac\w+)$`)
	// Files with such names, if included, are parts of services and not services.
	fragmentName = regexp.MustCompile(`^(common|system)-|-auth$|^postlogin|^config-util$`)
)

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
			reader.check.add(Warning, "pam-unreadable:"+folder, err.Error(), runAsRoot)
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
		// pam-config writes NAME-pc, and makes NAME a link to it.
		return reader.included[strings.TrimSuffix(s.name, "-pc")] && fragmentName.MatchString(s.name)
	})
	assignRoles(services)
	return services, reader.check.Findings
}

func (r *pamReader) load(name, kind string) stack {
	r.budget = maxRules
	rules, err := r.read(name, kind, 0)
	if err != nil {
		r.check.add(Warning, "pam-unreadable:"+name, err.Error(), "make it a readable text file with Unix line endings, or remove it")
	}
	return rules
}

// locateService returns the file that libpam reads for a service or an include.
func locateService(root paths.Root, name string) (path string, found bool) {
	if filepath.IsAbs(name) {
		return locate(root, name)
	}
	var candidates []string
	for _, folder := range pamFolders {
		candidates = append(candidates, filepath.Join(folder, name))
	}
	return locate(root, candidates...)
}

// read returns a file's rules of one kind.
func (r *pamReader) read(name, kind string, depth int) (stack, error) {
	path, _ := locateService(r.root, name)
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
			r.check.add(Error, "pam-syntax:"+filepath.Base(path), fmt.Sprintf("%s: %v, so libpam fails this stack", line.place, err),
				"correct the line as pam.conf(5) has it, and save the file as plain UTF-8 with Unix line endings")
			// What follows is likely to be the same fault again.
			return append(rules, &rule{place: line.place, kind: kind, path: "pam_deny.so", invalid: true}), nil
		}
		rules = append(rules, more...)
	}
	return rules, nil
}

type pamLine struct {
	place
	tokens    []string
	generator generator
}

// pamLines drops comments and joins lines that end in a backslash.
func pamLines(path, text string) []pamLine {
	var lines []pamLine
	var joined string
	var writtenBy generator
	start := 0
	for i, line := range strings.Split(text+"\n", "\n") {
		line, comment, commented := strings.Cut(line, "#")
		writtenBy = writtenBy.after(comment)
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
		lines = append(lines, pamLine{place{path, start}, pamToken.FindAllString(joined+line, -1), writtenBy})
		joined = ""
	}
	return lines
}

func (r *pamReader) parse(line pamLine, kind string, depth int) (stack, error) {
	tokens := line.tokens
	lineKind, quiet := strings.CutPrefix(strings.ToLower(tokens[0]), "-")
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
		return stack{{place: line.place, kind: kind, substack: substack, generator: line.generator}}, err
	}
	control, err := parseControl(tokens[1])
	if err != nil {
		return nil, err
	}
	if !strings.HasSuffix(tokens[2], ".so") {
		return nil, fmt.Errorf("%.40q is not the name of a module", tokens[2])
	}
	return stack{{
		place: line.place, kind: kind, quiet: quiet, control: control,
		path: tokens[2], arguments: tokens[3:], generator: line.generator,
	}}, nil
}

func (r *pamReader) include(name, kind string, depth int) (stack, error) {
	if depth >= maxNesting-1 {
		return nil, errors.New("includes run in a circle, or too deep")
	}
	r.included[filepath.Base(name)] = true
	return r.read(name, kind, depth+1)
}
