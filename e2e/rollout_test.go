//go:build linux

package e2e

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyrhythm/e2e/rig"
	"keyrhythm/internal/wire"
)

const day = 24 * time.Hour

// rollingOut returns a machine on which Alice is in the group staff, and nobody is enrolled.
func rollingOut(t *testing.T, settings string) people {
	t.Helper()
	p := peopleAt(newMachine(t))
	p.must(p.Write("/etc/group", "users:x:100:\nstaff:x:102:alice\n"))
	p.must(p.Write("/etc/keyrhythm/conf.d/10-rollout.toml", settings))
	p.must(p.StepClock(0))
	return p
}

func (m *machine) reportOn(name string) wire.ReportRow {
	m.t.Helper()
	var rows []wire.ReportRow
	m.must(json.Unmarshal([]byte(m.cli("report", "--json")), &rows))
	if i := slices.IndexFunc(rows, func(row wire.ReportRow) bool { return row.User == name }); i >= 0 {
		return rows[i]
	}
	return wire.ReportRow{}
}

func (m *machine) expectReport(state, toDo string) {
	m.t.Helper()
	if row := m.reportOn("alice"); row.State != state || !strings.Contains(strings.Join(row.ToDo, "; "), toDo) {
		m.t.Fatalf("the report has %+v, want %s and %q", row, state, toDo)
	}
}

// learn has the owner log in until she has been learned, over two days.
func (p people) learn() {
	p.t.Helper()
	for range 25 {
		p.theOwner(rig.Password).mustGetIn(console())
	}
	p.expectReport("learning", "another day")
	p.must(p.StepClock(day))
	p.theOwner(rig.Password).mustGetIn(console())
	p.expectReport("ready", "finish")
}

func TestAGroupIsEnrolledByItsOrdinaryLogins(t *testing.T) {
	needRoot(t)
	p := rollingOut(t, `auto_enroll = ["@staff"]`)
	p.expectReport("unenrolled", "log in")
	for _, name := range []string{"alice", "bob", "alice"} {
		if outcome := p.expect(rig.Ignored, rig.Console(name), p.owner); len(outcome.Said)+len(outcome.Asked) > 0 {
			t.Fatalf("%s met %+v", name, outcome)
		}
		p.must(p.Settle())
	}
	if p.expectReport("learning", "too few logins"); p.reportOn("bob").User != "" {
		t.Error("bob is no member")
	}
	p.learn()

	// Only the owner can finish it, and to stop short enforces nothing.
	thief := p.theThief(rig.Password)
	if thief.mustGetIn(console()); thief.setsUp() || thief.runs(rig.Alice, "enroll") || thief.runs(rig.Alice, "delete") {
		t.Fatalf("the thief:\n%s", thief.screen())
	}
	p.cli("unlock", "alice")
	if outcome := p.expect(rig.Ignored, console(), p.owner, `Run "keyrhythm setup" to finish`); len(outcome.Asked) > 0 || len(outcome.Said) != 1 {
		t.Errorf("the login met %+v", outcome)
	}
	p.must(p.Settle())
	p.theOwner(rig.Password).runs(rig.Alice, "setup")
	p.expectReport("ready", "")

	owner := p.theOwner(rig.Password).mustSetUp()
	if strings.Contains(owner.screen(), "Entry 1 of") {
		t.Errorf("what was learned was not used:\n%s", owner.screen())
	}
	codes := owner.codes()
	if row := p.reportOn("alice"); row.State != "enforced" || row.CodesLeft != 8 || !row.HasPhrase || len(row.ToDo) > 0 {
		t.Errorf("the report has %+v", row)
	}
	p.expectGuarded(rig.Password)
	p.theThief(rig.Password).withCode(codes[3]).mustGetIn(console())
}

