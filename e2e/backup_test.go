//go:build linux

package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/e2e/rig/keyboard"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

func (m *machine) backup() string {
	path := filepath.Join(m.t.TempDir(), "backup.txt")
	m.cli("export", "--output", path)
	return path
}

func (m *machine) expectImport(path, want string) {
	m.t.Helper()
	if output := m.cli("import", path); !strings.Contains(output, want) {
		m.t.Fatalf("import said %q, want %q", output, want)
	}
}

func TestAProfileMovesToAnotherMachine(t *testing.T) {
	m := enrolled(t)
	backup := m.backup()
	other, err := rig.New(programs)
	m.must(err)
	defer func() { m.must(other.Close()) }()
	m.Rig = other
	m.must(m.SetAccounts(rig.Root))
	m.cliFails(rig.Root, `left out: "alice"`, "import", backup)

	m.must(m.SetAccounts(rig.Root, client.Account{Name: "alice", UID: 61500}))
	m.expectImport(backup, "1 changed")
	before := m.readStore()
	m.expectImport(backup, "0 changed, 1 unchanged")
	if !bytes.Equal(before, m.readStore()) {
		t.Error("a second import wrote to the store")
	}
	m.expect(rig.Success, console(), m.owner)
	m.expect(rig.AuthError, console(), m.impostor)
	m.expect(rig.Success, answering(console(), m.codes[0]), nil)
}

func TestImportNeverRevivesACodeOrUndoesAStreak(t *testing.T) {
	m := enrolled(t)
	m.cli("grant", "alice")
	backup := m.backup()
	m.expect(rig.Success, console(), m.owner) // which ends the grant
	m.expect(rig.Success, answering(console(), m.codes[0]), nil)
	m.must(m.Restart())
	m.lockOut()
	m.expectImport(backup, "0 changed")
	m.expect(rig.AuthError, answering(console(), m.codes[0]), m.owner, "too many rejections", "not an unused")

	m.cli("delete", "alice")
	m.expectImport(backup, "1 changed")
	m.expect(rig.AuthError, answering(console(), m.codes[0]), nil, "not an unused")
	m.expect(rig.Success, answering(console(), m.codes[1]), nil, "6 left")

	m.cli("recovery", "alice")
	m.cli("delete", "alice")
	m.expectImport(backup, "1 changed")
	m.forgetKeys()
	m.expect(rig.AuthError, answering(console(), m.codes[2]), nil, "not an unused")
}

func TestABadBackupChangesNothing(t *testing.T) {
	m := enrolled(t)
	good, err := os.ReadFile(m.backup())
	m.must(err)
	m.cli("delete", "alice")
	for want, text := range map[string]string{
		"stops before":    strings.TrimSuffix(string(good), "end\n"),
		"damaged":         string(good[:900]) + "AAAAAAAA" + string(good[908:]),
		"formats 1 to 2":  strings.Replace(string(good), "alice AAAAAQI", "alice AAAAAQM", 1),
		"another account": strings.Replace(string(good), "alice ", "bob ", 1),
	} {
		m.must(m.Write("/bad.txt", text))
		m.cliFails(rig.Root, want, "import", m.Root.Join("/bad.txt"))
		m.cliFails(rig.Root, "not enrolled", "status", "alice")
	}
	m.must(m.Write("/saved.txt", "\ufeff"+strings.ReplaceAll(string(good), "\n", "\r\n\r\n")))
	m.expectImport(m.Root.Join("/saved.txt"), "1 changed")
}

// onDisk returns every file's name and content under the daemon's state folder.
func (m *machine) onDisk() (all []byte) {
	m.must(filepath.WalkDir(m.Root.State(), func(path string, entry fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		all = append(append(all, entry.Name()...), content...)
		return err
	}))
	return all
}

