//go:build vm

package guest

import (
	"strings"

	"keyrhythm/e2e/guest/agent"
)

// A terminal is a virtual console, typed at through the emulated keyboard, or
// a pseudo-terminal, which no keyboard reaches. Its screen is cleared before
// each input, so whatever is on it came in answer.
type terminal struct {
	g    *guest
	name string
}

// console switches to a virtual console.
func (g *guest) console(name string) *terminal {
	g.Helper()
	g.run("chvt " + strings.TrimPrefix(name, "tty"))
	return &terminal{g, name}
}

// shell starts the user's shell on a pseudo-terminal.
func (g *guest) shell(user string) *terminal {
	g.Helper()
	t := &terminal{g: g}
	g.must(call("Open", user, &t.name))
	t.expect(shellPrompt)
	return t
}

const (
	loginPrompt    = `login:$`
	passwordPrompt = `[Pp]assword( for \w+)?:$`
	againPrompt    = `for its rhythm\):$`
	codePrompt     = `(Recovery code \(Enter to skip\)|recovery code):$`
	phrasePrompt   = `Phrase \(or a recovery code\):$`
	retryPrompt    = `Password again:$`
	entryPrompt    = `Entry \d+ of 10:$`
	phraseOffer    = `Phrase 1 of 5:$`
	shellPrompt    = `\w@guest:\S*[$#]$`
)

var anyPrompt = strings.Join([]string{
	loginPrompt, passwordPrompt, againPrompt, codePrompt, phrasePrompt, retryPrompt,
	entryPrompt, `Phrase \d of 5:$`, oldPrompt, shellPrompt,
}, "|")

func (t *terminal) screen() string {
	t.g.Helper()
	var text string
	t.g.must(call("Screen", t.name, &text))
	return strings.TrimSpace(text)
}

// expect waits for the pattern and returns the screen.
func (t *terminal) expect(pattern string) string {
	t.g.Helper()
	wanted := compile(pattern)
	var screen string
	if !eventually(func() bool { screen = t.screen(); return wanted.MatchString(screen) }) {
		t.g.Fatalf("%s never showed %q:\n%s", t.name, pattern, screen)
	}
	return screen
}

// prompt waits until the terminal asks for anything at all, then requires the
// pattern. So a wrong outcome fails at once.
func (t *terminal) prompt(pattern string) string {
	t.g.Helper()
	screen := t.expect(anyPrompt + "|" + pattern)
	t.g.match(screen, pattern)
	return screen
}

func (t *terminal) clear() {
	t.g.Helper()
	t.g.transcribe(t.name, t.screen())
	t.g.must(call("Clear", t.name, &agent.Nothing{}))
}

func (t *terminal) feed(steps ...agent.Step[string]) (punctual bool) {
	t.g.Helper()
	t.g.must(call("Input", agent.Input{Terminal: t.name, Steps: steps}, &punctual))
	return punctual
}

// send puts text into the terminal at once, with no keystrokes.
func (t *terminal) send(text string) {
	t.g.Helper()
	t.clear()
	t.feed(agent.Step[string]{Action: text})
}

// paste sends a line.
func (t *terminal) paste(text string) {
	t.g.Helper()
	t.send(text + "\r")
}

// start runs a shell command, whose status shows when it ends.
func (t *terminal) start(command string) {
	t.g.Helper()
	t.paste(command + `; echo "[status $?]"`)
}

func (t *terminal) succeeds() string {
	t.g.Helper()
	return t.prompt(`\[status 0\].*` + shellPrompt)
}

func (t *terminal) fails() string {
	t.g.Helper()
	return t.prompt(`\[status [1-9]\d*\].*` + shellPrompt)
}

// answer waits for the prompt, and types the line.
func (t *terminal) answer(prompt string, typed line) {
	t.g.Helper()
	t.prompt(prompt)
	t.clear()
	if strings.HasPrefix(t.name, "tty") {
		t.g.press(typed.keyEvents())
		return
	}
	t.g.retyping(func() bool {
		punctual := t.feed(typed.characters()...)
		if !punctual {
			t.feed(agent.Step[string]{Action: "\x15"})
		}
		return punctual
	})
}
