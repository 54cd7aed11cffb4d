//go:build linux

package rig

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Result is a PAM status.
type Result int

// The results. With the stack of "other", libpam turns the module's PAM_IGNORE into PAM_PERM_DENIED.
const (
	Success    Result = 0
	Ignored    Result = 6
	AuthError  Result = 7
	HandedOver Result = 8

	// Unavailable is an AuthError with the module's message that the daemon is not answering.
	Unavailable Result = -1
)

// Call is one run of a PAM application.
type Call struct {
	Service, User   string
	TTY, RemoteHost string
	RealUID         uint32 // who runs it; anyone but root takes a rig run by root
	Unprivileged    bool   // it is not setuid
	InRemoteSession bool
	Words           []string // further settings and the steps, as testdata/host.c has them; "auth" by default

	Password string                     // answers the first question
	Answer   func(prompt string) string // answers the rest; by default with an empty line
	Hear     func(message string)       // is given each message as it is shown
}

// Console is getty's login on the first virtual console.
func Console(user string) Call {
	return Call{Service: "login", User: user, TTY: "/dev/tty1", Password: Password}
}

// SSH is sshd's keyboard-interactive login.
func SSH(user string) Call {
	return Call{Service: "sshd", User: user, TTY: "ssh", RemoteHost: "192.0.2.1", Password: Password, Words: []string{"fork", "auth"}}
}

// Outcome is what came of a Call.
type Outcome struct {
	Result        Result
	Said, Asked   []string
	Took, Loading time.Duration // in the steps, and in pam_start
}

// Command returns the application, which waits for a line before it starts.
func (r *Rig) Command(call Call) *exec.Cmd {
	args := []string{r.Root.PAM(), call.Service, call.User}
	for name, value := range map[string]string{"tty": call.TTY, "rhost": call.RemoteHost, "password": call.Password} {
		if value != "" {
			args = append(args, name+"="+value)
		}
	}
	if r.clock != nil {
		args = append(args, fmt.Sprint("now=", r.Now().Unix()))
	}
	attributes := &syscall.SysProcAttr{Setsid: true}
	if call.Unprivileged {
		attributes.Credential = &syscall.Credential{Uid: call.RealUID, Gid: 100}
	} else if call.RealUID != 0 {
		args = append(args, fmt.Sprint("ruid=", call.RealUID))
	}
	if call.Words == nil {
		call.Words = []string{"auth"}
	}
	host := exec.Command(filepath.Join(r.Programs.helpers, "host"), append(args, call.Words...)...)
	host.Env, host.SysProcAttr = r.Environment(), attributes
	return host
}

// Run runs a PAM application to its end.
func (r *Rig) Run(call Call) (outcome Outcome, err error) {
	host := r.Command(call)
	host.Stderr = os.Stderr
	answers, inErr := host.StdinPipe()
	questions, outErr := host.StdoutPipe()
	if err := cmp.Or(inErr, outErr, host.Start()); err != nil {
		return outcome, err
	}
	if call.InRemoteSession {
		err = r.Write(fmt.Sprintf("/proc/%d/cgroup", host.Process.Pid), "0::/user.slice/user-61001.slice/session-7.scope\n")
	}
	_, _ = io.WriteString(answers, "\n") // Wait reports an application that has gone
	for lines := bufio.NewScanner(questions); lines.Scan(); {
		err = cmp.Or(err, outcome.follow(call, lines.Text(), answers))
	}
	if outcome.Result == AuthError && strings.Contains(strings.Join(outcome.Said, ""), "keyrhythmd is not answering") {
		outcome.Result = Unavailable
	}
	return outcome, cmp.Or(host.Wait(), err)
}

// RunOnTerminal is Run for an application with a terminal, on which the module can ask too. Answers there are pasted.
func (r *Rig) RunOnTerminal(call Call) (outcome Outcome, err error) {
	t, err := startOnTerminal(r.Command(call))
	if err != nil {
		return outcome, err
	}
	_, _ = io.WriteString(t, "\n")
	ended := t.read(
		func(line string) { err = cmp.Or(err, outcome.follow(call, line, t)) },
		func(prompt string) string { return outcome.answer(call, prompt) })
	return outcome, cmp.Or(ended, err)
}

// follow acts on a line from the application.
func (o *Outcome) follow(call Call, line string, answers io.Writer) (err error) {
	switch kind, text, _ := strings.Cut(strings.ReplaceAll(line, "\r", "\n"), " "); kind {
	case "SAY":
		if o.Said = append(o.Said, text); call.Hear != nil {
			call.Hear(text)
		}
	case "ASK":
		_, _ = io.WriteString(answers, o.answer(call, text)+"\n")
	case "RESULT":
		_, err = fmt.Sscan(text, &o.Result, &o.Took, &o.Loading)
	}
	return err
}

func (o *Outcome) answer(call Call, prompt string) string {
	if o.Asked = append(o.Asked, prompt); call.Answer == nil {
		return ""
	}
	return call.Answer(prompt)
}
