package terminal

import (
	"bufio"
	"errors"
	"strings"
)

// Ask puts a question whose answer is no secret, so it is echoed and not timed.
func Ask(question string) (answer string, err error) {
	tty, err := open()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, tty.Close()) }()
	if _, err = tty.WriteString(question); err != nil {
		return "", ErrNoTerminal
	}
	if answer, err = bufio.NewReader(tty).ReadString('\n'); err != nil {
		return "", ErrInterrupted
	}
	return strings.TrimSpace(answer), nil
}

// Tell shows a line on the terminal, wherever stdout and stderr lead.
func Tell(line string) error {
	tty, err := open()
	if err != nil {
		return err
	}
	_, err = tty.WriteString(line + "\n")
	return errors.Join(err, tty.Close())
}
