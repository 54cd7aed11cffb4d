//go:build linux

package e2e

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"keyrhythm/e2e/rig"
)

// The files in testdata/format-1 were written by keyrhythm 0.1.0 and must never be
// made anew. In them a simulated Alice, judged leniently, has spent the first of the
// two codes, changed to newPassword, and then had one try rejected.
const format1 = "testdata/format-1/"

func TestFormat1StillOpens(t *testing.T) {
	codes, err := os.ReadFile(format1 + "codes.txt")
	if err != nil {
		t.Fatal(err)
	}
	spent, unspent := strings.Fields(string(codes))[0], strings.Fields(string(codes))[1]
	for name, restore := range map[string]func(*machine){
		"store": func(m *machine) {
			m.Stop(syscall.SIGTERM)
			m.must(errors.Join(os.RemoveAll(m.Root.State()), os.CopyFS(m.Root.State(), os.DirFS(format1+"state")), m.Start()))
			if recent := m.status().Recent; len(recent) != 7 || recent[6].Reason != "mismatch" {
				m.t.Errorf("decisions: %+v", recent)
			}
		},
		"export": func(m *machine) { m.expectImport(format1+"export.txt", "1 changed") },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			restore(m)
			status := m.status()
			if status.State != "enforced" || status.Strictness != "lenient" || status.Entries != 2 || status.Rejections != 1 || status.CodesLeft != 7 {
				t.Errorf("status: %+v", status)
			}
			for range 30 { // past the entries that are stored, which would be replays
				m.owner()
			}
			call := withPassword(console(), newPassword)
			m.must(m.SetPassword("alice", newPassword))
			m.cli("unlock", "alice")
			m.expect(rig.Success, call, m.owner)
			m.expect(rig.AuthError, call, m.impostor)
			m.expect(rig.AuthError, answering(call, spent), nil, "not an unused")
			m.expect(rig.Success, answering(call, unspent), nil, "6 left")
		})
	}
}
