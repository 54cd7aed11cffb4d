//go:build vm

package agent

import (
	"fmt"
	"time"
)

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
	*punctual, err = Play(input.Steps, a.terminal(input.Terminal).input)
	return err
}

// Step is something to do at a time after the start.
type Step[T any] struct {
	At     time.Duration
	Action T
	Final  bool // there is no going back from here
}

// tolerance is how late a step may be before it is no longer the typist's rhythm.
const tolerance = 12 * time.Millisecond

// Play performs the steps on schedule. If a busy machine made one late, it
// stops short of the first final step and returns false, so that the caller
// can start again.
func Play[T any](steps []Step[T], perform func(T) error) (punctual bool, err error) {
	start, late, committed := time.Now(), false, false
	for _, step := range steps {
		time.Sleep(step.At - time.Since(start))
		overdue := func() bool { return time.Since(start)-step.At > tolerance }
		if step.Final && !committed && step.At > 0 && (late || overdue()) {
			return false, nil
		}
		committed = committed || step.Final
		if err := perform(step.Action); err != nil {
			return false, fmt.Errorf("step at %v: %w", step.At, err)
		}
		late = late || overdue()
	}
	return true, nil
}
