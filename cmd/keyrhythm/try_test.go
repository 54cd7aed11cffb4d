//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"keyrhythm/cli/terminal/terminaltest"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// runAsCLI makes the test binary act as keyrhythm, which saves building it.
const runAsCLI = "KEYRHYTHM_TEST_RUN_AS_CLI"

func init() {
	if os.Getenv(runAsCLI) != "" {
		main()
		os.Exit(0)
	}
}

func TestTry(t *testing.T) {
	t.Parallel()
	cli, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	try := func(environment string, args ...string) *exec.Cmd {
		command := exec.Command(cli, append([]string{"try"}, args...)...)
		command.Dir = t.TempDir()
		command.Env = []string{environment, runAsCLI + "=1", "HOME=" + command.Dir, "KEYRHYTHM_ROOT=" + command.Dir}
		return command
	}

	t.Run("an owner and a friend", func(t *testing.T) {
		// The typing is in real time, so the password is short and both people are quick.
		const password = "café ç"
		random := rand.New(rand.NewPCG(1, 1))
		typing := func(gaps ...float64) rhythm.Entry {
			entry := make(rhythm.Entry, len(gaps))
			for i, gap := range gaps {
				entry[i].Gap = rhythm.Millis(gap + 8*random.Float64())
			}
			return entry
		}
		owner := func() rhythm.Entry { return typing(20, 70, 25, 20, 50, 15) }
		command := try("NO_COLOR=1")
		session := terminaltest.Start(t, command)
		refuse := func(line, why string) {
			session.Send(line + "\r")
			session.Expect(why)
			session.Expect(" of 10: ")
		}
		session.Expect("Entry  1 of 10: ")
		refuse("short", "A password takes 6 to 64 characters; that has 5.")
		refuse(password, "That was pasted")
		// A busy machine can spoil an entry, which is then asked for again.
		for typed, prompt := 0, ""; !strings.HasSuffix(prompt, "Entry  1 of 5: "); typed++ {
			if typed == 2*policy.EnrollmentSize {
				t.Fatal("the enrollment never ended")
			}
			if strings.HasSuffix(prompt, "Entry  2 of 10: ") {
				refuse("another one", "not the same password")
			}
			session.Type(password, owner())
			prompt = session.Expect("Entry ") + session.Expect(": ")
		}
		session.Send("\r")

		tries := 0
		judge := func(entry rhythm.Entry) string {
			tries++
			session.Expect(fmt.Sprintf("Login %d: ", tries))
			session.Type(password, entry)
			shown := session.Expect("the limit is") + session.Expect("\n  ")
			if !strings.Contains(shown, "That is your rhythm") {
				session.Expect("(Enter gives up): ")
				session.Send("\r")
			}
			return shown + session.Expect("ed.")
		}
		for !strings.Contains(judge(owner()), "✓ Accepted") {
			if tries == 5 {
				t.Fatal("the owner was never accepted")
			}
		}
		shown := judge(typing(200, 25, 180, 150, 25, 160))
		if !strings.Contains(shown, "✗ Rejected") || !strings.Contains(shown, "c  a  f  é  ␣  ç") || !strings.Contains(shown, "% longer. From ") {
			t.Errorf("want a rejection, drawn key by key:\n%s", shown)
		}
		session.Expect(fmt.Sprintf("Login %d: ", tries+1))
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
		session.Expect("\x1b[1mMake up a password")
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

func TestTryAsksForThePhraseWhenInDoubt(t *testing.T) {
	const password = "café crème"
	length := len([]rune(password))
	owner, friend := simulate.Owner(length), simulate.Impostor(length)
	var screen strings.Builder
	tried := tryout{out: &screen}
	var ownerPhrase, friendPhrase *simulate.Typist

	logins := 0
	tried.readLine = func(prompt string, _ func(rune) rune) ([]byte, rhythm.Entry, error) {
		screen.WriteString(prompt + "\n")
		if strings.Contains(prompt, " of 5") && ownerPhrase == nil {
			// The suggestion is random, and the test must not be.
			tried.phrase = "seven green boats rest near the shore"
			ownerPhrase, friendPhrase = simulate.Owner(len(tried.phrase)), simulate.Impostor(len(tried.phrase))
		}
		if strings.HasPrefix(prompt, "Login") {
			logins++
		}
		wantsPhrase := strings.Contains(prompt, " of 5") || strings.Contains(prompt, "Phrase")
		switch {
		case logins == 5, logins == 4 && wantsPhrase:
			return nil, nil, nil
		case logins >= 3 && wantsPhrase:
			return []byte(tried.phrase), friendPhrase.Type(), nil
		case logins >= 3:
			return []byte(password), friend.Type(), nil
		case logins == 2 && wantsPhrase:
			return []byte(strings.Replace(tried.phrase, "boats", "boars", 1)), ownerPhrase.Type(), nil
		case wantsPhrase:
			return []byte(tried.phrase), ownerPhrase.Type(), nil
		case strings.HasPrefix(prompt, "Login 2"): // the owner fumbles
			return []byte(password), friend.Type(), nil
		}
		return []byte(password), owner.Type(), nil
	}
	if err := tried.run(); err != nil {
		t.Fatal(err)
	}

	steps := regexp.MustCompile(`Login \d:|Phrase|Password again|recovery code|Accepted|Rejected`).FindAllString(screen.String(), -1)
	want := regexp.MustCompile(`^Login 1: Accepted ` +
		`Login 2: Phrase (Password again |Phrase )*Accepted ` +
		`Login 3: (Phrase |Password again ){9}recovery code Rejected ` +
		`Login 4: Phrase Rejected Login 5:$`)
	if !want.MatchString(strings.Join(steps, " ")) || !strings.Contains(screen.String(), "it is you, type: "+tried.phrase) {
		t.Errorf("got %q, from:\n%s", steps, &screen)
	}
	for _, point := range tried.points {
		if point.Accepted != (point.Score <= point.Threshold) {
			t.Errorf("%+v is drawn on the wrong side", point)
		}
	}
}
