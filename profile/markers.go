package profile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"keyrhythm/account"
)

// Markers is the folder of markers. Anyone can read a marker by name; only the daemon can list them.
//
// A marker is kept twice, under the name and under the uid, so that changing either does not
// unenroll the account. Its first line is "ENFORCEMENT UNTIL UID NAME", and each
// further one "ENFORCEMENT UNTIL SERVICE".
type Markers struct{ folder folder }

// OpenMarkers returns the markers at path. The folder is made with the first one.
func OpenMarkers(path string) Markers { return Markers{folder{path, 0o711, 0o644}} }

const (
	namePrefix = "name-"
	// autoEnrollFile has the module report logins of accounts that have no marker.
	autoEnrollFile = "auto-enroll"
)

func uidFile(uid uint32) string { return "uid-" + strconv.FormatUint(uint64(uid), 10) }

// MarkerFile is what one of a marker's two files holds.
type MarkerFile struct {
	account.Marker
	Exists bool
	Sound  bool // if not, the module enforces whatever it cannot read
}

// Write records markers durably.
func (m Markers) Write(markers ...account.Marker) error {
	files := map[string][]byte{}
	for _, marker := range markers {
		text := fmt.Appendf(nil, "%s %d %d %s\n", marker.Enforcement, marker.Until, marker.UID, marker.Name)
		for _, service := range slices.Sorted(maps.Keys(marker.Services)) {
			text = fmt.Appendf(text, "%s %d %s\n", marker.Services[service].Enforcement, marker.Services[service].Until, service)
		}
		files[namePrefix+marker.Name], files[uidFile(marker.UID)] = text, text
	}
	err := m.folder.replace(files)
	if err == nil {
		return nil
	}
	// A full disk still takes a write in place. Empty lines cover what is left of the old text.
	for name, text := range files {
		old, _ := m.folder.read(name)
		if m.folder.overwrite(name, 0, append(slices.Clip(text), strings.Repeat("\n", max(0, len(old)-len(text)))...)) != nil {
			return err
		}
	}
	return nil
}

// Remove removes an account's two files, except one that is soundly another account's.
func (m Markers) Remove(id account.Identity) error {
	var names []string
	if m.ByName(id.Name).Exists {
		names = append(names, namePrefix+id.Name)
	}
	if file := m.ByUID(id.UID); !file.Sound || file.Name == id.Name || m.ByName(file.Name).UID != id.UID {
		names = append(names, uidFile(id.UID))
	}
	return m.folder.remove(names...)
}

// RemoveUID removes the file under a uid that an account no longer has.
func (m Markers) RemoveUID(uid uint32) error { return m.folder.remove(uidFile(uid)) }

// ByUID returns the file under a uid.
func (m Markers) ByUID(uid uint32) MarkerFile {
	file := m.read(uidFile(uid))
	file.Sound = file.Sound && file.UID == uid
	return file
}

// ByName returns the file under a name.
func (m Markers) ByName(name string) MarkerFile {
	if !account.ValidName(name) {
		return MarkerFile{UID: account.NoUID}
	}
	file := m.read(namePrefix + name)
	file.Sound = file.Sound && file.Name == name
	return file
}

func (m Markers) read(name string) MarkerFile {
	text, err := m.folder.read(name)
	file := parseMarker(string(text))
	file.Exists = !errors.Is(err, fs.ErrNotExist)
	return file
}

func parseMarker(text string) MarkerFile {
	unreadable := MarkerFile{UID: account.NoUID, Enforcement: account.Enforce}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	rule, rest, ok := parseRule(lines[0])
	number, name, _ := strings.Cut(rest, " ")
	uid, err := strconv.ParseUint(number, 10, 32)
	if !ok || err != nil || !account.ValidName(name) {
		return unreadable
	}
	marker := account.Marker{Name: name, UID: uint32(uid), Rule: rule, Services: map[string]account.Rule{}}
	for _, line := range lines[1:] {
		rule, service, ok := parseRule(line)
		if !ok {
			return unreadable
		}
		marker.Services[service] = rule
	}
	return MarkerFile{Marker: marker, Sound: true}
}

func parseRule(line string) (rule account.Rule, rest string, ok bool) {
	fields := strings.SplitN(line, " ", 3)
	if len(fields) != 3 {
		return rule, "", false
	}
	known := []account.Enforcement{account.Exempt, account.Observe, account.Converse, account.Enforce, account.Pause, account.Grace}
	until, err := strconv.ParseInt(fields[1], 10, 64)
	rule = account.Rule{Enforcement: account.Enforcement(fields[0]), Until: until}
	return rule, fields[2], err == nil && slices.Contains(known, rule.Enforcement)
}

// SetAutoEnroll says whether the module is to report logins of accounts that have no marker.
func (m Markers) SetAutoEnroll(on bool) error {
	if on {
		return m.folder.replace(map[string][]byte{autoEnrollFile: nil})
	}
	return m.folder.remove(autoEnrollFile)
}

// Any reports whether anyone may be enrolled, or about to be.
func (m Markers) Any() bool {
	names, err := m.folder.list(1)
	return len(names) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, io.EOF)
}

// Names lists the accounts that have a marker, in no order.
func (m Markers) Names() []string { return m.folder.accounts() }
