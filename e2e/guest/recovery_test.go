//go:build vm

package guest

import "testing"

// An owner with a hurt hand types like an impostor, but has the codes.
func TestRecoveryCodeAtLogin(t *testing.T) {
	g := fresh(t)
	hurt := g.impostor
	getty := g.console(gettyConsole)
	for range 2 {
		g.lacks(getty.login("alice", hurt.types(alicePassword)).prompt(loginPrompt), "keyrhythm")
	}
	getty.login("alice", hurt.types(alicePassword)).giveCode(aliceCodes[0])
	getty.prompt(`7 .*left.*` + shellPrompt)
	getty.sudo(hurt.types(alicePassword)).succeeds()
	getty.pastePassword("sudo true").giveCode(aliceCodes[0]).fails()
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
	g := fresh(t)
	alice := g.console(aliceConsole)
	alice.lock()
	alice.unlock(g.owner.types(alicePassword)).succeeds()
	g.decided("vlock", accepted)

	hurt := g.impostor
	alice.lock()
	alice.unlock(hurt.types(alicePassword)).staysLocked()
	g.decided("vlock", rejected)

	// A code given on another console opens a locker that cannot ask for one.
	getty := g.console(gettyConsole)
	getty.paste("alice")
	getty.prompt(passwordPrompt)
	getty.paste(alicePassword.text)
	getty.giveCode(aliceCodes[0]).prompt(shellPrompt)
	g.console(aliceConsole).unlock(hurt.types(alicePassword)).succeeds()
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
	getty.sudo(g.impostor.types(alicePassword)).fails()
	g.decided("sudo", rejected)
}
