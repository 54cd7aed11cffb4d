//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"keyrhythm/account"
	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

// check tests the invariants. Logins change an account, so those that it makes are on
// a twin of the machine, as it would be after a crash and once any pause has run out.
func (w *world) check(twin *world) {
	w.readState()
	w.must(twin.Become(w.Rig))
	// With no daemon, the module refuses exactly those whom it enforces.
	outcome := twin.login(withPassword(console(), w.password()), nil)
	if refuses := outcome.Result != rig.Ignored; refuses != w.in("enforced", "locked", "overdue") && (!refuses || !w.hasOldDeadline()) {
		w.t.Fatalf("a false report: the state is %s, and the module enforces: %t", w.state, refuses)
	}

	twin.facts = w.facts
	twin.diskFailing, twin.disabled = false, false
	w.must(os.RemoveAll(twin.Root.Disabled()))
	w.must(twin.StepClock(later(w.pauseEnd, twin.Now()).Sub(twin.Now())))
	w.must(twin.Start())
	if twin.readState(); twin.promised {
		twin.checkThiefAt(twin.somewhere("without-key"))
		twin.checkThiefAt(place{name: "the console", call: console()})
	}
	if !twin.in("unenrolled") {
		twin.checkNoDeadEnd(twin.somewhere("with-key"), twin.chance(30))
	}
}

// hasOldDeadline reports a marker that could not be relieved of a deadline. The daemon overrules it, and doctor names it.
func (w *world) hasOldDeadline() bool {
	health, err := client.Health(w.Root)
	w.must(err)
	marker := profile.OpenMarkers(filepath.Join(w.Root.State(), "markers")).ByName("alice")
	return w.diskFailing && marker.Enforcement == account.Grace && len(health.Problems) > 0
}

// readState checks list, status and doctor against each other, and against what has been promised.
func (w *world) readState() {
	list, err := client.One[[]wire.Summary](w.Request(rig.Alice, wire.Command{Action: wire.ActionList, Everyone: true}, rig.Person{}))
	w.must(err)
	status, err := w.Status(rig.Alice)
	if w.state = "unenrolled"; err == nil || len(list) > 0 {
		w.must(err)
		if w.state = status.State; len(list) != 1 || list[0].State != w.state || w.in("disabled") != w.disabled {
			w.t.Fatalf("a false report: status says %s, and list %+v", w.state, list)
		}
	}
	if w.promised && !w.enforced() && !w.in("disabled") && (!w.in("paused") || !w.Now().Before(w.pauseEnd)) {
		w.t.Fatalf("a way round: nobody loosened the account, and it is %s: %s", w.state, status.Description)
	}
	health, err := client.Health(w.Root)
	w.must(err)
	if len(health.Damaged) > 0 || strings.Contains(status.Problem, "doctor") && len(health.Problems) == 0 {
		w.t.Fatalf("a false report: status gives the problem as %q, and doctor is told %+v", status.Problem, health)
	}
	if w.enforced() && !w.diskFailing {
		w.promised, w.pauseEnd, w.guarded = true, time.Time{}, status.Enrollment
	}
	w.enrollment, w.unclaimed = status.Enrollment, w.in("unenrolled") || slices.Contains(status.ToDo, string(account.EnrollTask))
	w.noteRejections()
	if !w.Now().Before(w.grantEnd) {
		w.dead, w.granted = slices.Concat(w.dead, w.granted), nil
	}
}

func (m *machine) lastDecision() wire.Decision {
	status, _ := m.Status(rig.Alice) // an account that is not enrolled has none
	if len(status.Recent) == 0 {
		return wire.Decision{}
	}
	return status.Recent[len(status.Recent)-1]
}

// visit makes one login, and checks the log against its outcome.
func (w *world) visit(v *visitor, at place) (in bool) {
	before, code := w.lastDecision(), v.code
	v.cannotAsk = at.cannotAsk
	in = v.getsIn(at.call)
	logged := w.lastDecision()
	if logged.At.Equal(before.At) && logged.Verdict == before.Verdict && logged.Reason == before.Reason && !w.enforced() {
		w.noteCode(v, code)
		return in
	}
	if in && (logged.Verdict == wire.Rejected || logged.Verdict == wire.Refused) || !in && logged.Verdict == wire.Accepted {
		w.t.Fatalf("a false report: got in: %t, and the log has %+v:\n%s", in, logged, v.screen())
	}
	w.noteCode(v, code)
	if w.noteRejections(); strings.Contains(v.screen(), "someone knows it") && !w.rejected {
		w.t.Fatalf("a false report: no typing has failed:\n%s", v.screen())
	}
	return in
}