func TestALoginByAThiefIsNotLeftInALearnedProfile(t *testing.T) {
	needRoot(t)
	for _, when := range []string{"first", "while learning", "once ready"} {
		t.Run(when, func(t *testing.T) {
			p := rollingOut(t, `auto_enroll = "alice"`)
			logIn := func(v *visitor) { v.mustGetIn(console()); p.must(p.Settle()) }
			logIn(p.theOwner(rig.Password)) // which only makes the marker
			for i := range 28 {
				if when == "first" && i == 0 || when == "while learning" && i == 15 || when == "once ready" && i == 27 {
					logIn(p.theThief(rig.Password))
				}
				if i == 26 {
					p.must(p.StepClock(day))
				}
				if i < 27 {
					logIn(p.theOwner(rig.Password))
				}
			}
			p.expectReport("ready", "finish")
			thief := p.theThief(rig.Password)
			if logIn(thief); thief.setsUp() {
				t.Fatalf("the thief finished the enrollment:\n%s", thief.screen())
			}
			p.cli("unlock", "alice")
			logIn(p.theOwner(rig.Password))
			p.theOwner(rig.Password).mustSetUp()
			if p.expectReport("enforced", ""); p.status().Entries != 28 {
				t.Errorf("the profile has %d entries, and the owner typed 28", p.status().Entries)
			}
			p.expectGuarded(rig.Password)
		})
	}
}

func TestASharedOrPastedPasswordNeverBecomesReady(t *testing.T) {
	for reason, logIn := range map[string]func(people, int){
		"two people": func(p people, i int) {
			[]*visitor{p.theOwner(rig.Password), p.theThief(rig.Password)}[i/2%2].mustGetIn(console())
		},
		"pasted": func(p people, _ int) { p.expect(rig.Ignored, console(), nil); p.must(p.Settle()) },
	} {
		t.Run(reason, func(t *testing.T) {
			p := rollingOut(t, `auto_enroll = "alice"`)
			for i := range 50 {
				logIn(p, i)
				p.must(p.StepClock(3 * time.Hour))
			}
			p.expectReport("learning", reason)
		})
	}
}

func TestOnlyACheckedPasswordIsLearned(t *testing.T) {
	needRoot(t)
	p := rollingOut(t, `auto_enroll = "alice"`)
	for _, step := range []struct {
		call    rig.Call
		entries int
	}{{console(), 0}, {locker(), 0}, {console(), 1}, {locker(), 2}} {
		if p.theOwner(rig.Password).mustGetIn(step.call); p.status().Entries != step.entries {
			t.Fatalf("%d entries after %s, want %d", p.status().Entries, step.call.Service, step.entries)
		}
	}
	p.must(p.Write("/etc/keyrhythm/conf.d/10-rollout.toml", ""))
	p.must(p.Restart())
	p.theOwner(rig.Password).mustGetIn(console())
	p.cliFails(rig.Root, "not enrolled", "status", "alice")
}

func TestARequiredAccountMustEnrollOnceItsGraceIsOver(t *testing.T) {
	needRoot(t)
	p := rollingOut(t, "require = ['@staff', 'root']\ngrace = '7d'")
	p.Stop(syscall.SIGTERM)
	p.expect(rig.Ignored, console(), nil) // she has not been seen yet
	p.must(p.Start())
	p.theOwner(rig.Password).mustGetIn(console())
	p.theOwner(rig.Password).mustGetIn(rig.Console("root"))
	p.must(p.StepClock(2 * day))
	p.expect(rig.Ignored, console(), nil, "Within 5 days")
	for _, args := range [][]string{{"delete"}, {"pause", "--for", "9d"}} {
		p.cliFails(rig.Alice, "must stay enrolled", args...)
	}

	p.must(p.StepClock(6 * day))
	p.expectReport("overdue", "grant")
	p.expect(rig.Ignored, rig.Console("root"), nil)
	p.expect(rig.Ignored, console(), p.owner, "Within 24 hours", "keyrhythm setup") // one last day
	p.must(errors.Join(p.Settle(), p.StepClock(day)))
	for _, call := range []rig.Call{console(), locker(), rig.SSH("alice")} {
		if outcome := p.expect(rig.AuthError, call, p.owner, "keyrhythm grant"); len(outcome.Asked) != 1 {
			t.Errorf("asked %q, want only a code", outcome.Asked)
		}
	}
	late := p.theThief(rig.Password)
	late.setsUp()
	late.saw("keyrhythm grant")
	p.Stop(syscall.SIGTERM)
	p.expect(rig.Unavailable, console(), nil)
	p.must(p.Start())

	p.cli("grant", "alice")
	p.expect(rig.Ignored, console(), nil, "Within 7 days")
	p.theOwner(rig.Password).mustSetUp()
	p.theOwner(rig.Password).mustGetIn(console())
	p.expectGuarded(rig.Password)
	for _, args := range [][]string{{"delete"}, {"pause", "--for", "9d"}} {
		p.cliFails(rig.Alice, "must stay enrolled", args...)
	}
}

