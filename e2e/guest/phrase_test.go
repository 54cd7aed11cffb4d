//go:build vm

package guest

import "testing"

// rejectsPhrase has the thief type the phrase, see it rejected, and give up.
func (t *terminal) rejectsPhrase() *terminal {
	t.g.Helper()
	return t.givePhrase(t.g.impostor).skip(mismatch + ".*(" + phrasePrompt + "|" + retryPrompt + ")")
}

// onlyOwnerByPhrase requires that a command that asks for the phrase passes the owner on a bad day, and not the thief.
func (t *terminal) onlyOwnerByPhrase(command, service string) {
	g := t.g
	g.Helper()
	t.authenticate(command, g.badDay.types(alicePassword)).givePhrase(g.owner).succeeds()
	g.decidedFor(service, accepted, "match")
	t.authenticate(command, g.impostor.types(alicePassword)).rejectsPhrase().fails()
	g.decidedFor(service, rejected, "mismatch")
	g.run("keyrhythm unlock alice") // or the thief's entries would count against the next login
}

func TestBadDayAtTheKeyboard(t *testing.T) {
	g := fresh(t)
	getty := g.console(gettyConsole)
	g.lacks(getty.login("alice", g.owner.types(wrongPassword)).prompt(loginPrompt), "keyrhythm|"+alicePhrase.text)
	getty.login("alice", g.impostor.types(alicePassword)).rejectsPhrase().prompt("Login incorrect.*" + loginPrompt)
	g.decidedFor("login", rejected, "mismatch")
	g.run("keyrhythm unlock alice")
	getty.login("alice", g.badDay.types(alicePassword)).givePhrase(g.owner).prompt(shellPrompt)
	g.decidedFor("login", accepted, "match")

	getty.onlyOwnerByPhrase("sudo true", "sudo")
	getty.onlyOwnerByPhrase("su alice -c true", "su")
	g.ownerPasses(alicePassword) // the bad day has not spoiled her profile
	g.match(g.run("keyrhythm status alice --json"), `"codes_left":\s*8`)
}

func TestBadDayAtPasswd(t *testing.T) {
	g := fresh(t)
	before := g.run("getent shadow alice")
	alice := g.console(aliceConsole)
	alice.start("passwd")
	alice.answer(currentPrompt, g.impostor.types(alicePassword))
	alice.rejectsPhrase().fails()
	g.decidedFor("passwd", rejected, "mismatch")
	if g.run("getent shadow alice") != before {
		t.Fatal("the thief changed the password")
	}
	g.run("keyrhythm unlock alice")

	alice.start("passwd")
	alice.answer(currentPrompt, g.badDay.types(alicePassword))
	alice.givePhrase(g.owner).chooseNewPassword()
	alice.succeeds()
	alice.completes(setup, g.owner, newPassword)
	g.ownerPasses(newPassword)
}

func TestBadDayOverSSH(t *testing.T) {
	g := fresh(t)
	g.shell("bob").onlyOwnerByPhrase(timedSSH, "sshd")
	g.sshWithKey("alice").onlyOwnerByPhrase("sudo true", "sudo")
}

func TestChpasswdThenThePhrase(t *testing.T) {
	g := fresh(t)
	g.match(g.run("echo alice:"+newPassword.text+" | chpasswd"), "also needs the phrase")
	alice := g.console(aliceConsole)
	alice.sudo(g.impostor.types(newPassword)).rejectsPhrase().fails()
	g.decidedFor("sudo", rejected, "mismatch")
	g.run("keyrhythm unlock alice")

	alice.sudo(g.owner.types(newPassword)).prompt(changed + ".*" + phrasePrompt)
	g.match(alice.givePhrase(g.owner).succeeds(), `Run "keyrhythm setup"`)
	g.decidedFor("sudo", accepted, "match")
	alice.completes(setup, g.owner, newPassword)
	g.ownerPasses(newPassword)
	g.impostorFails(newPassword)
}

func TestPasteThenThePhraseWithTypos(t *testing.T) {
	g := fresh(t)
	alice := g.console(aliceConsole)
	// One typo is corrected, and one is not.
	mistyped := func(typist *person) line { return typist.types(alicePhrase.with(21, stroke{key: "t"})).withTypo(9) }
	alice.pastePassword("sudo true").answer(noTyping+".*"+phrasePrompt, mistyped(g.owner))
	alice.succeeds()
	g.decidedFor("sudo", accepted, "match")

	alice.pastePassword("sudo true").prompt(phrasePrompt)
	alice.paste(alicePhrase.text)
	alice.answer(noTyping+".*"+phrasePrompt, mistyped(g.impostor))
	alice.declinePhrase(mismatch).fails()
	g.decidedFor("sudo", rejected, "mismatch")
}
