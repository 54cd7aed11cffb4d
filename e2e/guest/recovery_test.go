//go:build vm

package guest

import (
	"slices"
	"testing"

	"keyrhythm/rhythm"
)

func TestAHurtHandGetsInByACodeAndRetrainsWithSetup(t *testing.T) {
	g := fresh(t)
	// Neither text is typed as it was.
	hurt := &person{func(length int) rhythm.Entry {
		entry := g.owner.next(length)
		slices.Reverse(entry[:length])
		for i := range entry {
			entry[i].Hold *= 1.5
		}
		return entry
	}}
	getty := g.console(gettyConsole).login("alice", hurt.types(alicePassword)).givePhrase(hurt)
	getty.prompt(mismatch + ".*(" + phrasePrompt + "|" + retryPrompt + ")")
	getty.paste(aliceCodes[0])
	getty.prompt(`7 left.*Run "keyrhythm setup".*` + shellPrompt)
	g.match(g.warnedOnce(bypassedID), `"KEYRHYTHM_BY":"recovery-code"`)

	getty.authenticate(setup, hurt.types(alicePassword)).follow(hurt, alicePassword, aliceCodes[1])
	getty.succeeds()
	g.match(getty.sudo(hurt.types(alicePassword)).succeeds(), "Another way of typing was added")
	g.decidedFor("sudo", accepted, "match")
	g.ownerPasses(alicePassword) // once the hand has healed
	g.impostorFails(alicePassword)
	g.console(aliceConsole).pastePassword("sudo true").giveCode(aliceCodes[0]).fails()
	g.decidedFor("sudo", refused, "wrong-code")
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
	alice.unlock(hurt.types(alicePassword)).declineCode(mismatch).staysLocked()
	g.decided("vlock", rejected)
	alice.unlock(hurt.types(alicePassword)).giveCode(aliceCodes[0]).succeeds()
	g.decidedFor("vlock", accepted, "recovery-code")
}

func TestRenamedAccountStaysEnrolled(t *testing.T) {
	g := fresh(t)
	g.run("loginctl terminate-user alice")
	g.await("usermod -l alicia alice")
	getty := g.console(gettyConsole)
	getty.login("alicia", g.impostor.types(alicePassword)).declinePhrase(mismatch).prompt(loginPrompt)
	g.decided("login", rejected)

	g.run("keyrhythm unlock alicia")
	getty.login("alicia", g.owner.types(alicePassword)).prompt(shellPrompt)
	g.decided("login", accepted)
	getty.sudo(g.impostor.types(alicePassword)).refused()
	g.decided("sudo", rejected)
}
