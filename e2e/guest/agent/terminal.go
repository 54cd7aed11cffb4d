//go:build vm

package agent

// A terminal is a virtual console or a pseudo-terminal.
type terminal interface {
	text() (string, error)
	clear() error
	input(text string) error
}

func (a *Agent) terminal(name string) terminal {
	if opened, ok := a.terminals.Load(name); ok {
		return opened.(terminal)
	}
	return console(name)
}

// Screen returns what the terminal has shown since it was last cleared.
func (a *Agent) Screen(name string, text *string) (err error) {
	*text, err = a.terminal(name).text()
	return err
}

// Clear empties the terminal's screen.
func (a *Agent) Clear(name string, _ *Nothing) error { return a.terminal(name).clear() }

// Input is text for a terminal, from no keyboard.
type Input struct {
	Terminal string
	Steps    []Step[string]
}

// Input feeds the terminal on schedule, and reports whether it kept to it.
func (a *Agent) Input(input Input, punctual *bool) (err error) {
	*punctual, err = Play(input.Steps, a.terminal(input.Terminal).input, func() bool { return true })
	return err
}
