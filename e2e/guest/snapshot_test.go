//go:build vm

package guest

import (
	"fmt"
	"regexp"
	"testing"
)

// alice is enrolled and bob is not. Both may use sudo.
var (
	alicePassword = onUSKeyboard("Maple7wind")
	bobPassword   = onUSKeyboard("cedar4night")
	rootPassword  = onUSKeyboard("Birch9storm")
	alicePhrase   = onUSKeyboard("the red fox sat by our old hut")
	aliceCodes    []string
)

// The consoles, as every test finds them.
const (
	gettyConsole = "tty1" // at the login prompt
	aliceConsole = "tty2" // at alice's shell
	rootConsole  = "tty3" // at root's shell
)

const enrollmentEntries, phraseEntries = 10, 5

// A snapshot is a state of the guest, which is prepared when a test first needs it.
type snapshot struct {
	name         string
	parent       *snapshot
	prepare      func(*guest)
	tried, saved bool
}

var (
	enrolled   = &snapshot{name: "enrolled", prepare: (*guest).installAndEnroll}
	withPhrase = &snapshot{name: "phrase", parent: enrolled, prepare: (*guest).addPhrase}
)

// fresh returns the guest as it was just after alice enrolled her password and her phrase.
func fresh(t *testing.T) *guest {
	t.Helper()
	return withPhrase.restore(t)
}

// freshWithoutPhrase is fresh for an alice who skipped the phrase.
func freshWithoutPhrase(t *testing.T) *guest {
	t.Helper()
	return enrolled.restore(t)
}

func (s *snapshot) restore(t *testing.T) *guest {
	t.Helper()
	if s == nil {
		return newGuest(t, 0)
	}
	if !s.tried {
		s.tried = true
		// Not a subtest, which -run could leave out.
		g := s.parent.restore(t)
		s.prepare(g)
		g.must(machine.order("savevm " + s.name))
		s.saved = true
	}
	if !s.saved {
		t.Fatalf("the snapshot %q could not be prepared", s.name)
	}
	stored := 0
	for ancestor := s; ancestor != nil; ancestor = ancestor.parent {
		stored += 2 * enrollmentEntries
	}
	g := newGuest(t, stored)
	g.must(machine.order("loadvm " + s.name))
	return g
}

func (g *guest) installAndEnroll() {
	g.run("systemctl is-system-running --wait")
	// yescrypt is so slow under emulation that it would hide the race with Enter's release.
	// The delay after a failure would only make the tests longer.
	g.run(fmt.Sprintf(`
		sed -i 's/yescrypt/sha512/; s/nullok/& nodelay/' /usr/share/pam-configs/unix
		DEBIAN_FRONTEND=noninteractive pam-auth-update --package
		sed -i /pam_faildelay/d /etc/pam.d/login
		cp -a /etc/pam.d /root/stock-pam.d
		useradd -m -s /bin/bash -G sudo alice
		useradd -m -s /bin/bash -G sudo bob
		printf '%%s\n' alice:%s bob:%s root:%s | chpasswd
		echo 'Defaults timestamp_timeout=0, passwd_tries=1, lecture=never' >/etc/sudoers.d/e2e
		echo 'KbdInteractiveAuthentication yes' >/etc/ssh/sshd_config.d/e2e.conf
		systemctl reload ssh
		echo "localhost $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >/etc/ssh/ssh_known_hosts
		printf '%%s\n' 'NumberOfPasswordPrompts 1' 'PreferredAuthentications publickey,keyboard-interactive' \
			'KexAlgorithms curve25519-sha256' >/etc/ssh/ssh_config.d/e2e.conf`,
		alicePassword.text, bobPassword.text, rootPassword.text))

	g.upload(*packageFile, "/root/keyrhythm.deb")
	g.run("DEBIAN_FRONTEND=noninteractive dpkg -i /root/keyrhythm.deb")

	g.console(aliceConsole).login("alice", g.impostor.types(alicePassword)).prompt(shellPrompt)
	root := g.console(rootConsole).login("root", g.impostor.types(rootPassword))
	root.prompt(shellPrompt)
	aliceCodes = root.enroll("keyrhythm enroll alice", g.owner, alicePassword)
	if len(aliceCodes) != 8 {
		g.Fatalf("enrollment printed the codes %q", aliceCodes)
	}
	g.console(aliceConsole).clear()
	root.clear()
}

func (g *guest) addPhrase() {
	root := g.console(rootConsole).authenticate("keyrhythm phrase alice", g.owner.types(alicePassword))
	root.givePhrases(g.owner)
	root.succeeds()
	root.clear()
}

