//go:build vm

package guest

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keyrhythm/internal/wire"
)

// printed returns the fenced block of a page in docs/ that holds a word, so that what is tested is what is read.
func (g *guest) printed(page, word string) string {
	g.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	g.must(err)
	for _, block := range regexp.MustCompile("(?s)```\\w*\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		if strings.Contains(block[1], word) {
			return block[1]
		}
	}
	g.Fatalf("%s has no block with %q", page, word)
	return ""
}

// reported requires the report to give these accounts, and no others, this state and a task that matches.
func (g *guest) reported(state, task string, users ...string) (rows []wire.ReportRow) {
	g.Helper()
	// The daemon learns after the login has gone on, and until then its end of the connection is listed.
	g.await(`test "$(grep -c /run/keyrhythm/socket /proc/net/unix)" = 1`)
	g.Log("\n" + g.run("keyrhythm report"))
	g.must(json.Unmarshal([]byte(g.run("keyrhythm report --json")), &rows))
	var listed []string
	for _, row := range rows {
		g.match(row.State+": "+strings.Join(row.ToDo, "; "), "^"+state+":\\s*"+task+"$")
		listed = append(listed, row.User)
	}
	if slices.Sort(listed); !slices.Equal(listed, users) {
		g.Fatalf("the report lists %q, want %q", listed, users)
	}
	return rows
}

const learningLogins = 25

// A member is someone whom the rollout enrolls.
type member struct {
	name, console string
	secret        password
}

func TestRollout(t *testing.T) {
	needsVariant(t, "directory")
	g := freshWithoutPhrase(t)
	members := []member{{"bob", gettyConsole, bobPassword}, {"carol", directoryConsole, carolPassword}}
	g.run(dpkg + "--purge keyrhythm; usermod -aG staff bob")
	g.addLDAPUser("carol", 5001, carolPassword)
	g.run(`printf '%s\n' 'dn: cn=engineers,dc=guest' 'objectClass: posixGroup' 'gidNumber: 5000' 'memberUid: carol' | ldapadd ` + ldapAdmin)

	g.write("/root/inventory", "[laptops]\nlocalhost ansible_connection=local\n")
	playbook := g.printed("rollout.md", "hosts:")
	play := func(text string) {
		g.write("/root/keyrhythm.yml", text)
		// It can take longer than one call to the agent may.
		g.run("cd /root; rm -f status; (LC_ALL=C.UTF-8 ansible-playbook -i inventory keyrhythm.yml; echo $? >status) >play.log 2>&1 &")
		for range 3 {
			eventually(func() bool { return g.try("sleep 5; test -e /root/status").Status == 0 })
		}
		g.match(g.run("cat /root/play.log /root/status"), `failed=0.*\n0$`)
	}
	play(playbook)
	g.run("keyrhythm doctor")
	g.reported("unenrolled", "log in.*", "bob", "carol")

	logInAgain := func(m member, typist *person) *terminal {
		console := g.console(m.console)
		console.paste("exit")
		return console.login(m.name, typist.types(m.secret))
	}
	for _, m := range members {
		g.lacks(g.console(m.console).login(m.name, g.owner.types(m.secret)).prompt(shellPrompt), "keyrhythm")
	}
	g.console(aliceConsole).sudo(g.impostor.types(alicePassword)).succeeds() // she is in neither group
	g.reported("learning", "not ready.*", "bob", "carol")

	for _, m := range members {
		for range learningLogins {
			g.lacks(g.console(m.console).sudo(g.owner.types(m.secret)).succeeds(), "keyrhythm")
		}
	}
	g.reported("learning", "not ready.*day.*", "bob", "carol")

	g.run("date -s tomorrow")
	for _, m := range members {
		logInAgain(m, g.owner).prompt(shellPrompt)
	}
	g.reported("ready", ".*finish enrolling", "bob", "carol")

	// A login only says what is left to do, and only the owner can do it.
	bob := members[0]
	logInAgain(bob, g.owner).prompt(`Run "keyrhythm setup" to finish.*` + shellPrompt)
	g.console(bob.console).authenticate(setup, g.impostor.types(bob.secret)).refused()
	g.run("keyrhythm unlock bob")
	g.reported("ready", ".*finish enrolling", "bob", "carol")

	for _, m := range members {
		g.console(m.console).completes(setup, g.owner, m.secret)
	}
	for _, row := range g.reported("enforced", "", "bob", "carol") {
		if row.CodesLeft != 8 || !row.HasPhrase || row.Logins < enrollmentEntries || row.Refused > 0 {
			t.Errorf("the report has %+v", row)
		}
	}

	play(playbook) // which loosens nobody
	g.reported("enforced", "", "bob", "carol")
	for _, m := range members {
		console := logInAgain(m, g.impostor)
		console.givePhrase(g.impostor).skip(phrasePrompt).prompt("Login incorrect.*" + loginPrompt)
		g.decided("login", rejected)

		console.login(m.name, g.owner.types(m.secret))
		if compile(phrasePrompt).MatchString(console.prompt(phrasePrompt + "|" + shellPrompt)) { // the thief has raised doubt
			console.givePhrase(g.owner)
		}
		console.prompt(shellPrompt)
		g.decided("login", accepted)
	}
	for _, row := range g.reported("enforced", "", "bob", "carol") {
		if row.Refused != 1 {
			t.Errorf("the report has %+v, want the thief's one refusal", row)
		}
	}
}

