//go:build vm

package guest

import (
	"fmt"
	"testing"

	"keyrhythm/internal/remote"
)

// Clients run in bob's shell, on a terminal that no keyboard reaches.
const (
	timedSSH    = "keyrhythm ssh alice@localhost true"
	plainSSH    = "ssh alice@localhost true"
	passwordSSH = "ssh -o PreferredAuthentications=password "
)

// sshWithKey returns the user's shell inside ssh, reached with no password.
func (g *guest) sshWithKey(user string) *terminal {
	g.Helper()
	client := g.shell(user)
	client.start("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519 && cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys")
	client.succeeds()
	client.paste("exec ssh localhost")
	client.prompt("Debian GNU/Linux.*" + shellPrompt)
	return client
}

// sudoTwice types for sudo, and then for the module's timed prompt.
func (t *terminal) sudoTwice(typist *person, secret password) *terminal {
	t.g.Helper()
	t.sudo(typist.types(secret)).answer(againPrompt, typist.types(secret))
	return t
}

func TestSSHLogin(t *testing.T) {
	g := fresh(t)
	g.shell("bob").judges(timedSSH, "sshd")
	if host := g.decisions("sshd")[0].Host; host != "::1" && host != "127.0.0.1" {
		t.Errorf("the journal gives the remote host as %q", host)
	}
}

func TestKeyLoginThenSudo(t *testing.T) {
	g := freshWithoutPhrase(t)
	alice := g.sshWithKey("alice")
	if judged := g.decisions("sshd"); len(judged) > 0 {
		t.Errorf("a key login reached the daemon: %+v", judged)
	}
	alice.sudoTwice(g.owner, alicePassword).succeeds()
	g.decided("sudo", accepted)
	alice.sudoTwice(g.impostor, alicePassword).refused()
	g.decided("sudo", rejected)
}

func TestPlainClientIsToldWhatToDoAndTakesACode(t *testing.T) {
	g := fresh(t)
	client := g.shell("bob")
	client.pastePassword(plainSSH).declineCode("keyrhythm ssh").fails()
	client.pastePassword(plainSSH).giveCode(aliceCodes[0]).succeeds()
}

func TestSSHPasswordMethod(t *testing.T) {
	g := fresh(t)
	client := g.shell("bob")
	client.authenticate(passwordSSH+"alice@localhost true", g.owner.types(alicePassword)).fails()
	g.match(g.run("keyrhythm status alice --json"), `"codes_left":\s*8`)
	client.authenticate(passwordSSH+"bob@localhost true", g.impostor.types(bobPassword)).succeeds()
	client.authenticate("ssh bob@localhost true", g.impostor.types(bobPassword)).succeeds()
}

func TestConsoleTypingNeverLetsSSHIn(t *testing.T) {
	g := fresh(t)
	inside := g.sshWithKey("alice")
	for _, attempt := range []struct {
		client          *terminal
		command, prompt string
	}{
		{g.shell("bob"), plainSSH, codePrompt},
		{g.shell("bob"), passwordSSH + "alice@localhost true", `\[status 255\]`},
		{inside, "sudo true", phrasePrompt},
	} {
		attempt.client.start(attempt.command)
		attempt.client.prompt(passwordPrompt)
		// The entry lies unclaimed, as when a locker has yet to call PAM.
		g.console(aliceConsole).authenticate("read -rsp Password:", g.owner.types(alicePassword))
		attempt.client.paste(alicePassword.text)
		attempt.client.prompt(attempt.prompt)
	}
}

func TestReplayedRhythmAnswerIsRefused(t *testing.T) {
	g := fresh(t)
	client := g.shell("bob")
	connect := func() (nonce string) {
		request, ok := remote.ParsePrompt(client.pastePassword(plainSSH).prompt(codePrompt))
		if !ok {
			t.Fatal("the server did not ask for a rhythm")
		}
		return request.Nonce
	}
	answer := remote.Answer{Entry: g.owner.types(alicePassword).entry.PressesOnly()}
	recorded := string(answer.Format(connect()))
	client.paste(recorded)
	client.succeeds()

	connect()
	client.paste(recorded)
	client.fails()
	g.decidedFor("sshd", refused, "stale-timing-from-client")
	client.paste(string(answer.Format(connect())))
	client.refused()
	g.decidedFor("sshd", rejected, "replay")
}

