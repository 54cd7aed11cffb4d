//go:build vm

package guest

import (
	"fmt"
	"strings"
	"testing"
)

// carol is in the LDAP directory, and dave belongs to systemd-homed.
var (
	carolPassword = onUSKeyboard("Harbor3lights")
	davePassword  = onUSKeyboard("Cobalt8field")
)

const (
	ldapAdmin        = "-x -H ldap://127.0.0.1 -D cn=admin,dc=guest -w admin"
	sssCurrentPrompt = `Current Password:$`
	directoryConsole = "tty4"
)

func (g *guest) addLDAPUser(name string, uid int, secret password) {
	g.Helper()
	g.write("/root/user.ldif", fmt.Sprintf(`dn: uid=%[1]s,dc=guest
objectClass: account
objectClass: posixAccount
cn: %[1]s
uidNumber: %[2]d
gidNumber: 100
homeDirectory: /home/%[1]s
loginShell: /bin/bash
`, name, uid))
	g.run(fmt.Sprintf(`ldapadd %s -f /root/user.ldif
		install -d -o %[2]s /home/%[2]s
		echo '%[2]s ALL=(ALL) ALL' >/etc/sudoers.d/%[2]s`, ldapAdmin, name))
	g.setLDAPPassword(name, secret, false)
}

// setLDAPPassword changes a password where PAM does not see it, as a helpdesk does.
func (g *guest) setLDAPPassword(name string, secret password, mustChange bool) {
	g.Helper()
	g.run(fmt.Sprintf(`ldappasswd %[1]s -s %[2]s uid=%[3]s,dc=guest
		printf '%%s\n' 'dn: uid=%[3]s,dc=guest' 'replace: pwdReset' 'pwdReset: %[4]s' | ldapmodify %[1]s`,
		ldapAdmin, secret.text, name, strings.ToUpper(fmt.Sprint(mustChange))))
}

func (g *guest) requireLDAPPassword(name string, secret password) {
	g.Helper()
	g.run(fmt.Sprintf("ldapwhoami -x -H ldap://127.0.0.1 -D uid=%s,dc=guest -w %s", name, secret.text))
}

var carolEnrolled = &snapshot{name: "carol", parent: enrolled, prepare: func(g *guest) {
	g.addLDAPUser("carol", 5001, carolPassword)
	g.console(rootConsole).enrollWithPhrase("keyrhythm enroll carol", g.owner, carolPassword)
	g.console(rootConsole).clear()
	carol := g.console(directoryConsole).login("carol", g.owner.types(carolPassword))
	carol.prompt(shellPrompt)
	carol.clear()
}}

// withCarol returns the guest just after carol enrolled and logged in, and her shell.
func withCarol(t *testing.T) (*guest, *terminal) {
	t.Helper()
	needsVariant(t, "directory")
	g := carolEnrolled.restore(t)
	return g, g.console(directoryConsole)
}

// sudoJudges requires that the password lets in the owner, and not the impostor.
func (t *terminal) sudoJudges(secret password) {
	t.g.Helper()
	t.sudo(t.g.owner.types(secret)).succeeds()
	t.g.decided("sudo", accepted)
	t.sudo(t.g.impostor.types(secret)).refused()
	t.g.decided("sudo", rejected)
}

// changeLDAPPassword answers exactly the three prompts that passwd has without keyrhythm.
func (t *terminal) changeLDAPPassword(typist *person, from, to password) *terminal {
	t.g.Helper()
	t.answer(sssCurrentPrompt, typist.types(from))
	t.answer(`New password:$`, typist.types(to))
	t.answer(`Retype new password:$`, typist.types(to))
	return t
}

func TestDirectoryPasswd(t *testing.T) {
	g, carol := withCarol(t)
	g.run("keyrhythm doctor")
	carol.start("passwd")
	carol.changeLDAPPassword(g.impostor, carolPassword, newPassword).refused()
	g.decided("passwd", rejected)
	g.requireLDAPPassword("carol", carolPassword)

	// pam_pwquality turns down the first choice.
	carol.start("passwd")
	carol.answer(sssCurrentPrompt, g.owner.types(carolPassword))
	carol.answer(`New password:$`, g.owner.types(onUSKeyboard("short")))
	carol.chooseNewPassword()
	carol.succeeds()
	g.requireLDAPPassword("carol", newPassword)
	carol.completes(setup, g.owner, newPassword)
	carol.sudoJudges(newPassword)
}

func TestDirectoryRefusesTheNewPassword(t *testing.T) {
	g, carol := withCarol(t)
	for _, tooShort := range []string{"Zinc4owl", "Quilt6jam"} {
		carol.start("passwd")
		carol.changeLDAPPassword(g.owner, carolPassword, onUSKeyboard(tooShort)).fails()
	}
	carol.sudoJudges(carolPassword)
}

