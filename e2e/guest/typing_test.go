//go:build vm

package guest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"keyrhythm/e2e/guest/agent"
)

// plugKeyboard adds a USB keyboard, which qemu types on from then on.
func (g *guest) plugKeyboard() (unplug func()) {
	g.Helper()
	g.must(machine.order("device_add usb-kbd,id=usb"))
	plugged := true
	unplug = func() {
		if plugged {
			plugged = false
			g.must(machine.order("device_del usb"))
			g.await("! grep -q USB /proc/bus/input/devices")
		}
	}
	g.Cleanup(unplug) // the snapshot cannot be restored with it
	g.await("ls /dev/input/by-id/usb-*-event-kbd")
	g.run("udevadm settle")
	return unplug
}

// typeUntil answers the password prompt with a line's first key events, and returns the rest.
func (t *terminal) typeUntil(typed line, key string) []agent.Step[keyEvent] {
	t.g.Helper()
	t.prompt(passwordPrompt)
	t.clear()
	steps := typed.keyEvents()
	cut := slices.IndexFunc(steps, func(step agent.Step[keyEvent]) bool { return step.Action.key == key })
	var before, after []agent.Step[keyEvent]
	down := map[string]bool{}
	for i, step := range steps {
		// A key that is down at the cut is released before it.
		if i < cut || down[step.Action.key] {
			down[step.Action.key] = step.Action.down
			before = append(before, step)
		} else {
			step.At -= steps[cut].At
			after = append(after, step)
		}
	}
	// A release with no press reaches nobody. It gives press a final step to check before.
	t.g.press(append(before, agent.Step[keyEvent]{At: before[len(before)-1].At + 80*time.Millisecond, Action: keyEvent{key: "esc"}, Final: true}))
	return after
}

// resume plays what typeUntil left, however late.
func (g *guest) resume(steps []agent.Step[keyEvent]) {
	g.Helper()
	for i := range steps {
		steps[i].Final = false
	}
	_, err := agent.Play(steps, machine.send, nil)
	g.must(err)
}

func TestCorrectedTypo(t *testing.T) {
	g := fresh(t)
	alice := g.console(aliceConsole)
	alice.sudo(g.owner.types(alicePassword).withTypo(4)).succeeds()
	g.decided("sudo", accepted)
	alice.sudo(g.impostor.types(alicePassword).withTypo(4)).refused()
	g.decided("sudo", rejected)
}

func TestUSBKeyboard(t *testing.T) {
	g := fresh(t)
	g.plugKeyboard()
	g.ownerPasses(alicePassword)
	g.match(g.run("keyrhythm status alice --json"), "QEMU USB Keyboard")
	g.console(aliceConsole).sudo(g.owner.types(wrongPassword)).fails()
	g.impostorFails(alicePassword)
}

func TestRejectionNamesANewKeyboard(t *testing.T) {
	g := fresh(t)
	alice := g.console(aliceConsole)
	alice.sudo(g.impostor.types(alicePassword)).declinePhrase(mismatch + `\.`).fails()
	g.plugKeyboard()
	alice.sudo(g.impostor.types(alicePassword)).declinePhrase("new keyboard").fails()
}

func TestOtherKeysForTheSameCharacters(t *testing.T) {
	g := fresh(t)
	g.run("setleds +num </dev/" + aliceConsole)
	g.ownerPasses(alicePassword.with(0, stroke{"m", "shift_r"}))
	g.ownerPasses(alicePassword.with(0, stroke{"m", "caps_lock"}))
	g.ownerPasses(alicePassword.with(5, stroke{key: "kp_7"}))
}

func TestNonASCIIAndDeadKeys(t *testing.T) {
	g := fresh(t)
	german := password{text: "grüße-café"}
	for key := range strings.FieldsSeq("g r bracket_left minus e slash c a f equal e") {
		german.strokes = append(german.strokes, stroke{key: key})
	}
	g.run("loadkeys -u de-latin1; keyrhythm delete alice; echo alice:" + german.text + " | chpasswd")
	g.console(rootConsole).enroll("keyrhythm enroll alice", g.owner, german)
	g.ownerPasses(german)
	g.impostorFails(german)
}

func TestSecondLayout(t *testing.T) {
	g := freshWithoutPhrase(t)
	onDvorak := onUSKeyboard("Marpd7") // the keys that give "Maple7wind" on that layout
	onDvorak.text = alicePassword.text
	onDvorak.strokes = append(onDvorak.strokes, stroke{key: "comma"}, stroke{key: "g"}, stroke{key: "l"}, stroke{key: "h"})
	// On the other layout the owner's rhythm is as different as a stranger's.
	awkward := g.impostor

	g.run("loadkeys dvorak; echo 'control keycode 22 = Control_u' | loadkeys") // for eraseLine
	g.console(aliceConsole).sudo(awkward.types(onDvorak)).declineCode("not learned this password on this layout").fails()
	root := g.console(rootConsole).authenticate("keyrhythm enroll alice --add", awkward.types(onDvorak))
	root.giveEntries(awkward, onDvorak)
	root.succeeds()
	g.console(aliceConsole).sudo(awkward.types(onDvorak)).succeeds()
	g.decided("sudo", accepted)

	g.run("loadkeys us")
	g.ownerPasses(alicePassword)
	g.impostorFails(alicePassword)
}

func TestEntryWithoutEnter(t *testing.T) {
	g := fresh(t)
	alice := g.console(aliceConsole)
	clickUnlock := func(typist *person) *terminal {
		alice.start("sudo true")
		alice.typeUntil(typist.types(alicePassword), "ret")
		alice.paste("")
		return alice
	}
	clickUnlock(g.owner).succeeds()
	g.decided("sudo", accepted)
	clickUnlock(g.impostor).refused()
	g.decided("sudo", rejected)
}

func TestRemapper(t *testing.T) {
	g := fresh(t)
	g.run("systemd-run --nice=-20 agent remap /dev/input/by-path/platform-i8042-serio-0-event-kbd")
	g.await("grep -q remapper /proc/bus/input/devices")
	g.run("udevadm settle")
	g.ownerPasses(alicePassword)
	g.match(g.run("keyrhythm status alice --json"), "remapper")
	g.impostorFails(alicePassword)
}
