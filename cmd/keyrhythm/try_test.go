//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"keyrhythm/cli/terminal/terminaltest"
	"keyrhythm/policy"
	"keyrhythm/rhythm/simulate"
)

func TestTry(t *testing.T) {
	t.Parallel()
	cli := buildPrograms(t).CLI()
	try := func(environment string, args ...string) *exec.Cmd {
		command := exec.Command(cli, append([]string{"try"}, args...)...)
		command.Dir = t.TempDir()
		command.Env = []string{environment, "HOME=" + command.Dir, "KEYRHYTHM_ROOT=" + command.Dir}
		return command
	}

	t.Run("an owner and a friend", func(t *testing.T) {
		const phrase = "café crème"
		length := len([]rune(phrase))
		owner, friend := simulate.Owner(length), simulate.Impostor(length)
		command := try("NO_COLOR=1")
		session := terminaltest.Start(t, command)
		refuse := func(line, why string) {
			session.Expect(" of 10: ")
			session.Send(line + "\r")
			session.Expect(why)
		}
		refuse("short", "A phrase takes 6 to 64 characters; that has 5.")
		refuse(phrase, "That was pasted")
		for i := range policy.EnrollmentSize {
			session.Expect(fmt.Sprintf("Entry %2d of 10: ", i+1))
			session.Type(phrase, owner.Type())
			if i == 0 {
				refuse("another phrase", "not the same phrase")
			}
		}

		tries := 0
		judge := func(typist *simulate.Typist) string {
			tries++
			session.Expect(fmt.Sprintf("Try %d: ", tries))
			session.Type(phrase, typist.Type())
			return session.Expect("the limit is")
		}
		// The typing is in real time, so a busy machine can spoil an entry.
		for !strings.Contains(judge(owner), "✓ Accepted") {
			if tries == 5 {
				t.Fatal("the owner was never accepted")
			}
		}
		if shown := judge(friend); !strings.Contains(shown, "✗ Rejected") || !strings.Contains(shown, "c  a  f  é  ␣  c") {
			t.Errorf("want a rejection, drawn key by key:\n%s", shown)
		}
		session.Expect("% longer. From ")
		session.Expect(fmt.Sprintf("Try %d: ", tries+1))
		session.Send("\r")
		session.Expect("threshold")
		session.Expect("■")
		screen, state := session.Wait()
		if left, _ := os.ReadDir(command.Dir); !state.Success() || strings.Contains(screen, "\x1b") || len(left) > 0 || !session.Restored() {
			t.Errorf("%v, leaving %v, after:\n%s", state, left, screen)
		}
	})

	t.Run("hidden, in colour and interrupted", func(t *testing.T) {
		session := terminaltest.Start(t, try("TERM=xterm", "--hide"))
		session.Expect("\x1b[1mType a phrase")
		session.Expect(" of 10: ")
		session.Send("zqx\x7f\x03")
		session.Expect("•••\b \b")
		if screen, state := session.Wait(); state.ExitCode() != 1 || strings.Contains(screen, "zq") || !session.Restored() {
			t.Errorf("%v, after:\n%s", state, screen)
		}
	})

	t.Run("no terminal", func(t *testing.T) {
		command := try("TERM=xterm")
		command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if output, err := command.CombinedOutput(); err == nil || !strings.HasPrefix(string(output), "keyrhythm: there is no terminal") {
			t.Errorf("%v: %s", err, output)
		}
	})
}
