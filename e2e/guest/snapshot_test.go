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
	aliceCodes    []string
)

// The consoles, as every test finds them.
const (
	gettyConsole = "tty1" // at the login prompt
	aliceConsole = "tty2" // at alice's shell
	rootConsole  = "tty3" // at root's shell
)

const enrollmentEntries = 10

var snapshotTried, snapshotSaved bool

// fresh returns the guest as it was just after alice enrolled.
func fresh(t *testing.T) *guest {
	t.Helper()
	if !snapshotTried {
		snapshotTried = true
		snapshotSaved = t.Run("install and enroll", func(t *testing.T) { newGuest(t).prepare() })
	}
	if !snapshotSaved {
		t.Fatal("the guest could not be prepared")
	}
	g := newGuest(t)
	g.must(machine.order("loadvm enrolled"))
	// The typist is seeded, and typing the enrolled entries again would be a replay.
	for range 2 * enrollmentEntries {
		g.owner.types(alicePassword)
	}
	return g
}

func (g *guest) prepare() {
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
	g.must(machine.order("savevm enrolled"))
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

// enroll runs the command to its end, and returns the codes that it printed.
func (t *terminal) enroll(command string, typist *person, secret password) []string {
	t.g.Helper()
	t.start(command)
	t.answer(passwordPrompt, typist.types(secret))
	t.giveEntries(typist, secret)
	return recoveryCode.FindAllString(t.succeeds(), -1)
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

const noTyping = "no typing of this password was found"

// declineCode expects to be told why rhythm cannot do, and gives no code.
func (t *terminal) declineCode(why string) *terminal {
	t.g.Helper()
	t.prompt(why + ".*" + codePrompt)
	t.paste("")
	return t
}

// giveCode answers the prompt for a recovery code.
func (t *terminal) giveCode(code string) *terminal {
	t.g.Helper()
	t.prompt(codePrompt)
	t.paste(code)
	return t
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
	g.console(aliceConsole).sudo(g.impostor.types(secret)).fails()
	g.decided("sudo", rejected)
}
