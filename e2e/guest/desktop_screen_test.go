//go:build vm

package guest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var screenshotFolder = flag.String("screenshots", "", "the `folder` for pictures of each greeter and locker")

// freshDesktop is fresh with graphics. The settings only spare the emulator
// or pick alice's session; no PAM file is touched.
func freshDesktop(t *testing.T) *guest {
	t.Helper()
	needsVariant(t, "desktop")
	g := fresh(t)
	// GTK has Ctrl-U, which erases a line that was typed late, only among its Emacs keys.
	g.write("/etc/gtk-3.0/settings.ini", "[Settings]\ngtk-key-theme-name=Emacs\ngtk-cursor-blink=false\n")
	// The agent must report on the keys in time, however busy the desktop is.
	g.run(`chrt --all-tasks --reset-on-fork --fifo --pid 1 "$(pgrep -x agent)"
		gpasswd -d bob sudo # or polkit asks which administrator
		# Plasma's crash reporter restarts for ever in the session of a system account.
		systemctl --global mask drkonqi-coredump-launcher.socket
		loginctl terminate-user root
		modprobe bochs
		udevadm settle`)
	return g
}

// settle waits until the guest has drawn all that it is going to.
func (g *guest) settle() {
	g.Helper()
	const longest = 5 * patience // GNOME takes minutes to start
	for start := time.Now(); time.Since(start) < longest; {
		var idle float64
		if g.must(call("Idle", 2*time.Second, &idle)); idle > 0.75 {
			return
		}
	}
	g.Fatal("the guest never came to rest")
}

// tap presses keys whose rhythm does not matter, by qemu's names.
func (g *guest) tap(keys ...string) {
	g.Helper()
	for _, key := range keys {
		g.must(machine.order("sendkey " + key + " 40"))
		time.Sleep(100 * time.Millisecond)
	}
	g.settle()
}

// enter types a line into whatever has the focus.
func (g *guest) enter(typed line) {
	g.Helper()
	g.press(typed.keyEvents())
	g.settle()
}

// screenshot saves what a person would see, for a person to look at.
func (g *guest) screenshot(step string) {
	g.Helper()
	if *screenshotFolder == "" {
		return
	}
	g.must(os.MkdirAll(*screenshotFolder, 0o755))
	name := strings.NewReplacer("TestDesktop", "", "/", "-", " ", "_").Replace(g.Name() + "/" + step)
	_, err := machine.execute("screendump",
		fmt.Sprintf(`{"format":"png","filename":%q}`, filepath.Join(*screenshotFolder, name+".png")))
	g.must(err)
}

// subtest goes on with the same machine and the same typists, since new ones would replay earlier entries.
func (g *guest) subtest(name string, test func(*guest)) {
	g.Run(name, func(t *testing.T) {
		sub := newGuest(t, 0)
		sub.owner, sub.impostor, sub.badDay = g.owner, g.impostor, g.badDay
		t.Cleanup(func() {
			if t.Failed() {
				sub.screenshot("failed")
			}
		})
		test(sub)
	})
}

// awaitGently is await with pauses, which leave the guest's processor to the desktop.
func (g *guest) awaitGently(script string) {
	g.Helper()
	g.await("sleep 0.5; " + script)
}

// asAlice starts a command in alice's graphical session. If it succeeds, commandPassed does.
func (g *guest) asAlice(command string) {
	g.Helper()
	g.run(`rm -f /tmp/passed; systemd-run --user --machine alice@ --quiet sh -c '` + command + ` && touch /tmp/passed'`)
	g.settle()
}

const commandPassed = "test -e /tmp/passed"

// startDisplayManager makes one the default, since each refuses to start otherwise.
func (g *guest) startDisplayManager(unit, program string) {
	g.Helper()
	g.run("echo " + program + " >/etc/X11/default-display-manager; systemctl start " + unit)
	g.settle()
	g.awaitGently("grep -qx CLASS=greeter /run/systemd/sessions/*[0-9]")
	g.settle()
}

// sessionOpened is a script that succeeds once alice has logged in through the service.
func sessionOpened(service string) string {
	return "grep -qx SERVICE=" + service + " /run/systemd/sessions/*[0-9]"
}

// startFromConsole runs a display server from alice's shell, and waits until it has told her user manager its address.
func (g *guest) startFromConsole(command string) {
	g.Helper()
	g.console(aliceConsole).paste(command)
	g.settle()
	g.awaitGently("systemctl --user --machine alice@ show-environment | grep -q DISPLAY=")
	g.settle()
}

func (g *guest) startX() {
	g.Helper()
	g.write("/home/alice/.xinitrc", "xset s off -dpms\nsystemctl --user import-environment DISPLAY XAUTHORITY\nexec openbox\n")
	g.startFromConsole("startx")
}

func (g *guest) startSway() {
	g.Helper()
	g.write("/etc/sway/config", "xwayland disable\nexec systemctl --user import-environment WAYLAND_DISPLAY\n")
	g.startFromConsole("WLR_RENDERER=pixman sway")
}
