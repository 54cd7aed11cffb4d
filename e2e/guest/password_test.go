//go:build vm

package guest

import "testing"

var newPassword = onUSKeyboard("Spruce5dawn")

const (
	currentPrompt = `Current password:$`
	oldPrompt     = `Previous password or recovery code:$`
	changed       = "Your password has changed"
)

func (t *terminal) chooseNewPassword() {
	t.g.Helper()
	t.answer(`New password:$`, t.g.owner.types(newPassword))
	t.answer(`Retype new password:$`, t.g.owner.types(newPassword))
}

func TestPasswd(t *testing.T) {
	g := fresh(t)
	alice := g.console(aliceConsole)
	alice.start("passwd")
	alice.answer(currentPrompt, g.owner.types(alicePassword))
	alice.chooseNewPassword()
	g.match(alice.succeeds(), `Run "keyrhythm setup"`)
	alice.completes(setup, g.owner, newPassword)
	g.ownerPasses(newPassword)
	g.impostorFails(newPassword)
}

func TestExpiredPasswordAtLogin(t *testing.T) {
	g := fresh(t)
	g.run("passwd --expire alice")
	getty := g.console(gettyConsole).login("alice", g.owner.types(alicePassword))
	getty.answer(currentPrompt, g.owner.types(alicePassword))
	getty.chooseNewPassword()
	getty.prompt(shellPrompt)

	// Until the new password's rhythm is known, the phrase stands in for it.
	getty.sudo(g.owner.types(newPassword)).givePhrase(g.owner).succeeds()
	g.decidedFor("sudo", accepted, "match")
	getty.sudo(g.impostor.types(newPassword)).rejectsPhrase().fails()
	g.decidedFor("sudo", rejected, "mismatch")
}

func TestRootsPasswdThenTheOldPassword(t *testing.T) {
	g := freshWithoutPhrase(t)
	root := g.console(rootConsole)
	root.start("passwd alice")
	root.chooseNewPassword()
	g.match(root.succeeds(), "also needs the previous password")

	alice := g.console(aliceConsole).sudo(g.owner.types(newPassword))
	alice.answer(oldPrompt, g.owner.types(alicePassword))
	alice.succeeds()
	alice.setUpByCode(g.owner, newPassword, aliceCodes[0])
	g.ownerPasses(newPassword)
}

func TestUsermodThenACode(t *testing.T) {
	g := freshWithoutPhrase(t)
	g.run("echo bob:" + newPassword.text + ` | chpasswd; usermod -p "$(getent shadow bob | cut -d: -f2)" alice`)
	alice := g.console(aliceConsole).sudo(g.impostor.types(newPassword))
	alice.answer(oldPrompt, g.impostor.types(alicePassword))
	alice.refused()
	g.decided("sudo", rejected)

	alice.sudo(g.owner.types(newPassword)).giveCode(aliceCodes[0]).succeeds()
	alice.setUpByCode(g.owner, newPassword, aliceCodes[1])
	g.ownerPasses(newPassword)
}

func TestChpasswdThenAGrant(t *testing.T) {
	g := freshWithoutPhrase(t)
	g.run("echo alice:" + newPassword.text + " | chpasswd")
	alice := g.console(aliceConsole)
	alice.sudo(g.owner.types(newPassword)).declineCode(changed).fails()

	codes := recoveryCode.FindAllString(g.run("keyrhythm grant alice"), -1)
	alice.sudo(g.impostor.types(newPassword)).declineCode(changed).fails()
	alice.sudo(g.owner.types(newPassword)).giveCode(codes[0]).succeeds()
	g.decidedFor("sudo", accepted, "grant-code")
	alice.setUpByCode(g.owner, newPassword, codes[1])
	g.ownerPasses(newPassword)
	g.impostorFails(newPassword)
}
