//go:build vm

package guest

// A dialog is a greeter, a locker or a polkit agent that waits for alice's password.
type dialog struct {
	service  string
	admitted string // a script that succeeds once it has let someone in
	wake     string // the key that brings up its password box, if that is hidden
	giveUp   string // the key that declines a further question; none if it cannot ask
	end      string // what its manual says to run, to end a locker that cannot ask
}

const (
	// The daemon's end of a connection is listed with the socket's path, in state 03.
	conversationIsOpen = `grep -q ' 03 .*keyrhythm' /proc/net/unix`
	keyringUnlocks     = `journalctl -q -o cat -g 'unlocked login keyring' | wc -l`
)

// checkDialog tries the dialog as each kind of person, always from its present state. It leaves the owner let in.
func (g *guest) checkDialog(d dialog) {
	g.Helper()
	g.refuses(d.admitted)
	earlier := len(g.decisions(d.service))
	g.must(machine.order("savevm dialog"))
	try := func(name string, scenario func(*guest)) {
		g.subtest(name, func(g *guest) {
			g.must(machine.order("loadvm dialog"))
			g.seen[d.service] = earlier
			if d.wake != "" {
				g.tap(d.wake)
			}
			scenario(g)
		})
	}
	if d.giveUp != "" {
		try("thief", d.asksAndRefusesThief)
		try("bad day", d.asksForPhrase)
		try("code", d.takesCode)
	} else {
		try("thief", d.refusesThief)
		try("bad day", d.findsPhraseBeforePassword)
	}
	if d.end != "" {
		try("code", d.endsFromAConsole)
	}
	try("owner", d.admitsOwner)
}

func (d dialog) admitsOwner(g *guest) {
	g.screenshot("password")
	g.press(g.owner.types(alicePassword).keyEvents())
	d.admits(g, "match")
}

// admits does not wait for the guest to settle, since a greeter goes on to start a whole session.
func (d dialog) admits(g *guest, reason string) {
	g.Helper()
	g.awaitGently(d.admitted)
	g.match(g.decided(d.service, accepted).Reason, "^"+reason+"$")
}

// rejects requires that what was just typed was judged, and let nobody in.
func (d dialog) rejects(g *guest) {
	g.Helper()
	g.decided(d.service, rejected)
	g.settle()
	g.refuses(d.admitted)
}

// doubtsPassword has someone type the password, and expects a further question.
func (d dialog) doubtsPassword(g *guest, typist *person) {
	g.Helper()
	g.enter(typist.types(alicePassword))
	d.rejects(g)
	g.run(conversationIsOpen)
}

func (d dialog) asksAndRefusesThief(g *guest) {
	unlocks := g.run(keyringUnlocks)
	d.doubtsPassword(g, g.impostor)
	g.enter(g.impostor.types(alicePhrase))
	d.rejects(g)
	g.screenshot("asked again")
	g.tap(d.giveUp)
	g.awaitGently("! " + conversationIsOpen)
	g.screenshot("refused")
	g.settle()
	g.refuses(d.admitted)
	g.match(g.run(keyringUnlocks), "^"+unlocks+"$")
}

func (d dialog) asksForPhrase(g *guest) {
	d.doubtsPassword(g, g.badDay)
	g.screenshot("phrase")
	g.press(g.badDay.types(alicePhrase).keyEvents())
	d.admits(g, "match")
}

func (d dialog) takesCode(g *guest) {
	d.doubtsPassword(g, g.badDay)
	var keys []string
	for _, stroke := range onUSKeyboard(aliceCodes[0]).strokes {
		keys = append(keys, stroke.key) // a code's case does not matter
	}
	g.tap(append(keys, "ret")...)
	d.admits(g, "recovery-code")
}

func (d dialog) refusesThief(g *guest) {
	g.enter(g.impostor.types(alicePassword))
	g.screenshot("refused")
	d.rejects(g)
	g.refuses(conversationIsOpen)
	g.enterBoth(g.impostor)
	d.rejects(g)
}

func (d dialog) findsPhraseBeforePassword(g *guest) {
	g.enter(g.badDay.types(alicePassword))
	d.rejects(g)
	g.enterBoth(g.badDay)
	d.admits(g, "match")
}

func (d dialog) endsFromAConsole(g *guest) {
	console := g.console(gettyConsole)
	g.settle()
	console.login("alice", g.badDay.types(alicePassword)).giveCode(aliceCodes[0]).prompt(shellPrompt)
	g.run("pgrep -x " + d.service)
	console.start(d.end)
	console.succeeds()
	g.awaitGently("! pgrep -x " + d.service)
}

// enterBoth enters the phrase, which the dialog takes for a wrong password, and then the password.
func (g *guest) enterBoth(typist *person) {
	g.Helper()
	g.enter(typist.types(alicePhrase))
	g.press(typist.types(alicePassword).keyEvents())
}
