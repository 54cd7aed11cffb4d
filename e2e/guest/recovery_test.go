//go:build vm

package guest

import (
	"testing"
	"time"
)

func TestHurtHandIsRetrainedAtLogin(t *testing.T) {
	g := freshWithoutPhrase(t)
	hurt := g.badDay
	getty := g.console(gettyConsole)
	for range 2 {
		g.lacks(getty.login("alice", hurt.types(alicePassword)).prompt(loginPrompt), "keyrhythm")
	}
	getty = g.console("tty4") // a new login process, with all of its 60 s
	getty.login("alice", hurt.types(alicePassword)).giveCode(aliceCodes[0]).skip(`7 left.*` + unlockPrompt)
	getty.retrainSlowly(hurt)
	g.match(g.warnedOnce(bypassedID), `"KEYRHYTHM_BY":"recovery-code"`)

	getty.sudo(hurt.types(alicePassword)).succeeds()
	g.decidedFor("sudo", accepted, "match")
	g.ownerPasses(alicePassword) // once the hand has healed
	g.impostorFails(alicePassword)
	g.console(aliceConsole).pastePassword("sudo true").giveCode(aliceCodes[0]).fails()
	g.decidedFor("sudo", refused, "wrong-code")
}

// retrainSlowly gives six entries, the last after 30 s, and then stalls. The prompt's
// usual 30 s would outlast login, which gives up after 60 s, so it has to end sooner.
func (t *terminal) retrainSlowly(typist *person) {
	t.g.Helper()
	late := time.After(30 * time.Second)
	for range 5 {
		t.answer(entryPrompt, typist.types(alicePassword))
	}
	<-late
	t.answer(entryPrompt, typist.types(alicePassword))
	t.g.match(t.expect(shellPrompt+"|"+loginPrompt), shellPrompt)
}

// codeAtGetty gives getty alice's name, her password with no typing, and a recovery code.
func (g *guest) codeAtGetty() *terminal {
	g.Helper()
	getty := g.console(gettyConsole)
	getty.paste("alice")
	getty.prompt(passwordPrompt)
	getty.paste(alicePassword.text)
	return getty.giveCode(aliceCodes[0])
}

// lock runs vlock without the setuid bit that Debian gives it, as desktop lockers run.
func (t *terminal) lock() {
	t.g.Helper()
	t.g.run("chmod u-s /usr/sbin/vlock-main")
	t.start("vlock")
}

func (t *terminal) unlock(typed line) *terminal {
	t.g.Helper()
	t.expect(`to unlock\.$`)
	t.paste("")
	t.answer(`alice's `+passwordPrompt, typed)
	return t
}

// staysLocked also passes over vlock's offer to let root in.
func (t *terminal) staysLocked() {
	t.g.Helper()
	t.prompt(`root's ` + passwordPrompt)
	t.paste("")
}

func TestLocker(t *testing.T) {
	g := freshWithoutPhrase(t)
	alice := g.console(aliceConsole)
	alice.lock()
	alice.unlock(g.owner.types(alicePassword)).succeeds()
	g.decided("vlock", accepted)

	hurt := g.badDay
	alice.lock()
	alice.unlock(hurt.types(alicePassword)).staysLocked()
	g.decided("vlock", rejected)

	// A code given on another console opens a locker that cannot ask for one.
	getty := g.codeAtGetty()
	getty.prompt(unlockPrompt)
	getty.paste("yes")
	getty.skipEntries().prompt(shellPrompt)
	getty.sudo(hurt.types(alicePassword)).fails() // it opens nothing else
	g.decided("sudo", rejected)
	g.console(aliceConsole).unlock(hurt.types(alicePassword)).succeeds()
	g.decidedFor("vlock", accepted, "console-unlock")

	alice.lock()
	alice.unlock(hurt.types(alicePassword)).staysLocked() // and only once
	g.decided("vlock", rejected)
}

func TestRenamedAccountStaysEnrolled(t *testing.T) {
	g := fresh(t)
	g.run("loginctl terminate-user alice")
	g.await("usermod -l alicia alice")
	getty := g.console(gettyConsole)
	getty.login("alicia", g.impostor.types(alicePassword)).declineCode("name or uid has changed").prompt(loginPrompt)

	g.run("keyrhythm unlock alicia")
	getty.login("alicia", g.owner.types(alicePassword)).prompt(shellPrompt)
	g.decided("login", accepted)
	getty.sudo(g.impostor.types(alicePassword)).refused()
	g.decided("sudo", rejected)
}
