//go:build linux

package e2e

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
)

// The files in testdata/format-1-states were written by keyrhythm 0.1.0, and must never be made anew.
// They hold one simulated owner under a name for each state; codes.txt has the first two codes of each.
const format1States = "testdata/format-1-states/"

var format1Written = time.Date(2027, time.January, 4, 15, 9, 0, 0, time.UTC)

// migrated is one of those accounts, on a machine of today.
type migrated struct {
	people
	account             client.Account
	name, password      string
	fromStore, writable bool
}

func (a migrated) console() rig.Call { return rig.Console(a.name) }
func (a migrated) ssh() rig.Call     { return rig.SSH(a.name) }
func (a migrated) owner() *visitor   { return a.theOwner(a.password) }

func (a migrated) thief() *visitor {
	thief := a.theThief(a.password)
	thief.trains, thief.takesPhrase = false, false
	return thief
}

func (a migrated) expectChecked() {
	a.t.Helper()
	a.owner().mustGetIn(a.console())
	a.thief().mustBeRefused(a.console())
}

func (a migrated) expectTrialEnds(call rig.Call) {
	a.t.Helper()
	a.thief().mustGetIn(call)
	if a.owner().mustGetIn(call); a.writable {
		a.thief().mustBeRefused(call)
	}
}

// expectGrantIsVoid checks a grant that came with no codes. An export never carried one.
func (a migrated) expectGrantIsVoid() {
	a.t.Helper()
	a.expectChecked()
	a.must(a.Restart())
	a.thief().mustBeRefused(a.console())
	report, _ := a.CLI(rig.Root, "doctor").Output()
	if strings.Contains(string(report), "[old-grant:granted]") != a.fromStore || strings.Contains(a.Journal(), "the grant for granted") != a.fromStore {
		a.t.Errorf("doctor:\n%s", report)
	}
}

// pinnedAccount is what a release wrote for one account, and how it must behave today.
type pinnedAccount struct {
	name, password, state string
	entries, rejections   int
	check                 func(migrated)
}

var format1Accounts = []pinnedAccount{
	{"locked", rig.Password, "locked", 11, 10, func(a migrated) {
		a.owner().mustBeRefused(a.console())
		a.owner().mustBeRefused(a.ssh())
		a.owner().withCode(a.codes[0]).mustGetIn(a.console())
		a.expectChecked()
	}},
	{"streaks", rig.Password, "enforced", 11, 7, func(a migrated) {
		thief := a.thief()
		thief.retries = 0
		thief.mustBeRefused(a.console())
		thief.mustBeRefused(a.ssh())
		thief.mustBeRefused(a.ssh())
		if status, _ := a.Status(a.account); status.Rejections != 10 {
			a.t.Errorf("%d rejections stand", status.Rejections)
		}
	}},
	{"paused", rig.Password, "paused", 11, 0, func(a migrated) {
		a.must(a.StepClock(29 * 24 * time.Hour))
		a.thief().mustGetIn(a.console())
		a.must(a.StepClock(24 * time.Hour))
		a.expectChecked()
	}},
	{"trial-keyboard", rig.Password, "trial", 10, 0, func(a migrated) { a.expectTrialEnds(a.console()) }},
	{"trial-terminal", rig.Password, "trial", 10, 0, func(a migrated) {
		a.owner().mustGetIn(a.console())
		a.expectTrialEnds(a.ssh())
	}},
	// Anyone could pause a trial then, so that pause is void.
	{"trial-paused", rig.Password, "trial", 10, 0, func(a migrated) { a.expectTrialEnds(a.console()) }},
	{"granted", rig.Password, "enforced", 11, 0, migrated.expectGrantIsVoid},
	{"layouts", rig.Password, "enforced", 21, 0, func(a migrated) {
		const dvorak = "songk7<aplfk"
		a.must(a.Keyboard.Type(dvorak, a.ownerHands(dvorak)))
		a.expect(rig.Success, a.console(), nil)
		a.owner().mustGetIn(a.ssh())
		a.expectChecked()
	}},
	{"changing", newPassword, "enforced", 2, 0, migrated.expectChecked},
	// The same account, had a later module refused the change.
	{"changing", rig.Password, "enforced", 2, 0, migrated.expectChecked},
	{"observed", rig.Password, "observed", 11, 0, func(a migrated) {
		a.thief().mustGetIn(a.console())
		if status := a.cli("status", a.name); !strings.Contains(status, "strict") || !strings.Contains(status, "1 of the last") {
			a.t.Errorf("status:\n%s", status)
		}
	}},
	// A password of four characters put the account on trial, with nothing to judge by.
	{"short", "tiny", "trial", 0, 0, func(a migrated) {
		a.owner().mustGetIn(a.console())
		a.owner().mustGetIn(a.console())
	}},
	// A grant after a reset left no entries.
	{"empty", newPassword, "enforced", 0, 0, func(a migrated) {
		a.thief().mustBeRefused(a.console())
		owner := a.owner().withCode(a.codes[0])
		if owner.trains = true; a.writable && !owner.runs(a.account, "enroll", "--add") {
			a.t.Fatalf("enroll --add:\n%s", owner.screen())
		} else if !a.writable {
			owner.mustGetIn(a.console())
			return
		}
		a.expectChecked()
	}},
}

