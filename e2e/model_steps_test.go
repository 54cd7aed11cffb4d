//go:build linux

package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"keyrhythm/e2e/rig"
)

// step is one thing that happens. The zero value cannot happen now.
type step struct {
	name string
	take func()
}

type stepKind struct {
	weight int
	always bool // it is in every run
	choose func(*world) step
}

func stepKinds() []stepKind {
	return []stepKind{
		{5, true, (*world).thiefWaitsInACommand},
		{5, true, (*world).thiefLeavesALogin},
		{2, false, (*world).ownerWaitsInACommand},
		{2, false, (*world).ownerLeavesACommand},
		{3, false, (*world).importFromElsewhere},
		{1, false, (*world).renamed},
		{1, false, (*world).uidIsReused},
		{4, true, (*world).ownerLogsIn},
		{4, true, (*world).thiefLogsIn},
		{6, true, (*world).getEnrolled},
		{2, true, (*world).clockMoves},
		{3, true, (*world).tightens},
		{6, true, (*world).thiefUsesAPause},
		{3, true, (*world).tightensOnAFailingDisk},
		{2, false, (*world).ownerChangesPassword},
		{3, false, (*world).thiefChangesPassword},
		{2, false, (*world).rootChangesPassword},
		{2, false, (*world).ownerRunsCommand},
		{2, false, (*world).thiefRunsCommand},
		{4, false, rootRuns("pause alice --for 1h", "pause alice --for 72h")},
		{2, false, rootRuns("grant alice", "grant alice", "grant alice --revoke")},
		{1, false, rootRuns("unlock alice")},
		{1, false, rootRuns("recovery alice", "recovery alice --escrow")},
		{1, false, rootRuns("enroll alice", "delete alice")},
		{1, false, rootRuns("set alice --mode observe", "set alice --mode default", "set alice --strictness strict", "set alice --phrase always")},
		{3, false, (*world).exportOrImport},
		{1, false, (*world).configure},
		{1, false, (*world).switchOffOrOn},
		{1, false, (*world).restart},
		{2, false, (*world).crash},
		{2, true, (*world).diskFailsOrMends},
	}
}

func (w *world) firstStep() step {
	if w.chance(20) {
		return w.configuration(pick(w, autoEnroll, require))
	}
	return w.nextStep()
}

func (w *world) nextStep() step {
	for {
		const heaviest = 6
		if kind := pick(w, w.kinds...); w.random.IntN(heaviest) < kind.weight {
			if next := kind.choose(w); next.take != nil {
				return next
			}
		}
	}
}

func rootRuns(commands ...string) func(*world) step {
	return func(w *world) step {
		command := pick(w, commands...)
		return step{"root runs " + command, func() { w.rootRuns(strings.Fields(command)...) }}
	}
}

func (w *world) userRuns(command string) step {
	return step{"the owner runs " + command, func() { w.ownerRuns(rig.Alice, strings.Fields(command)...) }}
}

// getEnrolled keeps a run from idling where nothing is checked.
func (w *world) getEnrolled() step {
	switch {
	case w.in("learning"):
		return step{"the owner logs in ten times a day, for three days", func() { w.logInForDays(w.password(), 3) }}
	case w.in("ready", "overdue"):
		return w.userRuns("setup")
	case !w.in("unenrolled"):
		return step{}
	case w.chance(30):
		return w.userRuns("setup")
	}
	return rootRuns("enroll alice")(w)
}

// tightens does the same.
func (w *world) tightens() step {
	switch {
	case w.in("paused"):
		return rootRuns("resume alice")(w)
	case w.in("observed") && w.chance(30):
		return rootRuns("set alice --mode enforce")(w)
	}
	return step{}
}

// The next two make likely what is rare by chance, and is where a state is most easily lost.

func (w *world) thiefUsesAPause() step {
	if !w.in("paused", "observed") {
		return step{}
	}
	return pick(w, (*world).thiefChangesPassword, (*world).thiefChangesPassword, (*world).thiefRunsCommand)(w)
}

func (w *world) tightensOnAFailingDisk() step {
	change := w.tightens()
	if w.in("trial", "ready") {
		change = w.ownerLogsIn()
	}
	if change.take == nil || w.diskFailing {
		return step{}
	}
	failure := w.diskFails()
	return step{failure.name + ", and " + change.name, func() { failure.take(); change.take() }}
}

func (w *world) ownerRunsCommand() step {
	return w.userRuns(pick(w, "delete", "pause --for 1h", "resume", "recovery", "enroll", "enroll --add", "phrase", "test", "setup", "setup"))
}

// place is where someone logs in.
type place struct {
	name      string
	call      rig.Call
	cannotAsk bool // it answers every prompt with the password
}

