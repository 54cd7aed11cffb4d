package doctor

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"keyrhythm/internal/paths"
)

const (
	maxFileSize = 1 << 20
	// maxNesting is how deep both libpam and sshd follow includes.
	maxNesting = 16
)

// place is a line of a file.
type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

// readText reads a configuration file. It refuses anything else, such as a FIFO, without opening it.
func readText(path string) (string, error) {
	status, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !status.Mode().IsRegular() || status.Size() > maxFileSize {
		return "", errors.New(path + " is not a regular file of at most 1 MiB")
	}
	text, err := os.ReadFile(path)
	if bytes.ContainsRune(text, '\r') && !bytes.ContainsRune(text, '\n') {
		return "", errors.New(path + " ends its lines with carriage returns alone, so it is read as one line")
	}
	return string(text), err
}

// locate returns the first of these paths that exists under the root, or else the first.
func locate(root paths.Root, candidates ...string) (path string, found bool) {
	i := slices.IndexFunc(candidates, func(path string) bool {
		_, err := os.Lstat(root.Join(path))
		return err == nil
	})
	return root.Join(candidates[max(i, 0)]), i >= 0
}

// editable returns the file to edit in place of this one, and the step that creates it, if any.
// An upgrade overwrites what is under /usr, and a file of the same name under /etc overrides it.
func editable(root paths.Root, file string) (path, step string) {
	for _, vendor := range []string{"/usr/etc", "/usr/lib"} {
		if rest, ok := strings.CutPrefix(file, root.Join(vendor)+"/"); ok {
			path = root.Join("/etc/" + rest)
			return path, fmt.Sprintf("copy %s to %s", file, path)
		}
	}
	return file, ""
}

// inOrder joins the steps of a fix. It leaves out empty and repeated ones.
func inOrder(steps ...string) string {
	var kept []string
	for _, step := range steps {
		if step != "" && !slices.Contains(kept, step) {
			kept = append(kept, step)
		}
	}
	return strings.Join(kept, "; then ")
}