func TestAnOverdueProfileThatWasLearnedCannotBeTakenOver(t *testing.T) {
	needRoot(t)
	p := rollingOut(t, "require = 'alice'\ngrace = '3d'")
	p.theOwner(rig.Password).mustGetIn(console())
	p.learn()
	p.must(p.StepClock(3 * day))
	for range 10 {
		p.theThief(rig.Password).mustBeRefused(console())
	}
	p.expect(rig.AuthError, console(), p.owner, "keyrhythm grant") // his tries add up, and run out
	p.cli("unlock", "alice")
	if thief := p.theThief(rig.Password); thief.pasting(console()) != rig.AuthError {
		t.Fatalf("a paste:\n%s", thief.screen())
	}
	owner := p.theOwner(rig.Password)
	if owner.mustGetIn(console()); !owner.setsUp() || strings.Contains(owner.screen(), "Entry 1 of") {
		t.Errorf("what was learned was not used:\n%s", owner.screen())
	}
	p.expectGuarded(rig.Password)
}

func TestATrialIsNoWayOutOfBeingRequired(t *testing.T) {
	needRoot(t)
	p := rollingOut(t, "require = 'alice'\ngrace = '1d'")
	p.theOwner(rig.Password).mustGetIn(console())
	p.must(p.StepClock(23 * time.Hour))
	p.theThief(rig.Password).enrolls(rig.Alice) // a rhythm that she will never match
	p.must(p.StepClock(2 * time.Hour))
	p.theOwner(rig.Password).mustGetIn(console()) // one last day
	p.must(p.StepClock(day))
	p.expect(rig.AuthError, console(), p.owner)
	p.expectReport("overdue", "keyrhythm grant")
	p.cli("grant", "alice")
	p.theOwner(rig.Password).enrolls(rig.Alice)
	p.theOwner(rig.Password).mustGetIn(console())
	p.expectGuarded(rig.Password)
}

func TestMetricsAreValidAndNamesStayText(t *testing.T) {
	p := rollingOut(t, `require = ['quo"te\d']`)
	p.enroll()
	p.expect(rig.AuthError, console(), p.impostor)
	p.cli("unlock", "alice")
	p.expect(rig.Success, console(), p.owner)
	p.must(p.Settle())
	metrics := p.cli("report", "--prometheus")
	for _, want := range []string{
		`keyrhythm_account_state{user="alice",state="enforced"} 1`, `keyrhythm_account_required{user="quo\"te\\d"} 1`,
		`keyrhythm_account_recent_logins{user="alice"} 2`, `keyrhythm_account_recent_logins_refused{user="alice"} 1`,
		`keyrhythm_account_recovery_codes{user="alice"} 8`, "# TYPE keyrhythm_account_tasks gauge",
	} {
		if !strings.Contains(metrics, want+"\n") {
			t.Errorf("no %s in:\n%s", want, metrics)
		}
	}
}