func (w *world) somewhere(factor string) place {
	key := console()
	key.Service = factor
	return pick(w,
		place{name: "the console", call: console()}, place{name: "the console", call: console()},
		place{name: "a locker", call: locker()}, place{name: "a locker that cannot ask", call: locker(), cannotAsk: true},
		place{name: "ssh", call: rig.SSH("alice")}, place{name: "a login " + factor, call: key})
}

func (w *world) ownerLogsIn() step {
	at, injured := w.somewhere("with-key"), w.chance(30)
	return step{fmt.Sprintf("the owner logs in at %s (injured: %t)", at.name, injured), func() { w.checkNoDeadEnd(at, injured) }}
}

// thiefMayLogIn leaves out the states that learn whoever comes: what the manual says of those is no promise.
func (w *world) thiefMayLogIn() bool {
	return w.isGuarded() || w.in("trial") || w.in("observed", "paused") && w.oldPassword == ""
}

func (w *world) thiefLogsIn() step {
	if !w.thiefMayLogIn() {
		return step{}
	}
	at, times := w.somewhere("without-key"), pick(w, 1, 1, 2, 3, 10)
	return step{fmt.Sprintf("the thief logs in at %s, %d times", at.name, times), func() {
		for range times {
			w.checkThiefAt(at)
		}
	}}
}

func (w *world) thiefRunsCommand() step {
	commands := []string{"pause --for 2160h", "recovery", "enroll --add", "phrase"}
	if w.isGuarded() {
		commands = append(commands, "delete", "enroll", "setup")
	} else if !w.in("trial") {
		return step{}
	}
	command := pick(w, commands...)
	return step{"the thief runs " + command, func() {
		thief := w.thief()
		if len(w.escrow) > 0 && command != "setup" && command != "enroll --add" { // it authorises nothing else
			thief.code = w.escrow[len(w.escrow)-1]
		}
		if thief.runs(rig.Alice, strings.Fields(command)...) {
			w.t.Fatalf("a way round: the command succeeded:\n%s", thief.screen())
		}
	}}
}

// otherPassword picks one that is like the first, unlike it, or beyond checking.
func (w *world) otherPassword() string {
	passwords := []string{rig.Password, rig.Password, newPassword, thiefsPassword, "tiny", strings.Repeat("long7", 13)}
	return pick(w, slices.DeleteFunc(passwords, func(password string) bool { return password == w.password() })...)
}

// changing notes a change of the password, if the step makes one.
func (w *world) changing(name string, change func(to string)) step {
	to := w.otherPassword()
	return step{fmt.Sprintf("%s to %.12q", name, to), func() {
		before := w.password()
		if change(to); w.password() != before {
			w.oldPassword = before
		}
	}}
}

func (w *world) ownerChangesPassword() step {
	return w.changing("the owner changes the password", func(to string) { w.theOwner(w.password()).changesPassword(to) })
}

func (w *world) thiefChangesPassword() step {
	if !w.isGuarded() {
		return step{}
	}
	return w.changing("the thief changes the password", func(to string) {
		if thief := w.theThief(w.password()); thief.changesPassword(to) && w.enforced() {
			w.t.Fatalf("a way round: passwd succeeded:\n%s", thief.screen())
		}
	})
}

func (w *world) rootChangesPassword() step {
	if w.chance(50) {
		return w.changing("the password changes behind PAM's back", func(to string) {
			w.must(w.SetPassword("alice", to))
		})
	}
	return w.changing("root sets the password", func(to string) {
		w.expect(rig.Success, answering(rig.Call{Service: "chpasswd", User: "alice", Words: []string{"passwd"}}, to, to), nil)
		w.must(w.Settle())
	})
}

func (w *world) exportOrImport() step {
	if len(w.backups) == 0 || w.chance(30) {
		return step{fmt.Sprint("root exports backup ", len(w.backups)), func() {
			w.backups = append(w.backups, backupFacts{w.backup(), w.sheets, w.pauseEnd})
		}}
	}
	number, flags := w.random.IntN(len(w.backups)), pick(w, "", "--force", "--force", "--force --loosen")
	return step{fmt.Sprintf("root imports backup %d %s", number, flags), func() {
		backup := w.backups[number]
		w.rootRuns(append([]string{"import", backup.path}, strings.Fields(flags)...)...)
		if !w.promised || !w.reliable() {
			w.pauseEnd = later(w.pauseEnd, backup.pauseEnd)
		}
		w.sheets, w.oldPassword = slices.Concat(backup.sheets, w.sheets), cmp.Or(w.oldPassword, rig.Password)
	}}
}

const (
	observeAll = `mode = "observe"`
	autoEnroll = `auto_enroll = ["@users"]`
	require    = `require = ["alice"]` + "\n" + `grace = "10d"`
)

func (w *world) configure() step {
	return w.configuration(pick(w, "", "", observeAll, observeAll+"\nmode_for.service.sudo = 'enforce'", autoEnroll, require, `phrase = "always"`, "self_service = false"))
}

