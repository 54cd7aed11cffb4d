//go:build vm

package guest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var releasedFiles = flag.String("released", "", "the `packages` of the releases, with spaces between them")

func TestUpgradeFromEachRelease(t *testing.T) {
	for file := range strings.FieldsSeq(*releasedFiles) {
		if _, err := os.Stat(file); err != nil {
			t.Skip("the releases are built from git's history, which this checkout lacks")
		}
		t.Run(filepath.Base(file), func(t *testing.T) { upgradeFrom(t, file) })
	}
}

func upgradeFrom(t *testing.T, released string) {
	g := freshWithoutPhrase(t)
	g.upload(released, "/root/released.deb")
	g.run(dpkg + "--purge keyrhythm;" + dpkg + "--install /root/released.deb; cp /usr/bin/keyrhythm /opt/keyrhythm")
	g.configure("strictness = \"balanced\"\n")
	root := g.console(rootConsole).authenticate("keyrhythm enroll alice", g.owner.types(alicePassword))
	root.giveEntries(g.owner, alicePassword)
	if compile(phraseOffer).MatchString(root.expect(anyPrompt)) { // the first release had no phrase
		root.paste("")
	}
	codes := recoveryCode.FindAllString(root.succeeds(), -1)

	// Both load the old module now, and call it after the upgrade.
	g.console(gettyConsole).login("bob", g.impostor.types(bobPassword)).prompt(shellPrompt)
	for console, command := range map[string]string{gettyConsole: "su alice -c true", aliceConsole: "sudo true"} {
		g.console(console).start(command)
		g.console(console).prompt(passwordPrompt)
	}
	g.run("keyrhythm grant alice") // which then came with no codes
	g.run(dpkg + "--force-confold --install /root/keyrhythm.deb")
	g.run("for program in su sudo; do grep 'pam_keyrhythm.so.*(deleted)' /proc/$(pgrep -ox $program)/maps; done")
	g.match(g.run("cat /etc/pam.d/common-auth"), `requisite pam_keyrhythm`)
	g.match(g.run("keyrhythm doctor"), "old-grant:alice")

	alice := g.console(aliceConsole)
	alice.answer(passwordPrompt, g.owner.types(alicePassword))
	alice.succeeds()
	g.decided("sudo", accepted)
	g.shell("bob").judges("/opt/"+timedSSH, "sshd")
	thief := g.console(gettyConsole)
	thief.answer(passwordPrompt, g.impostor.types(alicePassword))
	thief.refused()
	g.decided("su", rejected)

	g.console(aliceConsole).pastePassword("sudo true").giveCode(codes[0]).succeeds()
	g.ownerPasses(alicePassword)
}
