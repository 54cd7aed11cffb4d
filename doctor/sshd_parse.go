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

const (
	sshdFolder = "/etc/ssh"
	// maxSSHDFiles bounds the files read, since includes can multiply.
	maxSSHDFiles = 1000
)

var (
	sshdLine     = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9]*)(?:[ \t]*=[ \t]*|[ \t]+|$)(.*)$`)
	sshdArgument = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^ \t])+`)
	unquote      = strings.NewReplacer(`"`, "", `'`, "")
	// Since OpenSSH 8.7 these are old names for one setting.
	sshdAliases = map[string]string{"challengeresponseauthentication": kbdInteractive, "skeyauthentication": kbdInteractive}
)

// setting is one line of sshd's configuration. Its place is empty if it is sshd's default.
type setting struct {
	place
	keyword string // in lower case
	values  []string
	under   []*setting // the Match lines that it depends on
}

func (s setting) is(value string) bool { return strings.EqualFold(strings.Join(s.values, " "), value) }

type sshdReader struct {
	root     paths.Root
	settings []setting
	files    int
}

// locateSSHD returns sshd's main file. Some distributions keep a default one under /usr.
func locateSSHD(root paths.Root) (path string, found bool) {
	return locate(root, sshdFolder+"/sshd_config", "/usr"+sshdFolder+"/sshd_config")
}

// readSSHD returns sshd's settings in the order in which sshd meets them.
func readSSHD(root paths.Root) ([]setting, error) {
	reader := sshdReader{root: root}
	file, _ := locateSSHD(root)
	err := reader.read(file, nil, 0)
	return reader.settings, err
}

// read reads one file. A Match block ends at the next Match, or with its file.
func (r *sshdReader) read(path string, inherited []*setting, depth int) error {
	if r.files++; depth > maxNesting || r.files > maxSSHDFiles {
		return fmt.Errorf("%s: includes run in a circle, or past %d files", path, maxSSHDFiles)
	}
	text, err := readText(path)
	if err != nil {
		return err
	}
	under := inherited
	for i, line := range strings.Split(text, "\n") {
		s, err := parseSetting(strings.Trim(line, " \t\r\f"))
		s.place, s.under = place{path, i + 1}, under
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", s.place, err)
		case s.keyword == "match":
			under = append(slices.Clone(inherited), &s)
		case s.keyword == "include":
			if err := r.include(s, depth); err != nil {
				return err
			}
		case s.keyword != "":
			r.settings = append(r.settings, s)
		}
	}
	return nil
}

func (r *sshdReader) include(s setting, depth int) error {
	for _, pattern := range s.values {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(sshdFolder, pattern)
		}
		pattern = r.root.Join(pattern)
		// Glob would take a folder that it may not read for an empty one.
		if _, err := os.ReadDir(filepath.Dir(pattern)); errors.Is(err, fs.ErrPermission) {
			return err
		}
		files, _ := filepath.Glob(pattern) // sshd, too, lets a pattern match nothing
		for _, file := range files {
			// Unlike Go's, the C library's wildcards do not match a leading dot.
			if strings.HasPrefix(filepath.Base(file), ".") && !strings.HasPrefix(filepath.Base(pattern), ".") {
				continue
			}
			if err := r.read(file, s.under, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseSetting returns no keyword for a blank line or a comment.
func parseSetting(line string) (setting, error) {
	if line == "" || line[0] == '#' {
		return setting{}, nil
	}
	parts := sshdLine.FindStringSubmatch(line)
	switch {
	case strings.HasPrefix(line, "\ufeff"):
		return setting{}, errors.New("sshd cannot read a file that starts with a byte-order mark")
	case parts == nil:
		return setting{}, fmt.Errorf("sshd cannot read %.40q", line)
	}
	s := setting{keyword: strings.ToLower(parts[1])}
	if name, renamed := sshdAliases[s.keyword]; renamed {
		s.keyword = name
	}
	for _, argument := range sshdArgument.FindAllString(parts[2], -1) {
		if argument[0] == '#' {
			break
		}
		s.values = append(s.values, unquote.Replace(argument))
	}
	if len(s.values) == 0 {
		return setting{}, fmt.Errorf("%s has no value", parts[1])
	}
	if slices.Contains([]string{usePAM, passwordMethod, kbdInteractive}, s.keyword) && !s.is("yes") && !s.is("no") {
		return setting{}, fmt.Errorf("%s must be yes or no, not %.40q", parts[1], parts[2])
	}
	return s, nil
}
