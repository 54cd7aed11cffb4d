//go:build vm

package guest

import "testing"

const dpkg = "DEBIAN_FRONTEND=noninteractive dpkg "

func TestFreshInstall(t *testing.T) {
	g := fresh(t)
	g.run("keyrhythm doctor")
	g.run(dpkg + "--purge keyrhythm; test ! -e /var/lib/keyrhythm; test ! -e /etc/keyrhythm")
	g.run("rm /etc/ssh/sshd_config.d/e2e.conf; " + dpkg + "--install /root/keyrhythm.deb")
	t.Log(g.run("keyrhythm doctor"))
	g.lacks(g.run("ls -l /proc/$("+daemonPID+")/fd"), "/dev/input")
	g.console(aliceConsole).sudo(g.impostor.types(alicePassword)).succeeds()
}

func TestUpgradeKeepsProfiles(t *testing.T) {
	g := fresh(t)
	g.configure("strictness = \"strict\"\n")
	g.upload(*upgradeFile, "/root/upgrade.deb")
	g.run(dpkg + "--install /root/upgrade.deb")
	g.match(g.run("keyrhythm --version; /proc/$("+daemonPID+")/exe --version"), `\+upgrade.*\+upgrade`)
	g.match(g.run("keyrhythm status alice --json"), `"strict".*"codes_left":\s*8`)
	g.ownerPasses(alicePassword)
	g.impostorFails(alicePassword)
}

func TestRemovalRestoresTheStack(t *testing.T) {
	g := fresh(t)
	g.run(dpkg + "--remove keyrhythm")
	g.run("diff -r --exclude=keyrhythm /root/stock-pam.d /etc/pam.d")
	g.refuses("pgrep keyrhythmd")
	g.console(aliceConsole).sudo(g.impostor.types(alicePassword)).succeeds()

	g.run(dpkg + "--install /root/keyrhythm.deb")
	g.ownerPasses(alicePassword)
	g.impostorFails(alicePassword)
}

func TestRemovalWaitsForLinesAddedByHand(t *testing.T) {
	g := fresh(t)
	g.run("echo 'auth required pam_keyrhythm.so' >>/etc/pam.d/login")
	g.match(g.refuses(dpkg+"--remove keyrhythm"), "not removed.*/etc/pam.d/login")
	g.impostorFails(alicePassword)
}
