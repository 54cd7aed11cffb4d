//go:build vm

package guest

import "testing"

var newPassword = onUSKeyboard("Spruce5dawn")

const (
	currentPrompt = `Current password:$`
	oldPrompt     = `Old password or recovery code:$`
)

func (t *terminal) chooseNewPassword() {
	t.g.Helper()
	t.answer(`New password:$`, t.g.owner.types(newPassword))
	t.answer(`Retype new password:$`, t.g.owner.types(newPassword))
}

// finishEntries answers as many entry prompts as come before the shell's.
func (t *terminal) finishEntries() (screen string) {
	t.g.Helper()
	for range enrollmentEntries + 1 {
		if screen = t.prompt(entryPrompt + "|" + shellPrompt); !compile(entryPrompt).MatchString(screen) {
			return screen
		}
		t.answer(entryPrompt, t.g.owner.types(newPassword))
	}
	t.g.Fatal("the entry prompts do not end")
	return ""
}

// skipEntries leaves the new password's rhythm to be learned over the next logins.
func (t *terminal) skipEntries() *terminal {
	t.g.Helper()
	t.prompt(entryPrompt)
	t.paste("")
	return t
}

func TestPasswd(t *testing.T) {
	g := fresh(t)
	alice := g.console(aliceConsole)
	alice.start("passwd")
	alice.answer(currentPrompt, g.owner.types(alicePassword))
	alice.chooseNewPassword()
	g.match(alice.finishEntries(), `\[status 0\]`)
	g.ownerPasses(newPassword)
	g.impostorFails(newPassword)
}

func TestPasswdIsNoWayRound(t *testing.T) {
	g := fresh(t)
	before := g.run("getent shadow alice")
	alice := g.console(aliceConsole)
	alice.start("passwd")
	alice.answer(currentPrompt, g.impostor.types(alicePassword))
	alice.fails()
	g.decided("passwd", rejected)
	if g.run("getent shadow alice") != before {
		t.Error("the impostor changed the password")
	}
}

func TestExpiredPasswordAtLogin(t *testing.T) {
	g := fresh(t)
	g.run("passwd --expire alice")
	getty := g.console(gettyConsole).login("alice", g.owner.types(alicePassword))
	getty.answer(currentPrompt, g.owner.types(alicePassword))
	getty.chooseNewPassword()
	getty.finishEntries()
	g.ownerPasses(newPassword)
	g.impostorFails(newPassword)
}

func TestRootsPasswdThenTheOldPassword(t *testing.T) {
	g := fresh(t)
	root := g.console(rootConsole)
	root.start("passwd alice")
	root.chooseNewPassword()
	root.succeeds()

	alice := g.console(aliceConsole).sudo(g.owner.types(newPassword))
	alice.answer(oldPrompt, g.owner.types(alicePassword))
	g.match(alice.finishEntries(), `\[status 0\]`)
	g.ownerPasses(newPassword)
}

func TestUsermodThenACode(t *testing.T) {
	g := fresh(t)
	g.run("echo bob:" + newPassword.text + ` | chpasswd; usermod -p "$(getent shadow bob | cut -d: -f2)" alice`)
	alice := g.console(aliceConsole).sudo(g.impostor.types(newPassword))
	alice.answer(oldPrompt, g.impostor.types(alicePassword))
	alice.fails()
	g.decided("sudo", rejected)

	alice.sudo(g.owner.types(newPassword)).giveCode(aliceCodes[0]).skipEntries().succeeds()
	g.ownerPasses(newPassword)
}

func TestChpasswdThenAGrant(t *testing.T) {
	g := fresh(t)
	g.run("echo alice:" + newPassword.text + " | chpasswd")
	alice := g.console(aliceConsole)
	alice.sudo(g.owner.types(newPassword)).declineCode("sealed with your old password").fails()

	g.run("keyrhythm grant alice")
	alice.sudo(g.owner.types(newPassword)).skipEntries().succeeds()
	g.ownerPasses(newPassword)
}
