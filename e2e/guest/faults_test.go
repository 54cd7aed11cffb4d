//go:build vm

package guest

import (
	"strings"
	"testing"
	"time"
)

const daemonPID = "systemctl show --value -p MainPID keyrhythmd"

func TestWatchdogRestartsAHungDaemon(t *testing.T) {
	g := fresh(t)
	hung := g.run(daemonPID)
	g.run("kill -STOP " + hung)
	g.await(`test "$(` + daemonPID + `)" != ` + hung + " && systemctl is-active keyrhythmd")
	g.match(g.run("journalctl -u keyrhythmd"), "Watchdog timeout")
	g.ownerPasses(alicePassword)
}

func TestClockStepsMidEntry(t *testing.T) {
	g := fresh(t)
	g.run(`systemd-run --unit=clock --nice=19 sh -c 'while date -s "+1 hour"; sleep 0.4; date -s "-50 minutes"; do sleep 0.4; done'`)
	g.ownerPasses(alicePassword)
	g.impostorFails(alicePassword)
	g.run("systemctl is-active clock")
}

// interrupted breaks the owner's entry in the middle, which must cost a retry and no rejection.
func (g *guest) interrupted(interrupt func()) {
	g.Helper()
	alice := g.console(aliceConsole)
	alice.start("sudo true")
	rest := alice.typeUntil(g.owner.types(alicePassword), "7")
	interrupt()
	g.resume(rest)
	alice.declinePhrase(noTyping).fails()
	g.match(g.run("keyrhythm status alice --json"), `"rejections":\s*0`)
	g.ownerPasses(alicePassword)
}

func TestSuspendMidEntry(t *testing.T) {
	g := fresh(t)
	g.interrupted(func() {
		// The flag has the BIOS set the screen up again.
		g.run(`echo 3 >/proc/sys/kernel/acpi_video_flags; sh -c 'sleep 0.5; echo mem >/sys/power/state' >/dev/null 2>&1 &`)
		if !eventually(func() bool { status, _ := machine.ask("info status"); return strings.Contains(status, "suspended") }) {
			t.Fatal("the guest did not suspend")
		}
		time.Sleep(3 * time.Second)
		g.must(machine.order("system_wakeup"))
		time.Sleep(2 * time.Second) // the agent's port is reset, and would lose a call
		g.await("dmesg | grep 'PM: suspend exit'")
	})
}

func TestUnplugMidEntry(t *testing.T) {
	g := fresh(t)
	g.interrupted(g.plugKeyboard())
}

func TestFullDisk(t *testing.T) {
	g := fresh(t)
	// A small disk of its own is quick to fill.
	g.run(`systemctl stop keyrhythmd.socket keyrhythmd.service
		mount -t tmpfs -o size=4m none /mnt; cp -a /var/lib/keyrhythm/. /mnt
		mount --bind /mnt /var/lib/keyrhythm; systemctl start keyrhythmd`)
	g.match(g.refuses("cat /dev/zero >/mnt/filler"), "No space left")
	g.ownerPasses(alicePassword)
	g.impostorFails(alicePassword)

	alice := g.console(aliceConsole)
	alice.pastePassword("sudo true").giveCode(aliceCodes[0]).succeeds()
	g.run("systemctl restart keyrhythmd")
	alice.pastePassword("sudo true").giveCode(aliceCodes[0]).fails()

	g.impostorFails(alicePassword)
	g.run("systemctl restart keyrhythmd")
	g.match(g.run("keyrhythm status alice --json"), `"rejections":\s*1,`)
}

// The kernel's emergency remount does what an I/O error does, files open for writing and all.
func TestReadOnlyDisk(t *testing.T) {
	g := fresh(t)
	g.run("journalctl --relinquish-var; sync; echo u >/proc/sysrq-trigger")
	g.await("! touch /var/lib/keyrhythm")
	g.ownerPasses(alicePassword)
	g.run("systemctl restart keyrhythmd")
	g.ownerPasses(alicePassword)
	g.impostorFails(alicePassword)
}

func TestDamagedStore(t *testing.T) {
	g := fresh(t)
	const store = "/var/lib/keyrhythm/profiles.db"
	damaged := g.run("systemctl --quiet stop keyrhythmd; shred -n 1 " + store + "; sha256sum <" + store)
	g.run("systemctl start keyrhythmd")
	g.match(g.refuses("keyrhythm doctor"), "profiles.db")

	alice := g.console(aliceConsole)
	alice.sudo(g.owner.types(alicePassword)).declineCode("cannot be read").fails()
	alice.sudo(g.owner.types(alicePassword)).giveCode(aliceCodes[0]).succeeds()
	g.run("systemctl restart keyrhythmd")
	alice.sudo(g.owner.types(alicePassword)).giveCode(aliceCodes[0]).fails()
	g.console(gettyConsole).login("bob", g.impostor.types(bobPassword)).prompt(shellPrompt)
	if g.run("sha256sum <"+store) != damaged {
		t.Error("the damaged store was not kept as it was")
	}
}