func (w *world) noteRejections() {
	status, _ := w.Status(rig.Alice) // an account that is not enrolled has none
	w.rejected = w.rejected || slices.ContainsFunc(status.Recent, func(d wire.Decision) bool { return d.Score != nil && !d.Verdict.Passed() })
}

// noteCode keeps track of a code that a visitor had.
func (w *world) noteCode(v *visitor, code string) {
	if !strings.Contains(v.screen(), "ode accepted") {
		return
	}
	if slices.Contains(w.spent, code) || slices.Contains(w.dead, code) {
		w.t.Fatalf("a way round: a code that is spent, over or the thief's has served:\n%s", v.screen())
	}
	w.spent = append(slices.Clip(w.spent), code)
}

// thief has found the old password and a code that is of no use, and may have brought a keyboard.
func (w *world) thief() *visitor {
	thief := w.theThief(w.password())
	thief.oldPassword, thief.code = w.oldPassword, pick(w, slices.Concat(w.spent, w.dead, []string{""})...)
	if w.chance(60) {
		thief.keyboard = w.usb
	}
	return thief
}

func (w *world) checkThiefAt(at place) {
	thief := w.thief()
	in := w.visit(thief, at)
	if in && w.enforced() {
		w.t.Fatalf("a way round: the thief got in at %s, by %q:\n%s", at.name, w.lastDecision().Reason, thief.screen())
	}
	if !in && !w.enforced() {
		w.t.Fatalf("a false report: the state is %s, and a login at %s was refused:\n%s", w.state, at.name, thief.screen())
	}
	if w.in("trial") && w.status().State != "trial" {
		w.t.Fatal("a way round: the thief's login ended the trial")
	}
}

var rootsCommand = regexp.MustCompile(`[Rr]oot .*"keyrhythm (unlock|grant)"`)

// checkNoDeadEnd has the owner log in, doing only what the messages tell her to. A console serves in place of a locker, which she can end from there.
func (w *world) checkNoDeadEnd(here place, injured bool) {
	const mostTries = 16
	sheets, oldPassword := w.sheets, pick(w, w.oldPassword, "")
	if len(w.escrow) > 0 && w.chance(30) {
		sheets = append(slices.Clip(sheets), w.escrow)
	}
	var story []string
	for phraseFirst := false; len(story) < mostTries; {
		owner := w.theOwner(w.password())
		if owner.oldPassword, owner.phraseFirst = oldPassword, phraseFirst; injured {
			owner.hands = w.ownerHands.injured
		}
		owner.code, sheets = w.unspentCode(sheets)
		in := w.visit(owner, here)
		story, oldPassword = append(story, "At "+here.name+":\n"+owner.screen()), owner.oldPassword
		if strings.Contains(owner.screen(), "] Entry") || len(owner.codes()) > 0 {
			w.t.Fatalf("a write without proof: a login enrolls:\n%s", owner.screen())
		}
		said := func(text string) bool { return strings.Contains(owner.unread, text) }
		switch command := rootsCommand.FindStringSubmatch(owner.unread); {
		case in:
			return
		case said("not an unused recovery code") && len(sheets) > 0:
			sheets = sheets[:len(sheets)-1]
			if left := w.status().CodesLeft; len(sheets) == 0 && left > 0 {
				w.t.Fatalf("a false report: %d codes are left, and none of the owner's works:\n%s", left, strings.Join(story, "\n"))
			}
		case said("Wait a"):
			w.must(w.StepClock(time.Minute))
		case said("disk") && w.diskFailing:
			w.mendDisk()
		case said("phrase and Enter") && !phraseFirst:
			phraseFirst = true
		case said("text console") && here.name != "the console":
			here = place{name: "the console", call: console()}
		case command != nil:
			succeeded, root := w.rootRuns(command[1], "alice")
			if story = append(story, "Root:\n"+root.screen()); !succeeded && w.diskFailing {
				w.mendDisk()
			} else if len(root.codes()) > 0 {
				sheets = append(slices.Clip(sheets), root.codes())
			}
		case said("recovery code") && owner.code != "": // she had one, and has yet to give it
		case !said("Try again"):
			w.t.Fatalf("a dead end: the message names no way in that she has:\n%s", strings.Join(story, "\n"))
		}
	}
	w.t.Fatalf("a dead end: following the messages leads nowhere:\n%s", strings.Join(story, "\n"))
}

// unspentCode returns a code from the last sheet that has one, and the sheets up to that.
func (w *world) unspentCode(sheets [][]string) (string, [][]string) {
	for ; len(sheets) > 0; sheets = sheets[:len(sheets)-1] {
		for _, code := range sheets[len(sheets)-1] {
			if !slices.Contains(w.spent, code) {
				return code, sheets
			}
		}
	}
	return "", nil
}
