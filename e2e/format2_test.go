//go:build linux

package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"keyrhythm/e2e/rig"
)

// The files in testdata/format-2 were written by keyrhythm 0.2.0, and must never be made anew. They hold one
// simulated owner under a name for each state. codes.txt starts with an unspent code of each account that has any.
const format2 = "testdata/format-2/"

var format2Written = time.Date(2027, time.January, 5, 21, 53, 0, 0, time.UTC)

// expectPhraseWorks checks the phrase's history, and that of the password too.
func (a migrated) expectPhraseWorks() {
	a.t.Helper()
	owner := a.onABadDay(a.password)
	if owner.mustGetIn(a.console()); !strings.Contains(owner.screen(), rig.Phrase) {
		a.t.Errorf("the phrase was not shown:\n%s", owner.screen())
	}
	a.expectChecked()
}

func (a migrated) expectOneLastDay() {
	a.t.Helper()
	a.expect(rig.Ignored, a.console(), nil, "Within 24 hours")
	a.must(errors.Join(a.Settle(), a.StepClock(day)))
	a.owner().mustBeRefused(a.console())
	a.thief().mustBeRefused(a.console())
}

var format2Accounts = []pinnedAccount{
	// Her seal is still of format 1, since she has not logged in since that upgrade.
	{"alice", newPassword, "enforced", 2, 0, migrated.expectChecked},
	{"phrase", rig.Password, "enforced", 17, 0, func(a migrated) {
		a.owner().mustGetIn(a.ssh())
		own, spent, escrow := a.codes[0], a.codes[1], a.codes[2]
		for code, serves := range map[string]bool{own: true, spent: false, escrow: true} {
			if a.forgetKeys(); (a.login(answering(a.console(), code), nil).Result == rig.Success) != serves {
				a.t.Errorf("%s should serve: %t", code, serves)
			}
		}
		a.expectPhraseWorks()
	}},
	{"no-phrase", rig.Password, "enforced", 11, 0, migrated.expectChecked},
	{"keyboards", rig.Password, "enforced", 21, 0, func(a migrated) {
		a.owner().mustGetIn(a.console())
		a.expect(rig.Success, a.console(), always(a.ownerHands(a.password)))
		a.must(a.plug("event1").Type(a.password, a.ownerHands.injured(a.password)))
		a.expect(rig.Success, a.console(), nil)
		a.thief().mustBeRefused(a.console())
	}},
	{"trial", rig.Password, "trial", 10, 0, func(a migrated) { a.expectTrialEnds(a.console()) }},
	{"trial-terminal", rig.Password, "trial", 10, 0, func(a migrated) { a.expectTrialEnds(a.ssh()) }},
	{"paused", rig.Password, "paused", 11, 0, func(a migrated) {
		a.must(a.StepClock(29 * day))
		a.thief().mustGetIn(a.console())
		a.must(a.StepClock(day))
		a.expectPhraseWorks()
	}},
	{"observed", rig.Password, "observed", 11, 0, func(a migrated) {
		a.thief().mustGetIn(a.console())
		if status := a.cli("status", a.name); !strings.Contains(status, "strict") || !strings.Contains(status, "1 of the last") {
			a.t.Errorf("status:\n%s", status)
		}
	}},
	{"locked", rig.Password, "locked", 11, 10, func(a migrated) {
		a.owner().mustBeRefused(a.console())
		a.owner().mustBeRefused(a.ssh())
		a.owner().withCode(a.codes[0]).mustGetIn(a.console())
		a.expectPhraseWorks()
	}},
	{"streaks", rig.Password, "enforced", 11, 7, func(a migrated) {
		thief := a.thief()
		thief.retries = 2
		thief.mustBeRefused(a.console())
		a.owner().mustBeRefused(a.console()) // those were the last three of the ten
	}},
	{"granted", rig.Password, "enforced", 11, 0, migrated.expectGrantIsVoid},
	{"changing", newPassword, "enforced", 10, 0, migrated.expectPhraseWorks},
	// The same account's old seal, had a later module refused the change.
	{"changing", rig.Password, "enforced", 10, 0, migrated.expectPhraseWorks},
	// Root has set another password. An export has no key to the phrase but the sealed one.
	{"reset", newPassword, "enforced", 11, 0, func(a migrated) {
		a.thief().mustBeRefused(a.console())
		if owner := a.owner(); a.fromStore {
			owner.mustGetIn(a.console())
		} else {
			owner.oldPassword = rig.Password
			owner.mustGetIn(a.console())
		}
	}},
	{"learning", rig.Password, "learning", 6, 0, func(a migrated) {
		a.owner().mustGetIn(a.console())
		if status, _ := a.Status(a.account); a.writable && status.Entries != 7 {
			a.t.Errorf("%d entries after one more login", status.Entries)
		}
	}},
	{"ready", rig.Password, "ready", 26, 0, func(a migrated) {
		a.owner().mustGetIn(a.console())
		if status, _ := a.Status(a.account); a.writable && status.Recent[len(status.Recent)-1].Reason != "match" {
			a.t.Errorf("decisions: %+v", status.Recent)
		}
	}},
	{"overdue", rig.Password, "overdue", 0, 0, migrated.expectOneLastDay},
	{"overdue-ready", rig.Password, "overdue", 26, 0, migrated.expectChecked},
	// She stopped at the codes of an enrollment at a login, so they never came into force.
	{"overdue-begun", rig.Password, "overdue", 10, 0, migrated.expectOneLastDay},
}

func TestEveryStateOfFormat2OpensWhole(t *testing.T) {
	openPinned(t, format2, format2Written, format2Accounts, func(name string) int {
		switch {
		case name == "alice", name == "phrase":
			return 7
		case slices.Contains([]string{"learning", "ready"}, name), strings.HasPrefix(name, "overdue"):
			return 0
		}
		return 8
	})
}
