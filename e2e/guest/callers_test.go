//go:build vm

package guest

import "testing"

// judges requires that the command, run on the terminal, passes the owner and not the impostor.
func (t *terminal) judges(command, service string) {
	t.g.Helper()
	t.authenticate(command, t.g.owner.types(alicePassword)).succeeds()
	t.g.decided(service, accepted)
	t.authenticate(command, t.g.impostor.types(alicePassword)).refused()
	t.g.decided(service, rejected)
}

// Desktop terminals run under the user's manager, where logind knows of no session.
func TestSudoUnderTheUserManager(t *testing.T) {
	fresh(t).console(aliceConsole).judges("systemd-run --user --quiet --pty --wait --collect sudo true", "sudo")
}

func TestSudoInTmux(t *testing.T) {
	g := fresh(t)
	g.write("/etc/tmux.conf", "set -g status off\n")
	alice := g.console(aliceConsole)
	alice.paste("tmux")
	alice.prompt(shellPrompt)
	// tmux redraws only what changed, so it has to learn that the screen was cleared.
	alice.judges("clear; sudo true", "sudo")
}

// The agent built into Debian 12's pkexec fails whatever the password, so another is started.
func TestPkexec(t *testing.T) {
	g := fresh(t)
	g.run("gpasswd -d bob sudo") // or polkit asks which administrator
	g.write("/usr/local/bin/polkit-true", `
		pkttyagent --process $$ &
		trap "kill $!" EXIT
		# Until the agent has registered, pkexec ends with 127 and no prompt.
		until pkexec --disable-internal-agent true 2>~/pkexec.log; do
			grep -q 'No authentication agent' ~/pkexec.log || exit 1
		done`)
	g.console(aliceConsole).judges("sh /usr/local/bin/polkit-true", "polkit-1")
}

func TestAnotherUserLoopingSuNeverCatchesTheEntry(t *testing.T) {
	g := fresh(t)
	// bob knows the password, and asks while alice's entry lies unclaimed.
	g.run(`systemd-run --unit=thief --nice=19 --uid=bob sh -c '
		for try in $(seq 100); do echo ` + alicePassword.text + ` | su alice -c "touch /tmp/stolen" & sleep 1; done'`)
	alice := g.console(aliceConsole)
	alice.start("sudo true")
	alice.typeUntil(g.owner.types(alicePassword), "ret")
	g.refuses("echo " + alicePassword.text + " | setpriv --reuid bob timeout 1.5 su alice -c true")
	alice.paste("")
	alice.succeeds()
	g.decided("sudo", accepted)

	g.run("systemctl stop thief; test ! -e /tmp/stolen")
	tries := g.decisions("su")
	for _, try := range tries {
		if try.Verdict == accepted || try.Verdict == rejected {
			t.Errorf("bob's su was judged on somebody's keys: %+v", try)
		}
	}
	if len(tries) == 0 {
		t.Error("bob's su never reached the daemon")
	}
}