func TestRolloutRequired(t *testing.T) {
	needsVariant(t, "directory")
	g := freshWithoutPhrase(t)
	g.run("keyrhythm delete alice; usermod -aG staff bob")
	g.write("/etc/keyrhythm/conf.d/rollout.toml", g.printed("rollout.md", "require ="))
	g.run("systemctl reload keyrhythmd")
	bob := g.console(gettyConsole).login("bob", g.owner.types(bobPassword))
	bob.prompt(shellPrompt)
	g.match(bob.sudo(g.owner.types(bobPassword)).succeeds(), "Within 14 days")

	g.run("date -s '15 days'")
	g.reported("overdue", "overdue.*", "bob")
	g.match(bob.sudo(g.owner.types(bobPassword)).succeeds(), "Within 24 hours")
	g.run("date -s '25 hours'")
	bob.sudo(g.owner.types(bobPassword)).declineCode("has run out").fails()
	g.run("keyrhythm grant bob")
	g.match(bob.sudo(g.owner.types(bobPassword)).succeeds(), "Within 14 days")
}

const otpPrompt = `Verification code:$`

// The module's emergency codes are one-time passwords that need no clock.
var oneTimePasswords = []string{"13572468", "24681357", "31426857"}

func withOneTimePasswords(t *testing.T) *guest {
	t.Helper()
	needsVariant(t, "directory")
	g := freshWithoutPhrase(t)
	g.write("/root/secret", "JBSWY3DPEHPK3PXPJBSWY3DPEH\n\" TOTP_AUTH\n"+strings.Join(oneTimePasswords, "\n")+"\n")
	g.run("install -m 400 -o alice /root/secret /home/alice/.google_authenticator")
	return g
}

func TestRolloutFallback(t *testing.T) {
	g := withOneTimePasswords(t)
	g.write("/usr/share/pam-configs/keyrhythm-otp", g.printed("pam.md", "Auth-Type:"))
	g.run("DEBIAN_FRONTEND=noninteractive pam-auth-update --disable keyrhythm --enable keyrhythm-otp")
	g.match(g.run("cat /etc/pam.d/common-auth"), strings.Join(strings.Fields(regexp.QuoteMeta(g.printed("pam.md", "auth  [success=2"))), " "))
	g.run("keyrhythm doctor")

	g.ownerPasses(alicePassword)
	g.console(gettyConsole).login("bob", g.impostor.types(bobPassword)).prompt(shellPrompt)
	alice := g.console(aliceConsole)
	alice.sudo(g.owner.types(wrongPassword)).fails()

	giveOTP := func(code string) *terminal {
		alice.sudo(g.impostor.types(alicePassword)).declineCode("other factor").prompt(otpPrompt)
		alice.paste(code)
		return alice
	}
	giveOTP("12345678").fails()
	g.decided("sudo", rejected)
	giveOTP(oneTimePasswords[0]).succeeds()
	g.match(g.decided("sudo", accepted).Reason, "factor")
	giveOTP(oneTimePasswords[0]).fails()

	g.run("rm /home/alice/.google_authenticator")
	giveOTP(oneTimePasswords[1]).fails()
}

func TestRolloutCodeOnThePasswordsLine(t *testing.T) {
	g := withOneTimePasswords(t)
	g.run(`sed -i '1i auth requisite pam_google_authenticator.so forward_pass' /etc/pam.d/sudo /etc/pam.d/sshd`)
	const prompt = `verification code:$`
	both := func(typist *person, code int) line {
		typed, digits := typist.types(alicePassword), typist.types(onUSKeyboard(oneTimePasswords[code]))
		return line{onUSKeyboard(typed.text + digits.text), slices.Concat(typed.entry[:len(typed.strokes)], digits.entry)}
	}
	alice, client := g.console(aliceConsole), g.shell("bob")
	for i, try := range []struct {
		on               *terminal
		command, service string
	}{{alice, "sudo true", "sudo"}, {client, timedSSH, "sshd"}} {
		try.on.start(try.command)
		try.on.answer(prompt, both(g.owner, i))
		try.on.succeeds()
		g.decided(try.service, accepted)
	}
	alice.start("sudo true")
	alice.answer(prompt, both(g.impostor, 2))
	alice.refused()
	g.decided("sudo", rejected)
}