// pinnedUsers returns the accounts in a folder of test data, and the codes that are listed for each.
func pinnedUsers(t *testing.T, folder string) (users map[string]client.Account, codes map[string][]string) {
	text, err := os.ReadFile(folder + "codes.txt")
	if err != nil {
		t.Fatal(err)
	}
	users, codes = map[string]client.Account{}, map[string][]string{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		users[fields[0]], codes[fields[0]] = client.Account{Name: fields[0], UID: uint32(62000 + len(users))}, fields[1:]
	}
	return users, codes
}

// openPinned checks each account of a folder, from its store and from its export, at the time that they were written.
func openPinned(t *testing.T, folder string, written time.Time, accounts []pinnedAccount, codesLeft func(name string) int) {
	t.Parallel()
	users, codes := pinnedUsers(t, folder)
	settings, _ := os.ReadFile(folder + "config.toml") // with none, the defaults held
	for source, from := range map[string]migrated{
		"store":                {fromStore: true, writable: true},
		"store on a full disk": {fromStore: true},
		"export":               {writable: true},
	} {
		for _, want := range accounts {
			t.Run(source+"/"+want.name, func(t *testing.T) {
				a := from
				a.people, a.name, a.password = peopleAt(newMachine(t)), want.name, want.password
				a.account, a.codes = users[a.name], codes[a.name]
				a.Stop(syscall.SIGKILL)
				a.must(errors.Join(a.SetAccounts(append(slices.Collect(maps.Values(users)), rig.Root)...), a.SetSeat(a.account.UID),
					a.SetPassword(a.name, a.password), a.Write("/etc/keyrhythm/config.toml", string(settings)), a.StepClock(time.Until(written))))
				if a.fromStore {
					a.must(a.Replace("/var/lib/keyrhythm", folder+"state"))
				}
				if !a.writable {
					a.must(errors.Join(a.LimitWrites(rig.SmallWrites), a.RefuseNewFiles()))
				}
				if a.must(a.Start()); !a.fromStore {
					a.cli("import", folder+"export.txt")
				}

				status, err := a.Status(a.account)
				a.must(err)
				if status.State != want.state || status.Entries != want.entries || status.Rejections != want.rejections || status.CodesLeft != codesLeft(a.name) {
					t.Errorf("%+v with %d codes", status.Summary, status.CodesLeft)
				}
				want.check(a)
			})
		}
	}
}

func TestEveryStateOfFormat1OpensWhole(t *testing.T) {
	openPinned(t, format1States, format1Written, format1Accounts, func(string) int { return 8 })
}
