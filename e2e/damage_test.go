//go:build linux

package e2e

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
)

// findings counts what doctor has to say.
func (m *machine) findings() int {
	m.t.Helper()
	output, _ := m.CLI(rig.Root, "doctor", "--json").Output() // it fails if it finds an error
	var report struct{ Errors, Warnings int }
	m.must(json.Unmarshal(output, &report))
	return report.Errors + report.Warnings
}

type failingDisk struct {
	name string
	fail func(*rig.Rig) error
}

var failingDisks = []failingDisk{
	{"no writes", func(r *rig.Rig) error { return r.LimitWrites(rig.NoWrites) }},
	{"small writes", func(r *rig.Rig) error { return r.LimitWrites(rig.SmallWrites) }},
	{"no new files", (*rig.Rig).RefuseNewFiles},
}

func TestAFullDiskNeverLeavesAFalseReport(t *testing.T) {
	needRoot(t)
	for name, tighten := range map[string]func(p people, fill func()){
		"the end of a trial": func(p people, fill func()) {
			p.theOwner(rig.Password).enrolls(rig.Alice)
			fill()
			p.theOwner(rig.Password).mustGetIn(console())
		},
		"resume": func(p people, fill func()) {
			p.enroll()
			p.cli("pause", "alice", "--for", "1d")
			fill()
			_ = p.CLI(rig.Root, "resume", "alice").Run() // it may fail, or take effect later
			p.theOwner(rig.Password).mustGetIn(console())
		},
	} {
		for _, disk := range failingDisks {
			t.Run(name+" with "+disk.name, func(t *testing.T) {
				p := peopleAt(newMachine(t))
				tighten(p, func() { p.must(disk.fail(p.Rig)) })
				expectTrueReport := func() {
					t.Helper()
					state := p.status().State
					if in := p.theThief(rig.Password).getsIn(console()); in == (state == "enforced") {
						t.Fatalf("the state is %s, and the thief gets in: %t", state, in)
					}
				}
				expectTrueReport()
				p.must(p.AllowWrites())
				expectTrueReport()
				p.must(p.Restart())
				expectTrueReport()
			})
		}
	}
}

func TestASettingThatTheDiskWillNotTakeIsNotReportedAsInForce(t *testing.T) {
	m := enrolled(t)
	m.must(errors.Join(m.LimitWrites(rig.NoWrites), m.Configure(observeAll)))
	m.expect(rig.AuthError, console(), m.impostor)
	m.expectState("enforced")
	m.must(m.AllowWrites())
	m.expectState("observed")
}

// The layout of bbolt's pages.
const (
	pageFlags, pageCount, pageHeader = 8, 10, 16
	metaTransaction                  = pageHeader + 48
	branchFlag                       = 1
	branchElement, elementChild      = 16, 8
)

func pages(db []byte) [][]byte { return slices.Collect(slices.Chunk(db, os.Getpagesize())) }

// loseLastWrite flips a bit in the newer meta page, so that bbolt falls back on the older.
func loseLastWrite(db []byte) []byte {
	transaction := func(page []byte) uint64 { return binary.NativeEndian.Uint64(page[metaTransaction:]) }
	newer := slices.MaxFunc(pages(db)[:2], func(a, b []byte) int { return cmp.Compare(transaction(a), transaction(b)) })
	newer[metaTransaction] ^= 1
	return db
}

func TestAStoreThatLosesItsLastWriteStaysEnforced(t *testing.T) {
	for name, commands := range map[string][2][]string{
		"resume":  {{"pause", "alice", "--for", "1d"}, {"resume", "alice"}},
		"enforce": {{"set", "alice", "--mode", "observe"}, {"set", "alice", "--mode", "enforce"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := peopleAt(enrolled(t))
			p.cli(commands[0]...)
			p.cli(commands[1]...)
			p.damageStore(loseLastWrite)
			p.expectGuarded(rig.Password)
			p.must(p.Restart())
			p.theThief(rig.Password).mustBeRefused(console())
		})
	}
}

func TestACycleAmongPagesIsADamagedStore(t *testing.T) {
	p := peopleAt(enrolled(t))
	for i := range 30 { // enough for every bucket to need a branch page
		_, err := p.Enroll(client.Account{Name: fmt.Sprint("user", i), UID: uint32(70000 + i)}, p.atKeyboard(rig.Password, p.owner))
		p.must(err)
	}
	branches := 0
	p.damageStore(func(db []byte) []byte {
		for id, page := range pages(db) {
			if binary.NativeEndian.Uint64(page) != uint64(id) || binary.NativeEndian.Uint16(page[pageFlags:]) != branchFlag {
				continue
			}
			branches++
			for i := range int(binary.NativeEndian.Uint16(page[pageCount:])) {
				binary.NativeEndian.PutUint64(page[pageHeader+i*branchElement+elementChild:], uint64(id))
			}
		}
		return db
	})
	if branches == 0 {
		t.Fatal("the store has no branch page")
	}
	p.theThief(rig.Password).mustBeRefused(console())
	p.theOwner(rig.Password).withCode(p.codes[0]).mustGetIn(console())
	if report, _ := p.CLI(rig.Root, "doctor").Output(); !strings.Contains(string(report), "[store-unusable]") {
		t.Errorf("doctor:\n%s", report)
	}
}

func TestALockOutlastsARestartOnAFullDisk(t *testing.T) {
	for _, disk := range failingDisks {
		t.Run(disk.name, func(t *testing.T) {
			m := enrolled(t)
			m.must(disk.fail(m.Rig))
			m.lockOut()
			m.must(m.Restart())
			m.expectState("locked")
			m.expect(rig.AuthError, console(), m.owner, "no longer accepted")
		})
	}
}

func (m *machine) editFile(path string, edit func([]byte) []byte) {
	m.t.Helper()
	path = filepath.Join(m.Root.State(), path)
	content, err := os.ReadFile(path)
	m.must(err)
	m.must(os.WriteFile(path, edit(content), 0o600))
}

func TestADamagedMarkerOrCodesFileIsReportedAndStrandsNobody(t *testing.T) {
	misname := func(marker []byte) []byte { return bytes.Replace(marker, []byte("alice"), []byte("alicd"), 1) }
	for name, damage := range map[string]func(*machine){
		"name in the name's marker": func(m *machine) { m.editFile("markers/name-alice", misname) },
		"name in the uid's marker":  func(m *machine) { m.editFile("markers/uid-61001", misname) },
		"name of the marker": func(m *machine) {
			folder := filepath.Join(m.Root.State(), "markers")
			m.must(os.Rename(folder+"/name-alice", folder+"/name-alicd"))
		},
		"codes cut short": func(m *machine) {
			m.editFile("codes/name-alice", func(codes []byte) []byte { return codes[:len(codes)/2] })
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := peopleAt(enrolled(t))
			before := p.findings()
			if damage(p.machine); p.findings() <= before {
				t.Error("doctor does not report it")
			}
			technician := p.theThief(rig.Password)
			technician.trains = false
			technician.mustBeRefused(console())
			technician.withCode(p.codes[0]).mustGetIn(console())
			technician.withCode(p.grant()[0]).mustGetIn(console())
			p.cli("delete", "alice")
			p.expect(rig.Ignored, console(), nil)
		})
	}
}
