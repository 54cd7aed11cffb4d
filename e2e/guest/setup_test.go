//go:build vm

package guest

import "testing"

// follow gives whatever is asked for until a shell's prompt shows, and returns that screen.
// A code, if there is one, is given at the first chance.
func (t *terminal) follow(typist *person, secret password, code string) string {
	t.g.Helper()
	const mostPrompts = 30
	for range mostPrompts {
		screen := t.expect(anyPrompt)
		shows := func(pattern string) bool { return compile(pattern).MatchString(screen) }
		switch {
		case shows(shellPrompt):
			return screen
		case code != "" && shows(codePrompt+"|"+phrasePrompt):
			t.paste(code)
			code = ""
		case shows("Now a phrase.*Enter skips"):
			t.paste("")
		case shows("Type this phrase"):
			t.paste(alicePhrase.text) // this one is only shown back, so it needs no rhythm
		case shows(phrasePrompt + `|Phrase \d of 5:$`):
			t.answer(anyPrompt, typist.types(alicePhrase))
		case shows(codePrompt + "|" + loginPrompt):
			t.g.Fatalf("the typing was not accepted:\n%s", screen)
		default:
			t.answer(anyPrompt, typist.types(secret))
		}
	}
	t.g.Fatal("the prompts do not end")
	return ""
}

// completes runs a command, and gives whatever it asks for.
func (t *terminal) completes(command string, typist *person, secret password) string {
	t.g.Helper()
	t.start(command)
	t.follow(typist, secret, "")
	return t.succeeds()
}

const setup = "keyrhythm setup"

// setUpByCode runs setup with a code for its proof. The password is pasted, so that typing cannot be the proof.
func (t *terminal) setUpByCode(typist *person, secret password, code string) {
	t.g.Helper()
	t.start(setup)
	t.prompt(passwordPrompt)
	t.paste(secret.text)
	t.follow(typist, secret, code)
	t.succeeds()
}

// guards requires that an account passes its owner at getty, sudo and ssh, and refuses a thief with the password at each.
func (g *guest) guards(user string, secret password) {
	g.Helper()
	forgive := func(service string) {
		g.decided(service, rejected)
		g.run("keyrhythm unlock " + user) // or his entries would count against her next login
	}
	client, login := g.shell("alice"), "keyrhythm ssh "+user+"@localhost true"
	client.authenticate(login, g.impostor.types(secret)).refused()
	forgive("sshd")
	client.completes(login, g.owner, secret)
	g.decidedFor("sshd", accepted, "match")

	getty := g.console("tty5")
	getty.login(user, g.impostor.types(secret)).declinePhrase(mismatch).prompt("Login incorrect.*" + loginPrompt)
	forgive("login")
	getty.login(user, g.owner.types(secret)).follow(g.owner, secret, "")
	g.decidedFor("login", accepted, "match")

	getty.sudo(g.impostor.types(secret)).refused()
	forgive("sudo")
	getty.completes("sudo true", g.owner, secret)
	g.decidedFor("sudo", accepted, "match")
}

func TestSetupAtAConsole(t *testing.T) {
	g := fresh(t)
	bob := g.console(gettyConsole).login("bob", g.owner.types(bobPassword))
	bob.prompt(shellPrompt)

	bob.authenticate(setup, g.owner.types(bobPassword))
	bob.answer(`Entry 1 of 10:$`, g.owner.types(bobPassword))
	bob.prompt(`Entry 2 of 10:$`)
	bob.send("\x03")
	bob.prompt("nothing was changed.*" + shellPrompt)
	g.lacks(g.run("keyrhythm list"), "bob")

	g.match(bob.completes(setup, g.owner, bobPassword), "Recovery codes for bob.*on trial")
	bob.sudo(g.impostor.types(bobPassword)).succeeds()
	bob.sudo(g.owner.types(bobPassword)).succeeds()
	g.await(`keyrhythm status bob --json | grep '"enforced"'`)
	g.guards("bob", bobPassword)
}

func TestSetupOverSSH(t *testing.T) {
	g := fresh(t)
	bob := g.sshWithKey("bob")
	g.match(bob.completes(setup, g.owner, bobPassword), "Recovery codes for bob.*on trial")
	bob.completes("sudo true", g.owner, bobPassword)
	g.await(`keyrhythm status bob --json | grep '"enforced"'`)
	g.guards("bob", bobPassword)

	g.match(bob.completes("keyrhythm recovery", g.owner, bobPassword), "Recovery codes for bob")
	bob.authenticate("keyrhythm pause --for 1h", g.impostor.types(bobPassword)).refused()
	g.run("keyrhythm unlock bob")
	g.match(bob.completes("keyrhythm pause --for 1h", g.owner, bobPassword), "paused until")
}

func TestAnOverdueOwnerGetsInAsHerMessageSays(t *testing.T) {
	g := fresh(t)
	g.configure("require = [\"bob\"]\n")
	getty := g.console(gettyConsole)
	logIn := func() *terminal { return getty.login("bob", g.owner.types(bobPassword)) }
	for _, notice := range []string{"", `Within 24 hours, run "keyrhythm setup"`} {
		logIn().prompt(notice + ".*" + shellPrompt)
		g.await("keyrhythm status bob")
		getty.paste("exit")
		getty.expect(loginPrompt)
		g.run("date -s '15 days'")
	}
	logIn().declineCode("has run out").prompt(`Ask root to run "keyrhythm grant".*"keyrhythm setup".*` + loginPrompt)
	g.run("keyrhythm grant bob")
	logIn().prompt("Within 14 days.*" + shellPrompt)
	getty.completes(setup, g.owner, bobPassword)
	getty.completes("sudo true", g.owner, bobPassword)
	g.await(`keyrhythm status bob --json | grep '"enforced"'`)
}
