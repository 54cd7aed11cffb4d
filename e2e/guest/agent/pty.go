//go:build vm

package agent

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/creack/pty"
)

type pseudoTerminal struct {
	master *os.File
	mutex  sync.Mutex
	shown  strings.Builder
}

// Open starts the user's shell on a new pseudo-terminal, outside any session,
// and returns the terminal's name.
func (a *Agent) Open(user string, name *string) error {
	command := exec.Command("setpriv", "--reset-env", "--init-groups", "--reuid", user, "--regid", user, "bash", "-l")
	command.Env = append(os.Environ(), "TERM=vt100")
	master, err := pty.StartWithSize(command, &pty.Winsize{Rows: 50, Cols: 200})
	if err != nil {
		return err
	}
	opened := &pseudoTerminal{master: master}
	go func() {
		_, _ = io.Copy(opened, master) // always ends in EIO
		_ = command.Wait()
	}()
	*name = "pty" + strconv.Itoa(command.Process.Pid)
	a.terminals.Store(*name, opened)
	return nil
}

func (p *pseudoTerminal) Write(output []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.shown.Write(output)
}

var escapeSequence = regexp.MustCompile(`\x1b(\[[0-9;?]*[a-zA-Z]|[()].|[=>])|[\r\x0f]`)

func (p *pseudoTerminal) text() (string, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return escapeSequence.ReplaceAllString(p.shown.String(), ""), nil
}

func (p *pseudoTerminal) clear() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.shown.Reset()
	return nil
}

func (p *pseudoTerminal) input(text string) error {
	_, err := p.master.WriteString(text)
	return err
}
