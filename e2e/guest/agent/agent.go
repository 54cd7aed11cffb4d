//go:build vm

// Package agent is the tests' hands and eyes inside the guest, served by
// net/rpc over a virtio serial port.
package agent

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"
)

// Port names the virtio serial port.
const Port = "agent"

// Agent is the RPC service.
type Agent struct {
	terminals sync.Map // name to terminal
	keys      keyLog
}

// Nothing is the reply of a call that has none.
type Nothing struct{}

// Result is how a script ended.
type Result struct {
	Output string
	Status int
}

// Run runs a shell script as root, outside any session.
func (*Agent) Run(script string, result *Result) error {
	command := exec.Command("sh", "-ec", script)
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	*result = Result{string(output), command.ProcessState.ExitCode()}
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil
	}
	return err
}

// File is a file to be written.
type File struct {
	Path    string
	Content []byte
}

// Write writes a file that everyone may read.
func (*Agent) Write(file File, _ *Nothing) error {
	return os.WriteFile(file.Path, file.Content, 0o644)
}
