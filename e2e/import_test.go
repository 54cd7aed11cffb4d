//go:build linux

package e2e

import (
	"strings"
	"testing"

	"keyrhythm/e2e/rig"
)

// another returns a second machine, with the same people.
func (p people) another() people {
	p.t.Helper()
	r, err := rig.New(programs)
	p.must(err)
	p.t.Cleanup(func() { _ = r.Close() })
	p.machine = machineOn(r, p.t)
	return p
}

func TestImportLoosensNothingUnlessAsked(t *testing.T) {
	needRoot(t)
	for state, loosen := range map[string]func(people){
		"observed": func(p people) { p.enroll(); p.cli("set", "alice", "--mode", "observe") },
		"paused":   func(p people) { p.enroll(); p.cli("pause", "alice", "--for", "30d") },
		"trial":    func(p people) { p.theOwner(rig.Password).enrolls(rig.Alice) },
	} {
		t.Run(state, func(t *testing.T) {
			p := peopleAt(enrolled(t))
			other := p.another()
			loosen(other)
			backup := other.backup()

			output, _ := p.CLI(rig.Root, "import", backup).CombinedOutput()
			if !strings.Contains(string(output), "alice") || !strings.Contains(string(output), "--loosen") {
				t.Errorf("import said:\n%s", output)
			}
			p.expectGuarded(rig.Password)
			p.theThief(rig.Password).withCode(p.codes[0]).admit(console())

			if output := p.cli("import", "--loosen", "--force", backup); !strings.Contains(output, state) {
				t.Errorf("import --loosen said:\n%s", output)
			}
			p.expectState(state)
		})
	}
}

func TestAnOlderBackupCanBeForcedIn(t *testing.T) {
	p := peopleAt(enrolled(t))
	backup := p.backup()
	p.theThief(rig.Password).enrolls(rig.Root)
	p.cli("import", backup)
	p.theThief(rig.Password).mustGetIn(console())
	p.cli("import", "--force", backup)
	p.expectGuarded(rig.Password)
}

func TestTheCodesOfAReplacedEnrollmentStopWorking(t *testing.T) {
	needRoot(t)
	p := peopleAt(enrolled(t))
	laptop := p.another()
	stolen := laptop.theThief(rig.Password).enrolls(rig.Alice) // anyone can start a trial
	laptop.cli("import", p.backup())
	thief := laptop.theThief(rig.Password)
	for range 3 {
		thief.withCode(stolen[0]).mustBeRefused(console())
	}
	laptop.theThief(rig.Password).withCode(p.codes[0]).mustGetIn(console())
}
