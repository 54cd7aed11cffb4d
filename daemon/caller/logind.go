package caller

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"keyrhythm/internal/paths"
)

// logind reads sessions and seats from the files that libsystemd's sd-login
// reads. A D-Bus call would cost more than the rest of a login together.
type logind struct{ root paths.Root }

var sessionScope = regexp.MustCompile(`/session-([0-9A-Za-z]+)\.scope(/|\n)`)

// inRemoteSession can only rule a caller out: a process under systemd --user has no session.
func (l logind) inRemoteSession(pid int32) bool {
	cgroups, _ := os.ReadFile(l.root.Join("/proc/" + strconv.Itoa(int(pid)) + "/cgroup"))
	// A user can name a scope under their own manager as they like, so that is no session.
	outside, _, _ := strings.Cut(string(cgroups), "/user@")
	session := sessionScope.FindStringSubmatch(outside)
	return session != nil && l.session(session[1], "REMOTE") == "1"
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
