//go:build vm

package guest

import "testing"

// The greeter, the lock screen and polkit's dialog share one test, since GNOME is slow to start.
func TestDesktopGNOME(t *testing.T) {
	g := freshDesktop(t)
	g.write("/usr/share/glib-2.0/schemas/99-e2e.gschema.override", `
[org.gnome.desktop.interface]
enable-animations=false
cursor-blink=false
[org.gnome.desktop.session]
idle-delay=uint32 0
[org.gnome.desktop.peripherals.keyboard]
repeat=false
[org.gnome.shell]
welcome-dialog-last-shown-version='999'
`)
	g.run("glib-compile-schemas /usr/share/glib-2.0/schemas")
	g.startDisplayManager("gdm", "/usr/sbin/gdm3")
	g.tap("ret") // alice is first in the list
	g.subtest("greeter", func(g *guest) {
		g.checkDialog(dialog{service: "gdm-password", admitted: sessionOpened("gdm-password"), giveUp: "ret"})
	})
	g.settle()

	g.subtest("lock screen", func(g *guest) {
		session := g.run("loginctl show-seat seat0 --value -p ActiveSession")
		unlocked := "loginctl show-session " + session + " -p LockedHint | grep -q =no"
		g.run("loginctl lock-session " + session)
		g.settle()
		g.awaitGently("! " + unlocked)
		g.tap("shift")
		g.tap("spc")
		g.checkDialog(dialog{service: "gdm-password", admitted: unlocked, giveUp: "ret"})
	})

	g.subtest("polkit", func(g *guest) {
		g.asAlice("pkexec true")
		g.checkDialog(dialog{service: "polkit-1", admitted: commandPassed, giveUp: "esc"})
	})
}

func TestDesktopLightDM(t *testing.T) {
	g := freshDesktop(t)
	g.write("/etc/lightdm/lightdm.conf", "[Seat:*]\nuser-session=openbox\ngreeter-hide-users=false\n")
	g.startDisplayManager("lightdm", "/usr/sbin/lightdm")
	g.checkDialog(dialog{service: "lightdm", admitted: sessionOpened("lightdm"), giveUp: "ret"})
}

func TestDesktopSDDM(t *testing.T) {
	g := freshDesktop(t)
	g.write("/etc/sddm.conf", "[General]\nDisplayServer=x11\nGreeterEnvironment=QT_QUICK_BACKEND=software\n[Theme]\nCurrent=breeze\n")
	g.write("/var/lib/sddm/state.conf", "[Last]\nUser=alice\nSession=/usr/share/xsessions/openbox.desktop\n")
	g.startDisplayManager("sddm", "/usr/bin/sddm")
	g.checkDialog(dialog{service: "sddm", admitted: sessionOpened("sddm")})
}

// Without the rest of Plasma, the locker's dialog runs by itself and exits once it has passed.
func TestDesktopPlasmaLocker(t *testing.T) {
	g := freshDesktop(t)
	g.startX()
	g.asAlice("QT_QUICK_BACKEND=software /usr/lib/x86_64-linux-gnu/libexec/kscreenlocker_greet --immediateLock")
	locker := dialog{service: "kde", admitted: commandPassed, wake: "shift", giveUp: "ret"}

	// Some result codes would turn the password box off for good.
	g.run("systemctl stop keyrhythmd.socket keyrhythmd.service")
	g.tap(locker.wake)
	g.press(g.owner.types(alicePassword).keyEvents())
	g.awaitGently("journalctl -q -g 'no answer from keyrhythmd'")
	g.screenshot("no daemon")
	g.run("systemctl start keyrhythmd.service; sleep 3") // the box is disabled that long after a failure
	g.settle()

	g.checkDialog(locker)
}

func TestDesktopXsecurelock(t *testing.T) {
	g := freshDesktop(t)
	g.startX()
	g.asAlice("xsecurelock")
	g.checkDialog(dialog{service: "common-auth", admitted: commandPassed, wake: "shift", giveUp: "esc"})
}

func TestDesktopI3lock(t *testing.T) {
	g := freshDesktop(t)
	g.startX()
	g.asAlice("i3lock --nofork")
	g.checkDialog(dialog{service: "i3lock", admitted: commandPassed, end: "pkill -x i3lock"})
}

func TestDesktopSwaylock(t *testing.T) {
	g := freshDesktop(t)
	g.startSway()
	g.asAlice("swaylock")
	g.checkDialog(dialog{service: "swaylock", admitted: commandPassed, end: "pkill -USR1 -x swaylock"})
}

// run0 gives up 25 s after it starts, so each person starts it anew.
func TestDesktopRun0(t *testing.T) {
	g := freshDesktop(t)
	alice := g.console(aliceConsole)
	run0 := func(typist *person) *terminal { return alice.authenticate("run0 true", typist.types(alicePassword)) }

	run0(g.owner).succeeds()
	g.decided("polkit-1", accepted)

	run0(g.badDay).prompt(phrasePrompt)
	g.screenshot("phrase")
	alice.givePhrase(g.badDay).succeeds()
	g.decided("polkit-1", accepted)

	run0(g.impostor).declinePhrase(mismatch).fails()
	g.decided("polkit-1", rejected)

	run0(g.badDay).giveCode(aliceCodes[0]).succeeds()
	g.match(g.decided("polkit-1", accepted).Reason, "recovery-code")
}

// A fingerprint reader holds up the stack after the locker has collected the password.
func TestDesktopSlowModuleAhead(t *testing.T) {
	g := freshDesktop(t)
	g.run(`sed -i '1i auth optional pam_exec.so /usr/bin/sleep 20' /etc/pam.d/swaylock`)
	g.startSway()
	g.asAlice("swaylock")
	dialog{service: "swaylock", admitted: commandPassed}.admitsOwner(g)
}

// From version 127, polkit's helper is a root service that systemd starts for each connection from
// an agent. Debian 13 has 126, so pamtester stands in for the helper, in a unit of the same name.
func TestDesktopSocketActivatedPolkit(t *testing.T) {
	g := freshDesktop(t)
	g.write("/etc/systemd/system/polkit-agent-helper.socket", "[Socket]\nAccept=yes\nListenStream=/run/helper\nSocketMode=0666\n")
	g.write("/etc/systemd/system/polkit-agent-helper@.service",
		"[Service]\nExecStart=pamtester polkit-1 alice authenticate\nStandardInput=socket\nPrivateNetwork=yes\n")
	g.write("/usr/local/bin/polkit-agent", `
		use IO::Socket::UNIX;
		my $helper = IO::Socket::UNIX->new(Peer => "/run/helper") or die;
		print $helper "`+alicePassword.text+`\n";
		$helper->shutdown(1);
		exit !grep /successfully/, <$helper>;`)
	g.run("systemctl start polkit-agent-helper.socket")
	g.console(gettyConsole).login("bob", g.impostor.types(bobPassword)).prompt(shellPrompt)

	askAs := func(user, seat string) bool {
		console := g.console(seat)
		console.start("read -rsp Password:")
		console.answer(passwordPrompt, g.owner.types(alicePassword))
		return g.try("setpriv --reuid "+user+" perl /usr/local/bin/polkit-agent").Status == 0
	}
	if askAs("bob", aliceConsole) {
		t.Error("bob's agent took what alice typed in her own session")
	}
	if !askAs("bob", gettyConsole) {
		t.Error("alice could not authorise a request in bob's session")
	}
	if !askAs("alice", aliceConsole) {
		t.Error("alice could not authorise her own request")
	}
}
