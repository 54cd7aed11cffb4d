package caller

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"keyrhythm/internal/paths"
)

// logind reads sessions and seats from the files that libsystemd's sd-login
// reads. A D-Bus call would cost more than the rest of a login together.
type logind struct{ root paths.Root }

// isRemote can only rule a caller out: a process under systemd --user has no session.
func (l logind) isRemote(session string) bool {
	return session != "" && l.session(session, "REMOTE") == "1"
}

// isActive reports whether the session is the one that a seat shows.
func (l logind) isActive(session string) bool {
	return session != "" && slices.Contains(l.seats("ACTIVE"), session)
}

func (l logind) ownsSeat(uid uint32) bool {
	return slices.Contains(l.seats("ACTIVE_UID"), strconv.FormatUint(uint64(uid), 10))
}

func (l logind) greeterIsActive() bool {
	return slices.ContainsFunc(l.seats("ACTIVE"), func(id string) bool { return l.session(id, "CLASS") == "greeter" })
}

func (l logind) session(id, name string) string {
	return property(l.root.Join("/run/systemd/sessions/"+id), name)
}

func (l logind) seats(name string) (values []string) {
	files, _ := filepath.Glob(l.root.Join("/run/systemd/seats/seat*")) // the pattern is well formed
	for _, file := range files {
		values = append(values, property(file, name))
	}
	return values
}

func property(file, name string) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
