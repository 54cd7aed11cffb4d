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

// finishEntries types the new password at every entry prompt up to the shell's. It skips an offer of a phrase.
func (t *terminal) finishEntries() (screen string) {
	t.g.Helper()
	for range enrollmentEntries + 2 {
		switch screen = t.prompt(entryPrompt + "|" + phraseOffer + "|" + shellPrompt); {
		case compile(entryPrompt).MatchString(screen):
			t.answer(entryPrompt, t.g.owner.types(newPassword))
		case compile(phraseOffer).MatchString(screen):
			t.paste("")
		default:
			return screen
		}
	}
	t.g.Fatal("the entry prompts do not end")
	return ""
}

// giveEnoughEntries stops at the five entries of the new password that a history needs to be relied on.
func (t *terminal) giveEnoughEntries() *terminal {
	t.g.Helper()
	const sixth = `Entry 6 of 10:$`
	for range 5 {
		if compile(sixth).MatchString(t.prompt(entryPrompt)) {
			break
		}
		t.answer(entryPrompt, t.g.owner.types(newPassword))
	}
	t.prompt(sixth)
	return t.skipEntries()
}

// skipEntries declines to give more entries, and then a phrase if one is offered.
func (t *terminal) skipEntries() *terminal {
	t.g.Helper()
	if compile(phraseOffer).MatchString(t.skip(entryPrompt).expect(anyPrompt)) {
		t.paste("")
	}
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

func TestExpiredPasswordAtLogin(t *testing.T) {
	g := fresh(t)
	g.run("passwd --expire alice")
	getty := g.console(gettyConsole).login("alice", g.owner.types(alicePassword))
	getty.answer(currentPrompt, g.owner.types(alicePassword))
	getty.chooseNewPassword()
	getty.prompt(shellPrompt) // login's 60 s leave no time for more entries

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
	alice.giveEnoughEntries().succeeds()
	g.ownerPasses(newPassword)
}

func TestUsermodThenACode(t *testing.T) {
	g := freshWithoutPhrase(t)
	g.run("echo bob:" + newPassword.text + ` | chpasswd; usermod -p "$(getent shadow bob | cut -d: -f2)" alice`)
	alice := g.console(aliceConsole).sudo(g.impostor.types(newPassword))
	alice.answer(oldPrompt, g.impostor.types(alicePassword))
	alice.fails()
	g.decided("sudo", rejected)

	alice.sudo(g.owner.types(newPassword)).giveCode(aliceCodes[0]).giveEnoughEntries().succeeds()
	g.ownerPasses(newPassword)
}

func TestChpasswdThenAGrant(t *testing.T) {
	g := freshWithoutPhrase(t)
	g.run("echo alice:" + newPassword.text + " | chpasswd")
	alice := g.console(aliceConsole)
	alice.sudo(g.owner.types(newPassword)).declineCode(changed).fails()

	g.run("keyrhythm grant alice")
	alice.sudo(g.owner.types(newPassword)).skipEntries().succeeds()
	g.decidedFor("sudo", accepted, "root-grant")
	alice.sudo(g.impostor.types(newPassword)).declineCode(changed).fails() // it was for one login

	g.run("keyrhythm grant alice")
	alice.sudo(g.owner.types(newPassword)).giveEnoughEntries().succeeds()
	g.ownerPasses(newPassword)
	g.impostorFails(newPassword)
}