func TestThrottleIsSharedWithLocalLogins(t *testing.T) {
	g := freshWithoutPhrase(t)
	alice, client := g.console(aliceConsole), g.shell("bob")
	for try := range 11 { // ssh keeps four tries of its own
		if try < 7 {
			alice.sudo(g.impostor.types(alicePassword)).refused()
		} else {
			client.authenticate(timedSSH, g.impostor.types(alicePassword)).refused()
		}
	}
	g.run("systemctl restart keyrhythmd")
	const locked = "too many rejections"
	g.match(g.warnedOnce(lockedOutID), `"KEYRHYTHM_SERVICE":"sshd"`)

	// A code at the keyboard gives a remote thief no new tries.
	alice.pastePassword("sudo true").giveCode(aliceCodes[0]).succeeds()
	g.ownerPasses(alicePassword)
	client.authenticate(timedSSH, g.owner.types(alicePassword)).declineCode(locked).fails()

	g.run("keyrhythm unlock alice")
	client.authenticate(timedSSH, g.owner.types(alicePassword)).succeeds()
}

func TestTerminalIsRestored(t *testing.T) {
	g := fresh(t)
	alice := g.sshWithKey("alice")
	// One command line, because the shell resets the terminal at its own prompt.
	g.write("/usr/local/bin/checked-sudo", `trap : INT; before=$(stty -g); ! sudo true && test "$(stty -g)" = "$before"`)
	for _, ending := range []string{"Map\x03", "Map"} { // Ctrl-C, and walking away
		alice.pastePassword("sh /usr/local/bin/checked-sudo").prompt(phrasePrompt)
		alice.send(ending)
		g.lacks(alice.succeeds(), "Map")
	}
}

func TestScriptsNeverHang(t *testing.T) {
	g := fresh(t)
	script := fmt.Sprintf("echo %s | sudo -S true", alicePassword.text)
	alice := g.sshWithKey("alice")
	alice.start("ssh localhost '" + script + "'")
	shown := alice.expect(`\[status \d+\]`)
	g.match(shown, `keyrhythm: Your typing cannot be timed from here.*Use a terminal.*\[status 1\]`)
	g.lacks(shown, sudosOwnError)
	alice.start(script)
	alice.expect(phrasePrompt)
	shown = alice.expect(`\[status \d+\]`)
	g.match(shown, `keyrhythm: No answer was typed.*\[status 1\]`)
	g.lacks(shown, sudosOwnError)
}

func TestEnrollmentOverSSHWithNoInputDevice(t *testing.T) {
	g := fresh(t)
	g.run("systemctl stop keyrhythmd; rm -r /dev/input; systemctl start keyrhythmd")
	bob := g.sshWithKey("bob")
	bob.enrollWithPhrase("keyrhythm enroll", g.owner, bobPassword)
	g.match(g.run("keyrhythm status bob --json"), `"trial"`)
	bob.completes("sudo true", g.owner, bobPassword)
	g.await(`keyrhythm status bob --json | grep '"enforced"'`)

	const login = "keyrhythm ssh bob@localhost true"
	client := g.shell("alice")
	client.completes(login, g.owner, bobPassword)
	client.authenticate(login, g.impostor.types(bobPassword)).refused()
	g.decided("sshd", rejected)
}

func TestEnrollWarnsOfStockSSHDConfiguration(t *testing.T) {
	g := freshWithoutPhrase(t)
	g.run("rm /etc/ssh/sshd_config.d/e2e.conf")
	root := g.console(rootConsole)
	root.start("keyrhythm enroll bob")
	root.prompt("warning:.*KbdInteractiveAuthentication.*" + passwordPrompt)
}

func TestRemotePolicy(t *testing.T) {
	g := fresh(t)
	client := g.shell("bob")
	g.configure("[remote_for.user]\nalice = \"skip\"\n")
	client.pastePassword(plainSSH).succeeds()
	g.decided("sshd", skipped)

	g.configure("remote = \"deny\"\n")
	client.authenticate(timedSSH, g.owner.types(alicePassword)).refused()
	g.ownerPasses(alicePassword)

	g.configure("remote = \"skip\"\n")
	g.impostorFails(alicePassword)
}
