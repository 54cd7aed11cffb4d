//go:build vm

package guest

import "testing"

// enforcing returns the guest with the package installed under SELinux, and fails
// the test if the policy denies the daemon anything, or anyone the use of its files.
func enforcing(t *testing.T) *guest {
	t.Helper()
	needsVariant(t, "selinux")
	g := freshWithoutPhrase(t)
	g.match(g.run("getenforce"), "Enforcing")
	// Run from a service, journalctl would enter a domain that cannot read the journal.
	g.run("chcon -t bin_t /usr/bin/journalctl; sysctl kernel.printk_ratelimit=0")
	t.Cleanup(func() {
		if denials := g.try("dmesg | grep 'avc: *denied.*context=[^ ]*keyrhythm'").Output; denials != "" {
			t.Errorf("SELinux denied:\n%s", denials)
		}
	})
	return g
}

func TestSELinuxLogins(t *testing.T) {
	g := enforcing(t)
	getty := g.console(gettyConsole).login("alice", g.impostor.types(alicePassword)).declineCode(mismatch)
	g.decided("login", rejected)
	getty.login("alice", g.owner.types(alicePassword)).prompt(shellPrompt)
	g.decided("login", accepted)
	getty.paste("exit")
	getty.login("bob", g.impostor.types(bobPassword)).prompt(shellPrompt)

	getty.judges(timedSSH, "sshd")
	g.impostorFails(alicePassword)
	g.plugKeyboard()
	g.ownerPasses(alicePassword)
	g.run("systemctl reload keyrhythmd; keyrhythm doctor")
}

func TestSELinuxPasswd(t *testing.T) {
	g := enforcing(t)
	alice := g.console(aliceConsole)
	alice.start("passwd")
	alice.answer(currentPrompt, g.impostor.types(alicePassword))
	alice.refused()
	g.decided("passwd", rejected)

	alice.start("passwd")
	alice.answer(currentPrompt, g.owner.types(alicePassword))
	alice.chooseNewPassword()
	alice.succeeds()
	alice.setUpByCode(g.owner, newPassword, aliceCodes[0])
	g.ownerPasses(newPassword)
}

// Debian leaves users unconfined. A confined one's sudo runs in a domain of its own.
func TestSELinuxConfinedUser(t *testing.T) {
	g := enforcing(t)
	g.run("echo alice:staff_u:s0 >>/etc/selinux/default/seusers; chcon -R -u staff_u /home/alice")
	alice := g.console(gettyConsole).login("alice", g.owner.types(alicePassword))
	alice.prompt(shellPrompt)
	alice.start("id -Z; keyrhythm status")
	g.match(alice.succeeds(), "staff_t.*enforced")
	alice.judges("sudo true", "sudo")
}

func TestSELinuxConfinesTheDaemon(t *testing.T) {
	g := enforcing(t)
	g.match(g.run("cat /proc/$("+daemonPID+")/attr/current"), ":keyrhythmd_t:")
	g.lacks(g.run("restorecon -nRv /var/lib/keyrhythm /run/keyrhythm"), "relabel")

	// The kernel's own answer, as a mask of the permissions that one type has on a file of another.
	allowed := func(domain, file string) string {
		return g.run(`exec 3<>/sys/fs/selinux/access
			printf %s "system_u:system_r:` + domain + `:s0 system_u:object_r:` + file + `:s0 $(cat /sys/fs/selinux/class/file/index)" >&3
			cut -d' ' -f1 <&3`)
	}
	for _, access := range []struct {
		domain, file string
		some         bool
	}{
		{"keyrhythmd_t", "keyrhythm_state_t", true},
		{"keyrhythmd_t", "shadow_t", false},
		{"keyrhythmd_t", "user_home_t", false},
		{"sshd_t", "keyrhythm_marker_t", true},
		{"sshd_t", "keyrhythm_state_t", false},
	} {
		if mask := allowed(access.domain, access.file); (mask != "0") != access.some {
			t.Errorf("%s has the permissions %s on %s", access.domain, mask, access.file)
		}
	}
}

func TestSELinuxRemoval(t *testing.T) {
	g := enforcing(t)
	g.run(dpkg + "--remove keyrhythm")
	g.lacks(g.run("semodule --list-modules"), "keyrhythm")
	g.match(g.run("ls -dZ /var/lib/keyrhythm"), ":var_lib_t:")
	g.console(gettyConsole).login("alice", g.impostor.types(alicePassword)).prompt(shellPrompt)
}