func (w *world) configuration(text string) step {
	return step{fmt.Sprintf("root configures %q", text), func() {
		w.promised = w.promised && !strings.HasPrefix(text, observeAll)
		w.must(w.Configure(text))
	}}
}

func (w *world) switchOffOrOn() step {
	if w.disabled {
		return step{"root removes the file that disables the check", func() {
			w.disabled = false
			w.must(os.Remove(w.Root.Disabled()))
		}}
	}
	if w.chance(70) { // so that most of a run has the check on
		return step{}
	}
	return step{"root disables the check", func() {
		w.disabled = true
		w.must(w.Write("/etc/keyrhythm/disabled", ""))
	}}
}

func (w *world) clockMoves() step {
	by := pick(w, 2*time.Hour, 25*time.Hour, 4*day, 11*day, -3*time.Hour, -5*day)
	return step{fmt.Sprint("the clock moves by ", by), func() { w.must(w.StepClock(by)) }}
}

func (w *world) restart() step {
	signal := pick(w, syscall.SIGTERM, syscall.SIGKILL)
	return step{fmt.Sprint("the daemon is ", signal, ", and starts again"), func() {
		w.Stop(signal)
		w.must(w.Start())
	}}
}

// crash kills the daemon during a change. Where in it depends on the machine's speed, so a replay may differ here.
func (w *world) crash() step {
	change := pick(w, (*world).ownerChangesPassword, (*world).ownerRunsCommand, (*world).tightens,
		rootRuns("enroll alice", "recovery alice", "delete alice", "pause alice --for 1h"))(w)
	if change.take == nil || w.waiting > 0 {
		return step{}
	}
	after := time.Duration(w.random.IntN(pick(w, 10_000, 80_000))) * time.Microsecond
	return step{fmt.Sprintf("%s, and the daemon is killed after %v", change.name, after), func() {
		daemon := w.Daemon.Process
		kill := time.AfterFunc(after, func() { _ = daemon.Kill() })
		w.crashing = true
		change.take()
		w.crashing = false
		kill.Stop()
		w.Stop(syscall.SIGKILL)
		w.must(w.Start())
	}}
}

func (w *world) diskFailsOrMends() step {
	if w.diskFailing {
		return step{"the disk is mended", w.mendDisk}
	}
	if w.chance(50) { // so that most of a run has a sound disk
		return step{}
	}
	return w.diskFails()
}

func (w *world) diskFails() step {
	disk := pick(w, failingDisks...)
	return step{"the disk takes " + disk.name, func() {
		w.diskFailing = true
		w.must(disk.fail(w.Rig))
	}}
}

func (w *world) mendDisk() {
	w.diskFailing = false
	w.must(w.AllowWrites())
}

// importFromElsewhere brings in a copy that root, or a thief who is root there, has changed on another machine.
func (w *world) importFromElsewhere() step {
	if !w.isGuarded() {
		return step{}
	}
	command := pick(w, "enroll alice", "enroll alice --no-phrase", "set alice --strictness lenient", "set alice --mode observe", "pause alice --for 72h")
	return step{"root imports a copy on which the thief ran " + command, func() {
		w.must(errors.Join(w.twin.Become(w.Rig), w.twin.Start()))
		thief := w.twin.theThief(w.password())
		thief.runs(rig.Root, strings.Fields(command)...)
		w.dead = slices.Concat(w.dead, thief.codes())
		before := w.status()
		w.rootRuns("import", w.twin.backup())
		if after := w.status(); after.Enrollment != before.Enrollment || after.Strictness != before.Strictness || after.HasPhrase != before.HasPhrase {
			w.t.Fatalf("a write without proof: the import turned %+v into %+v", before, after)
		}
	}}
}

// whileCalled runs check while Alice's uid has another name.
func (w *world) whileCalled(name, password string, check func(rig.Call)) {
	w.renameAlice(name, password)
	check(rig.Console(name))
	w.must(errors.Join(w.SetAccounts(rig.Root, rig.Alice, rig.Bob), w.Restart()))
}

func (w *world) canRename() bool {
	return w.enforced() && w.oldPassword == "" && !w.diskFailing && w.status().Problem == ""
}

func (w *world) renamed() step {
	if !w.canRename() {
		return step{}
	}
	return step{"she is renamed, the thief tries, and she is renamed back", func() {
		w.whileCalled("alicia", w.password(), func(call rig.Call) { w.thief().mustBeRefused(call) })
		w.checkThiefAt(place{name: "the console", call: console()})
	}}
}

func (w *world) uidIsReused() step {
	if !w.canRename() {
		return step{}
	}
	return step{"her account is deleted, a newcomer has its uid, and it is restored", func() {
		w.whileCalled("carol", "carols0wnWord", func(call rig.Call) {
			if carol := w.theThief("carols0wnWord"); !carol.getsIn(call) || len(carol.shown) > 0 {
				w.t.Fatalf("a dead end: the newcomer is taken for her:\n%s", carol.screen())
			}
		})
	}}
}
