//go:build vm

package guest

import (
	"testing"
	"time"
)

var wrongPassword = onUSKeyboard("Maple7wand")

// sudosOwnError is what sudo says of any failure but PAM_AUTH_ERR.
const sudosOwnError = "PAM authentication error"

func TestLogin(t *testing.T) {
	g := freshWithoutPhrase(t)
	getty := g.console(gettyConsole).login("alice", g.owner.types(alicePassword))
	getty.prompt(shellPrompt)
	g.decided("login", accepted)
	getty.paste("exit")

	g.lacks(getty.login("alice", g.owner.types(wrongPassword)).prompt("Login incorrect.*"+loginPrompt), "keyrhythm")
	if judged := g.decisions("login"); len(judged) != 1 {
		t.Errorf("a wrong password was judged: %+v", judged)
	}
	getty.login("alice", g.impostor.types(alicePassword)).declineCode(mismatch).prompt("Login incorrect.*" + loginPrompt)
	g.decided("login", rejected)
}

func TestSudo(t *testing.T) {
	g := freshWithoutPhrase(t)
	g.run("echo 'auth optional pam_exec.so /bin/touch /tmp/later-module' >>/etc/pam.d/common-auth")
	g.ownerPasses(alicePassword)
	g.run("rm /tmp/later-module")

	alice := g.console(aliceConsole)
	g.lacks(alice.sudo(g.owner.types(wrongPassword)).fails(), "keyrhythm")
	alice.sudo(g.impostor.types(alicePassword)).declineCode(mismatch).fails()
	g.decided("sudo", rejected)
	g.run("test ! -e /tmp/later-module") // a refusal ends the stack
}

func TestSu(t *testing.T) {
	g := fresh(t)
	bob := g.console(gettyConsole).login("bob", g.impostor.types(bobPassword))
	bob.prompt(shellPrompt)
	const su = "su alice -c true"
	bob.authenticate(su, g.owner.types(alicePassword)).succeeds()
	got := g.decided("su", accepted)
	if want := (decision{"alice", "su", "/dev/tty1", "", "bob", accepted, got.Reason}); got != want || got.Reason == "" {
		t.Errorf("the journal has %+v, want %+v with a reason", got, want)
	}
	bob.authenticate(su, g.owner.types(wrongPassword)).fails()
	bob.authenticate(su, g.impostor.types(alicePassword)).refused()
	g.decided("su", rejected)
}

func TestPasteIsRefused(t *testing.T) {
	g := freshWithoutPhrase(t)
	g.console(aliceConsole).pastePassword("sudo true").declineCode(noTyping).fails()
	g.ownerPasses(alicePassword)
}

func TestDaemonDown(t *testing.T) {
	for name, script := range map[string]string{
		"stopped": "systemctl stop keyrhythmd.socket keyrhythmd.service",
		"frozen":  "systemctl freeze keyrhythmd.service",
	} {
		g := freshWithoutPhrase(t)
		g.run(script)
		getty := g.console(gettyConsole).login("alice", g.owner.types(alicePassword))
		entered := time.Now()
		getty.expect("keyrhythmd is not answering.*/etc/keyrhythm/disabled")
		t.Logf("%s: refused after %v", name, time.Since(entered).Round(time.Millisecond))
		if name == "stopped" && time.Since(entered) > 3*time.Second {
			t.Error("the refusal took over 3 s")
		}
		getty.prompt("Login incorrect.*" + loginPrompt)
		getty.login("bob", g.impostor.types(bobPassword)).prompt(shellPrompt)
		if name == "stopped" {
			shown := g.console(aliceConsole).pastePassword("sudo true").fails()
			g.match(shown, "keyrhythmd is not answering")
			g.lacks(shown, sudosOwnError)
		}

		g.run("touch /etc/keyrhythm/disabled")
		g.console(aliceConsole).sudo(g.impostor.types(alicePassword)).succeeds()
	}
}

func TestReboot(t *testing.T) {
	g := fresh(t)
	g.run("systemd-run --on-active=1 --timer-property=AccuracySec=1ms systemctl reboot")
	if !eventually(func() bool { return !machine.agentListens() }) || !eventually(machine.agentListens) {
		t.Fatal("the guest did not reboot")
	}
	g.console(gettyConsole).login("alice", g.owner.types(alicePassword)).prompt(shellPrompt)
	g.decided("login", accepted)
}