// login gives getty a name and a password.
func (t *terminal) login(user string, typed line) *terminal {
	t.g.Helper()
	t.expect(loginPrompt)
	t.paste(user)
	t.answer(passwordPrompt, typed)
	return t
}

var recoveryCode = regexp.MustCompile(`\b\w{4}-\w{4}-\w{4}-\w{4}\b`)

// enroll runs root's command to its end, skips the phrase, and returns the codes that it printed.
func (t *terminal) enroll(command string, typist *person, secret password) []string {
	t.g.Helper()
	t.authenticate(command, typist.types(secret)).giveEntries(typist, secret)
	t.skip(phraseOffer)
	return recoveryCode.FindAllString(t.succeeds(), -1)
}

// enrollWithPhrase is enroll for someone who chooses the same phrase as alice.
func (t *terminal) enrollWithPhrase(command string, typist *person, secret password) []string {
	t.g.Helper()
	t.authenticate(command, typist.types(secret)).giveEntries(typist, secret)
	t.givePhrases(typist)
	return recoveryCode.FindAllString(t.succeeds(), -1)
}

// givePhrases chooses alice's phrase in place of the one suggested, and answers every prompt for it.
func (t *terminal) givePhrases(typist *person) {
	t.g.Helper()
	t.prompt(phraseOffer)
	t.paste(alicePhrase.text) // this one is only shown back, so it needs no rhythm
	for entry := 1; entry <= phraseEntries; entry++ {
		t.answer(fmt.Sprintf(`Phrase %d of %d:$`, entry, phraseEntries), typist.types(alicePhrase))
	}
}

// giveEntries answers every entry prompt up to the last.
func (t *terminal) giveEntries(typist *person, secret password) {
	t.g.Helper()
	for entry := 1; entry <= enrollmentEntries; entry++ {
		t.answer(fmt.Sprintf(`Entry %d of %d:$`, entry, enrollmentEntries), typist.types(secret))
	}
}

// authenticate starts a command and types at its password prompt.
func (t *terminal) authenticate(command string, typed line) *terminal {
	t.g.Helper()
	t.start(command)
	t.answer(passwordPrompt, typed)
	return t
}

// pastePassword starts a command and pastes alice's password at its prompt.
func (t *terminal) pastePassword(command string) *terminal {
	t.g.Helper()
	t.start(command)
	t.prompt(passwordPrompt)
	t.paste(alicePassword.text)
	return t
}

// sudo is the usual way to put one entry to the test.
func (t *terminal) sudo(typed line) *terminal {
	t.g.Helper()
	return t.authenticate("sudo true", typed)
}

// What the daemon says.
const (
	noTyping = "No typing of that was found"
	mismatch = "not the way you usually type"
)

// skip answers a prompt with Enter alone.
func (t *terminal) skip(prompt string) *terminal {
	t.g.Helper()
	t.prompt(prompt)
	t.paste("")
	return t
}

// declineCode expects to be told why rhythm cannot do, and gives no code.
func (t *terminal) declineCode(why string) *terminal {
	t.g.Helper()
	return t.skip(why + ".*" + codePrompt)
}

// declinePhrase expects to be told why the password will not do and to be shown the phrase, and gives up.
func (t *terminal) declinePhrase(why string) *terminal {
	t.g.Helper()
	return t.skip(why + ".*" + alicePhrase.text + ".*" + phrasePrompt)
}

// givePhrase expects to be shown the phrase, and types it.
func (t *terminal) givePhrase(typist *person) *terminal {
	t.g.Helper()
	t.answer(alicePhrase.text+".*"+phrasePrompt, typist.types(alicePhrase))
	return t
}

// giveCode answers a prompt that offers to take a recovery code.
func (t *terminal) giveCode(code string) *terminal {
	t.g.Helper()
	t.prompt(codePrompt + "|" + phrasePrompt)
	t.paste(code)
	return t
}

// refused expects failure, and gives up if a second chance is offered first.
func (t *terminal) refused() string {
	t.g.Helper()
	const secondChance = codePrompt + "|" + phrasePrompt + "|" + retryPrompt
	if compile(secondChance).MatchString(t.prompt(secondChance + "|" + shellPrompt)) {
		t.paste("")
	}
	return t.fails()
}

// ownerPasses shows that the owner's rhythm, and not some other rule, lets alice use sudo.
func (g *guest) ownerPasses(secret password) {
	g.Helper()
	g.console(aliceConsole).sudo(g.owner.types(secret)).succeeds()
	g.decided("sudo", accepted)
}

// impostorFails shows that sudo refuses the right password for its rhythm.
func (g *guest) impostorFails(secret password) {
	g.Helper()
	g.console(aliceConsole).sudo(g.impostor.types(secret)).refused()
	g.decided("sudo", rejected)
}
