// Package ssh runs ssh with this program as its SSH_ASKPASS, so that the
// password can be timed where it is typed.
//
// The program has three roles. Exec turns it into ssh, which leaves signals,
// job control, the standard streams and the exit status all ssh's own. ssh
// then starts it afresh for each prompt. Between the password prompt and the
// rhythm prompt, a third process holds the timing in memory.
//
// A server writes its own prompts, so their text never decides who is asking.
// The process does: one ssh process talks to one server, and a jump host is
// reached by another. Only prompts from the process that Exec became are timed.
package ssh

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"keyrhythm/cli/terminal"
	"keyrhythm/internal/hint"
)

const (
	sessionVariable = "KEYRHYTHM_SSH"    // "PID FOLDER", for every process under ssh
	holderVariable  = "KEYRHYTHM_HOLDER" // set for the holder alone
)

// session is one run of "keyrhythm ssh".
type session struct {
	ssh    int    // the process that talks to the destination
	folder string // where the holder's socket is, while there is a holder
}

// Exec replaces this process with ssh. It returns only if that fails.
func Exec(arguments []string) error {
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return hint.New("ssh is not installed, or not on PATH", "install OpenSSH's client, version 8.5 or later")
	}
	// With no terminal there is nothing to time, and the user's own askpass may serve.
	if terminal.Available() {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		folder := filepath.Join(runtimeFolder(), "keyrhythm-"+rand.Text())
		if err := errors.Join(
			os.Setenv("SSH_ASKPASS", self),
			os.Setenv("SSH_ASKPASS_REQUIRE", "force"),
			os.Setenv(sessionVariable, fmt.Sprint(os.Getpid(), " ", folder)),
		); err != nil {
			return err
		}
	}
	return fmt.Errorf("running %s: %w", ssh, syscall.Exec(ssh, append([]string{"ssh"}, arguments...), os.Environ()))
}

// runtimeFolder passes over an XDG_RUNTIME_DIR that su has left pointing at another user's.
func runtimeFolder() string {
	if folder := os.Getenv("XDG_RUNTIME_DIR"); unix.Access(folder, unix.W_OK) == nil {
		return folder
	}
	return os.TempDir()
}

// Called reports whether this process was started as an askpass program. It
// does not look at the argument, or a server could choose a command to run.
func Called() bool { return len(os.Args) == 2 && os.Getenv(sessionVariable) != "" }

// Serve answers a prompt or holds a timing, whichever the process was started for. Call it if Called.
func Serve() error {
	pid, folder, _ := strings.Cut(os.Getenv(sessionVariable), " ")
	ssh, err := strconv.Atoi(pid)
	if err != nil || folder == "" {
		return hint.New(sessionVariable+" is malformed", `unset it: "keyrhythm ssh" sets it for its own use`)
	}
	s := session{ssh: ssh, folder: folder}
	if os.Getenv(holderVariable) != "" {
		return s.hold()
	}
	return s.reply(os.Args[1])
}
