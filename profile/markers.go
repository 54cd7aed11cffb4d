package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// Stance is what the PAM module does for an account. pam/markers.c reads these words.
type Stance string

// The stances.
const (
	Enforce Stance = "enforce"
	Observe Stance = "observe" // tell the daemon, and do not wait
	Trial   Stance = "trial"   // converse, but never refuse
	Pause   Stance = "pause"   // observe until a time, then enforce
)

// Marker says that an account is enrolled. It is kept twice, under the name and
// under the uid, so that changing either does not unenroll the account.
type Marker struct {
	Identity
	Stance Stance
	Until  int64 // Unix time
}

// Markers is the folder of markers. Anyone can read a marker by name; only the daemon can list them.
type Markers struct{ folder folder }

// OpenMarkers returns the markers at path. The folder is made with the first one.
func OpenMarkers(path string) Markers { return Markers{folder{path, 0o711, 0o644}} }

const namePrefix = "name-"

func uidFile(uid uint32) string { return "uid-" + strconv.FormatUint(uint64(uid), 10) }

// Write records markers durably.
func (m Markers) Write(markers ...Marker) error {
	files := map[string][]byte{}
	for _, marker := range markers {
		text := fmt.Appendf(nil, "%s %d %d %s\n", marker.Stance, marker.Until, marker.UID, marker.Name)
		files[namePrefix+marker.Name], files[uidFile(marker.UID)] = text, text
	}
	return m.folder.replace(files)
}

// Remove removes those of an account's two files that still speak of it.
func (m Markers) Remove(id Identity) error {
	var names []string
	for _, name := range []string{uidFile(id.UID), namePrefix + id.Name} {
		if marker, ok := m.read(name, id); ok && marker.Identity == id {
			names = append(names, name)
		}
	}
	return m.folder.remove(names...)
}

// ByUID returns the marker under an account's uid.
func (m Markers) ByUID(id Identity) (Marker, bool) { return m.read(uidFile(id.UID), id) }

// ByName returns the marker under an account's name.
func (m Markers) ByName(id Identity) (Marker, bool) {
	if !(Identity{Name: id.Name}).Valid() {
		return Marker{}, false
	}
	return m.read(namePrefix+id.Name, id)
}

// read takes a file that makes no sense as enforcing the account asked about, as the module does.
func (m Markers) read(file string, asked Identity) (Marker, bool) {
	text, err := os.ReadFile(m.folder.join(file))
	if errors.Is(err, fs.ErrNotExist) {
		return Marker{}, false
	}
	if fields := strings.SplitN(strings.TrimSuffix(string(text), "\n"), " ", 4); len(fields) == 4 {
		until, untilErr := strconv.ParseInt(fields[1], 10, 64)
		uid, uidErr := strconv.ParseUint(fields[2], 10, 32)
		if id := (Identity{fields[3], uint32(uid)}); untilErr == nil && uidErr == nil && id.Valid() {
			return Marker{id, Stance(fields[0]), until}, true
		}
	}
	return Marker{Identity: asked, Stance: Enforce}, true
}

// Any reports whether anyone may be enrolled.
func (m Markers) Any() bool {
	dir, err := os.Open(m.folder.path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer func() { _ = dir.Close() }()
	names, _ := dir.Readdirnames(1)
	return len(names) > 0
}

// Names lists the accounts that have a marker, in no order.
func (m Markers) Names() []string {
	dir, err := os.Open(m.folder.path)
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	files, _ := dir.Readdirnames(0)
	var names []string
	for _, file := range files {
		if name, ok := strings.CutPrefix(file, namePrefix); ok {
			names = append(names, name)
		}
	}
	return names
}