func TestDirectoryChangesThePassword(t *testing.T) {
	g, carol := withCarol(t)
	g.setLDAPPassword("carol", newPassword, false)
	carol.sudo(g.impostor.types(newPassword)).givePhrase(g.impostor)
	carol.refused()
	g.decided("sudo", rejected)

	carol.sudo(g.owner.types(newPassword)).givePhrase(g.owner)
	carol.succeeds()
	g.decided("sudo", accepted)
	carol.completes(setup, g.owner, newPassword)
	carol.sudoJudges(newPassword)
}

func TestDirectoryExpiredPassword(t *testing.T) {
	g, _ := withCarol(t)
	g.setLDAPPassword("carol", carolPassword, true)
	getty := g.console(gettyConsole).login("carol", g.owner.types(carolPassword))
	getty.changeLDAPPassword(g.owner, carolPassword, newPassword).prompt(shellPrompt)
	g.requireLDAPPassword("carol", newPassword)
	g.lacks(g.run("keyrhythm report"), "new password")
}

// SSSD and pam_pwquality are in the stack that these changes go through.
func TestDirectoryLeavesOthersAlone(t *testing.T) {
	g, _ := withCarol(t)
	g.addLDAPUser("erin", 5002, bobPassword)
	erin := g.console(gettyConsole).login("erin", g.impostor.types(bobPassword))
	erin.prompt(shellPrompt)
	erin.start("passwd")
	erin.changeLDAPPassword(g.impostor, bobPassword, newPassword).succeeds()

	alice := g.console(aliceConsole)
	alice.start("passwd")
	alice.answer(currentPrompt, g.impostor.types(alicePassword))
	alice.refused()
	alice.start("passwd")
	alice.answer(currentPrompt, g.owner.types(alicePassword))
	alice.chooseNewPassword()
	alice.succeeds()
	alice.setUpByCode(g.owner, newPassword, aliceCodes[0])
	alice.sudoJudges(newPassword)

	root := g.console(rootConsole)
	root.start("passwd alice")
	root.chooseNewPassword()
	root.succeeds()
	g.run("echo alice:" + alicePassword.text + " | chpasswd")
}

func TestDirectoryOutage(t *testing.T) {
	needsVariant(t, "directory")
	for name, outage := range map[string]string{
		"server stopped": "systemctl stop ldap",
		"SSSD stopped":   "systemctl stop sssd; rm -f /var/lib/sss/mc/*",
		"SSSD frozen":    "systemctl freeze sssd sssd-nss; rm -f /var/lib/sss/mc/*",
	} {
		t.Run(name, func(t *testing.T) {
			g, _ := withCarol(t)
			g.configure("[strictness_for.group]\nengineers = \"strict\"\n")
			g.run(outage)
			g.match(g.run("timeout 20 keyrhythm status carol"), "enforced")
			g.run("for command in 'grant carol' 'unlock carol' list report; do timeout 20 keyrhythm $command; done")
			if name != "SSSD frozen" { // which holds up login and sudo themselves
				g.console(gettyConsole).login("bob", g.impostor.types(bobPassword)).prompt(shellPrompt)
				g.ownerPasses(alicePassword)
			}
		})
	}
}

func TestDirectoryHomed(t *testing.T) {
	needsVariant(t, "directory")
	g := freshWithoutPhrase(t)
	// systemd-homed does not bring SSSD or pam_pwquality with it.
	g.run("DEBIAN_FRONTEND=noninteractive pam-auth-update --disable sss pwquality")
	g.run("NEWPASSWORD=" + davePassword.text + " homectl create dave --storage=directory --shell=/bin/bash --member-of=sudo")
	dave := g.console(gettyConsole).login("dave", g.owner.types(davePassword))
	dave.prompt(shellPrompt)
	dave.completes(setup, g.owner, davePassword)
	dave.sudo(g.owner.types(davePassword)).succeeds()
	g.await(`keyrhythm status dave --json | grep '"enforced"'`)
	dave.sudoJudges(davePassword)
	g.run("keyrhythm doctor")

	// systemd-homed asks for the new password first.
	change := func(current line) *terminal {
		dave.start("passwd")
		dave.chooseNewPassword()
		dave.answer(currentPrompt, current)
		return dave
	}
	change(g.impostor.types(davePassword)).refused()
	g.decided("passwd", rejected)
	// systemd-homed would ask again after a wrong password, and take the right one unjudged.
	change(g.impostor.types(wrongPassword)).refused()
	g.run("PASSWORD=" + davePassword.text + " homectl authenticate dave")

	change(g.owner.types(davePassword)).follow(g.owner, davePassword, "")
	dave.succeeds()
	dave.completes(setup, g.owner, newPassword)
	dave.sudoJudges(newPassword)
}