func TestDeleteLeavesNoTrace(t *testing.T) {
	m := enrolled(t)
	var seals [][]byte
	for i := range 12 {
		_, err := m.Enroll(client.Account{Name: fmt.Sprint(string(rune('a'+i)), "-other"), UID: uint32(70000 + i)}, m.atKeyboard(rig.Password, m.owner))
		m.must(err)
		m.expect(rig.Success, console(), m.owner)
		m.status()
		seals = append(seals, m.sealOf("alice"))
	}
	m.cli("delete", "alice")
	left := m.onDisk()
	if bytes.Contains(left, []byte("alice")) {
		t.Error("the name is still there")
	}
	for i, seal := range seals {
		if bytes.Contains(left, seal[:32]) || bytes.Contains(left, seal[len(seal)-32:]) {
			t.Errorf("seal %d is still there", i)
		}
	}
	m.must(m.Restart())
	if health, _ := client.Health(m.Root); health.Enrolled != 12 || len(health.Damaged) > 0 {
		t.Errorf("the others were harmed: %+v", health)
	}
}

func TestNothingTypedIsKeptInClear(t *testing.T) {
	m := newMachine(t)
	var typed []rhythm.Entry
	for _, who := range []*typist{&m.owner, &m.impostor} {
		next := *who
		*who = func() rhythm.Entry { typed = append(typed, next()); return typed[len(typed)-1] }
	}
	m.enroll()
	m.expect(rig.Success, console(), m.owner)
	m.expect(rig.Success, overSSH(m.owner), nil)
	m.expect(rig.AuthError, console(), m.impostor)
	m.expect(rig.Success, answering(console(), m.codes[0]), nil)
	change := answering(console(), rig.Password, newPassword, newPassword)
	change.Words = []string{"auth", "expired"}
	m.expect(rig.Success, change, m.owner)

	exported := m.cli("export")
	kept := append(m.onDisk(), m.Journal()+exported+m.cli("status", "alice", "--json")+m.cli("log", "--json")...)
	for _, encoded := range regexp.MustCompile(`[A-Za-z0-9+/]{20,}=*`).FindAllString(exported, -1) {
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		kept = append(kept, decoded...)
	}

	secrets := map[string][]byte{"a code": []byte(m.codes[1]), "a bare code": []byte(strings.ReplaceAll(m.codes[1], "-", ""))}
	secrets["the password"] = []byte(rig.Password[:8])
	var keys []uint16
	var keyBytes []byte
	for _, character := range rig.Password[:8] {
		code, _ := keyboard.Code(character)
		keys, keyBytes = append(keys, code), append(keyBytes, byte(code))
	}
	secrets["key bytes"], secrets["keys as text"] = keyBytes, []byte(strings.Trim(fmt.Sprint(keys), "[]"))
	secrets["keys as JSON"] = bytes.ReplaceAll(secrets["keys as text"], []byte(" "), []byte(","))
	for _, order := range []binary.ByteOrder{binary.BigEndian, binary.LittleEndian} {
		secrets[fmt.Sprint("keys, ", order)], _ = binary.Append(nil, order, keys)
	}
	for i, entry := range typed {
		// Both histories' own encodings of the entry, past their headers.
		for path, seen := range []rhythm.Entry{entry, entry.PressesOnly()} {
			encoded, err := (&policy.History{Entries: []rhythm.Entry{seen}}).AppendBinary(nil)
			m.must(err)
			secrets[fmt.Sprint("entry ", i, path)] = mostVaried(encoded)
		}
		secrets[fmt.Sprint("a gap as text ", i)] = fmt.Appendf(nil, "%.3f", entry[0].Gap)
	}
	for what, secret := range secrets {
		if bytes.Contains(kept, secret) {
			t.Errorf("found %s: %x", what, secret)
		}
	}
}

// mostVaried returns the stretch of an encoding that is least like padding.
func mostVaried(encoded []byte) (best []byte) {
	const width = 24
	most := 0
	for ; len(encoded) >= width; encoded = encoded[1:] {
		distinct := map[byte]bool{}
		for _, b := range encoded[:width] {
			distinct[b] = true
		}
		if len(distinct) > most {
			best, most = encoded[:width], len(distinct)
		}
	}
	return best
}
