//go:build linux

package e2e

import (
	"errors"
	"os"
	"strings"
	"testing"

	"keyrhythm/cli/exportfile"
	"keyrhythm/e2e/rig"
	"keyrhythm/profile"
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
			p.theThief(rig.Password).withCode(p.codes[0]).mustGetIn(console())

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
	p.cli("import", "--force", "--loosen", backup) // his has a phrase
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

func TestAnImportReplacesAndWeakensNothingUnasked(t *testing.T) {
	needRoot(t)
	const strictSudo = "strictness_for.service.sudo = 'strict'\nmode_for.service.guarded = 'enforce'\n"
	for name, c := range map[string]struct {
		settings      string
		change        func(other people)
		named, allows string
	}{
		"a thief's enrollment": {"", func(o people) { o.theThief(rig.Password).enrolls(rig.Root) }, "another enrollment", "--force"},
		"no phrase":            {"", func(o people) { o.enroll() }, "with no phrase", "--force --loosen"},
		"laxer at one service": {strictSudo, func(o people) { o.cli("set", "alice", "--strictness", "balanced") }, "balanced at sudo", "--loosen"},
		"observed at one":      {strictSudo + observeAll, func(o people) { o.cli("set", "alice", "--mode", "observe") }, "observed", "--loosen"},
	} {
		t.Run(name, func(t *testing.T) {
			p := withPhrase(t)
			p.must(p.Configure(c.settings))
			other := p.another()
			other.cli("import", p.backup())
			c.change(other)
			backup, before := other.backup(), p.cli("status", "alice", "--json")
			output := p.cli("import", backup)
			if !strings.Contains(output, c.named) || !strings.Contains(output, "; "+c.allows+" allows") || !strings.Contains(output, "0 changed") {
				t.Errorf("import said:\n%s", output)
			}
			if after := p.cli("status", "alice", "--json"); after != before {
				t.Errorf("before:\n%s\nafter:\n%s", before, after)
			}
			call := rig.SSH("alice")
			call.Service = "guarded"
			p.expect(rig.Success, answering(call, p.codes[0]), nil)
			if output := p.cli(append([]string{"import", backup}, strings.Fields(c.allows)...)...); !strings.Contains(output, c.named) || !strings.Contains(output, "1 changed") {
				t.Errorf("with %s, import said:\n%s", c.allows, output)
			}
		})
	}
}

// editedBackup is an export of Alice, with a change to what it holds.
func (m *machine) editedBackup(edit func(*profile.Backup)) string {
	file, err := os.Open(m.backup())
	m.must(err)
	defer file.Close()
	all, err := exportfile.Read(file)
	m.must(err)
	backup, err := profile.DecodeBackup("alice", all[0].Profile)
	m.must(err)
	edit(&backup)
	all[0].Profile = backup.Encode()
	var text strings.Builder
	out := exportfile.NewWriter(&text)
	m.must(errors.Join(out.Add(all[0]), out.Close(), m.Write("/edited.txt", text.String())))
	return m.Root.Join("/edited.txt")
}

func TestNewCodesAreImportedOnlyIfTheirOwnerWasProved(t *testing.T) {
	p := withPhrase(t)
	other := p.another()
	other.cli("import", p.backup())
	fresh := shownCode.FindAllString(other.cli("recovery", "alice"), -1)
	// Release 0.2 gave codes for the password alone under observe, and its record did not name them.
	if output := p.cli("import", other.editedBackup(func(b *profile.Backup) { b.Record.CodesIssued = 1 })); !strings.Contains(output, "other codes; --force") {
		t.Errorf("import said:\n%s", output)
	}
	p.expect(rig.AuthError, answering(console(), fresh[0]), nil)
	p.expectImport(other.backup(), "1 changed")
	p.expect(rig.Success, answering(console(), fresh[0]), nil, "replaced by an import")
}

func TestAnImportedRecordMayHoldNoControlCharacter(t *testing.T) {
	p := withPhrase(t)
	edited := p.editedBackup(func(b *profile.Backup) { b.Record.Unreported = profile.Unreported{Count: 1, Service: "\x1b[2J"} })
	p.another().cliFails(rig.Root, "control character", "import", edited)
}
