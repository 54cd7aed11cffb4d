package ssh_test

import (
	"encoding/pem"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"keyrhythm/cli/terminal/terminaltest"
	"keyrhythm/internal/remote"
	"keyrhythm/rhythm"
)

const (
	password    = "hunter2"
	askPassword = "Password: "
	nonce       = "NONCE"
)

var (
	askRhythm = remote.Prompt(nonce)
	bin       string // holds keyrhythm and keyrhythm-ssh
)

func TestMain(m *testing.M) {
	bin = must(os.MkdirTemp("", "askpass"))
	defer os.RemoveAll(bin)
	if output, err := exec.Command("go", "build", "-o", bin, "keyrhythm/cmd/keyrhythm").CombinedOutput(); err != nil {
		panic(string(output))
	}
	must("", os.Symlink("keyrhythm", filepath.Join(bin, "keyrhythm-ssh")))
	m.Run()
}

// client is a user's shell, with real ssh and a configuration of its own.
type client struct {
	*terminaltest.Session
	pid             int
	folder, runtime string
}

// connect runs a shell command in which ssh must be given "-F config".
func connect(t *testing.T, config, script string) client {
	t.Helper()
	t.Parallel()
	for _, program := range []string{"ssh", "scp", "rsync", "git"} {
		if _, err := exec.LookPath(program); err != nil && (program == "ssh" || strings.Contains(script, program+" ")) {
			t.Skip(program + " is not installed")
		}
	}
	c := client{folder: t.TempDir(), runtime: must(os.MkdirTemp("", "run"))} // a socket's path must be short
	t.Cleanup(func() { _ = os.RemoveAll(c.runtime) })
	config += "Host *\n User alice\n UserKnownHostsFile " + filepath.Join(c.folder, "known") +
		"\n GlobalKnownHostsFile /dev/null\n StrictHostKeyChecking accept-new\n IdentityAgent none\n IdentityFile none\n"
	must("", os.WriteFile(filepath.Join(c.folder, "config"), []byte(config), 0o600))
	command := exec.Command("sh", "-c", script)
	command.Dir = c.folder
	command.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + c.folder, "XDG_RUNTIME_DIR=" + c.runtime}
	c.Session = terminaltest.Start(t, command)
	c.pid = command.Process.Pid
	return c
}

const login = "exec keyrhythm ssh -F config target 'echo welcome; exit 7'"

// typeAt answers a prompt with one long pause, after the key at this position.
func (c client) typeAt(prompt, text string, pause int) {
	c.Expect(prompt)
	entry := make(rhythm.Entry, len(text))
	entry[pause].Gap = 600
	c.Type(text, entry)
}

func (c client) sendAt(prompt, text string) {
	c.Expect(prompt)
	c.Send(text + "\r")
}

// finish checks that the login went through and left nothing behind.
func (c client) finish(t *testing.T) (screen string) {
	t.Helper()
	screen, state := c.Wait()
	if !strings.Contains(screen, "welcome") || state.ExitCode() != 7 || strings.Contains(screen, password) {
		t.Errorf("%v, after:\n%s", state, screen)
	}
	c.awaitTidy(t)
	return screen
}

func (c client) awaitTidy(t *testing.T) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); len(must(os.ReadDir(c.runtime))) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the holder outlived ssh")
		}
	}
}

// expectHeard compares a server's answers. A timed one is written as its text,
// then "pause N of M" for where the longest of its gaps is.
func expectHeard(t *testing.T, s *server, want ...string) {
	t.Helper()
	got := s.heard()
	for i, line := range got {
		answer, err := remote.ParseAnswer([]byte(line), nonce)
		if err != nil {
			continue
		}
		longest := 0
		for j, key := range answer.Entry {
			if key.Gap > answer.Entry[longest].Gap {
				longest = j
			}
		}
		got[i] = strings.TrimSpace(fmt.Sprintf("%s pause %d of %d", answer.Text, longest, len(answer.Entry)-1))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the server heard %q, want %q", got, want)
	}
}

func TestThePasswordIsTypedOnceAndItsRhythmFollows(t *testing.T) {
	target := serve(t, nil, nil, []string{askPassword, "Two codes left.\n" + askRhythm})
	c := connect(t, target.host("target"), login)
	c.typeAt("(alice@target) Password: ", password, 3)
	if screen := c.finish(t); !strings.Contains(screen, "Two codes left.") || strings.Contains(screen, nonce) {
		t.Errorf("want the server's message and no tag:\n%s", screen)
	}
	expectHeard(t, target, password, "pause 3 of 7")
}

func TestEachTrySendsItsOwnRhythm(t *testing.T) {
	target := serve(t, nil, nil, []string{askPassword}, []string{askPassword, askRhythm},
		[]string{askPassword, askRhythm, "Not your rhythm.\nRecovery code: "})
	c := connect(t, target.host("target"), login)
	c.typeAt(askPassword, "a wrong one", 0)
	c.typeAt(askPassword, password, 1)
	c.typeAt(askPassword, password, 5)
	c.sendAt("Not your rhythm.\nRecovery code: ", "abcd-efgh")
	c.finish(t)
	expectHeard(t, target, "a wrong one", password, "pause 1 of 7", password, "pause 5 of 7", "abcd-efgh")
}

func TestARhythmGoesOnlyOnce(t *testing.T) {
	target := serve(t, nil, nil, []string{askPassword, askRhythm, askRhythm})
	c := connect(t, target.host("target"), login)
	c.typeAt(askPassword, password, 2)
	c.sendAt("no rhythm to send\nRecovery code: ", "code")
	c.finish(t)
	expectHeard(t, target, password, "pause 2 of 7", "code")
}

func TestASecondFactorIsNotTimedAndTheTimingIsNotOnDisk(t *testing.T) {
	target := serve(t, nil, nil, []string{askPassword, "One-time password: ", askRhythm})
	c := connect(t, target.host("target"), login)
	c.typeAt(askPassword, password, 4)
	c.Expect("One-time password: ")
	var modes []string
	must("", fs.WalkDir(os.DirFS(c.runtime), ".", func(_ string, file fs.DirEntry, err error) error {
		modes = append(modes, must(file.Info()).Mode().String())
		return err
	}))
	if len(modes) != 3 || modes[1] != "drwx------" || modes[2][0] != 'S' {
		t.Errorf("want only a socket in a private folder, got %v", modes)
	}
	c.Send("123456\r")
	c.finish(t)
	expectHeard(t, target, password, "123456", "pause 4 of 7")
}

func TestAPasswordWithACodeOnItsLineIsTimed(t *testing.T) {
	const combined, alone = "Password & verification code: ", "Verification code: "
	target := serve(t, nil, nil, []string{combined, alone, askRhythm})
	c := connect(t, target.host("target"), login)
	c.typeAt(combined, password+"123456", 4)
	c.sendAt(alone, "654321")
	c.finish(t)
	expectHeard(t, target, password+"123456", "654321", "pause 4 of 13")
}

func TestATimingThatNobodyAsksForIsDropped(t *testing.T) {
	target := serve(t, nil, nil, []string{askPassword})
	c := connect(t, target.host("target"), login)
	c.sendAt(askPassword, password)
	c.finish(t)
	expectHeard(t, target, password)
}

func TestALinePromptIsTimed(t *testing.T) {
	ask := remote.LinePrompt(nonce, "Old password: ")
	target := serve(t, nil, nil, []string{ask, ask})
	c := connect(t, target.host("target"), login)
	c.typeAt("(alice@target) Old password: ", "old one", 2)
	c.sendAt("Old password: ", "")
	c.finish(t)
	expectHeard(t, target, "old one pause 2 of 7", "")
}

func TestAJumpHostGetsNoTiming(t *testing.T) {
	target := serve(t, nil, nil, []string{askRhythm, askPassword, askRhythm})
	jump := serve(t, nil, target, []string{
		askPassword, askRhythm, "\r(alice@target) " + askPassword, "\r(alice@target) " + askRhythm, remote.LinePrompt(nonce, "Again: "),
	})
	c := connect(t, target.host("target")+" ProxyJump jump\n"+jump.host("jump"), login)
	c.sendAt("(alice@jump) Password: ", "for the jump")
	c.sendAt("a jump host is never sent a rhythm\nRecovery code: ", "first")
	c.sendAt("(alice@jump) (alice@target) Password: ", "for the jump")
	c.sendAt("Recovery code: ", "second")
	c.sendAt("Again: ", "third")
	c.sendAt("no rhythm to send\nRecovery code: ", "nor is the jump host's passed on")
	c.typeAt("(alice@target) Password: ", password, 3)
	c.finish(t)
	expectHeard(t, jump, "for the jump", "first", "for the jump", "second", "third")
	expectHeard(t, target, "nor is the jump host's passed on", password, "pause 3 of 7")
}

func TestAGatewayNamedInProxyCommandGetsItsOwnRhythm(t *testing.T) {
	target := serve(t, nil, nil, []string{askPassword, askRhythm})
	gateway := serve(t, nil, target, []string{askPassword, askRhythm})
	c := connect(t, target.host("target")+" ProxyCommand keyrhythm ssh -F config -W %h:%p gateway\n"+gateway.host("gateway"), login)
	c.typeAt("(alice@gateway) Password: ", "for the gate", 1)
	c.typeAt("(alice@target) Password: ", password, 3)
	c.finish(t)
	expectHeard(t, gateway, "for the gate", "pause 1 of 12")
	expectHeard(t, target, password, "pause 3 of 7")
}

func TestHostKeysAndPassphrasesWorkAndAreNotTimed(t *testing.T) {
	key, file := newKey(), filepath.Join(t.TempDir(), "password")
	must("", os.WriteFile(file, pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open sesame")))), 0o600))
	target := serve(t, must(ssh.NewPublicKey(key.Public())), nil, []string{askRhythm})
	c := connect(t, target.host("target")+" StrictHostKeyChecking ask\n IdentityFile "+file+"\n", login)
	c.sendAt("(yes/no/[fingerprint])? ", "maybe")
	c.sendAt("Please type 'yes'", "yes")
	c.sendAt("Enter passphrase for key", "open sesame")
	c.sendAt("no rhythm to send\nRecovery code: ", "code")
	if screen := c.finish(t); !strings.Contains(screen, "maybe") || strings.Contains(screen, "sesame") {
		t.Errorf("want the host-key answer echoed and the passphrase not:\n%s", screen)
	}
	expectHeard(t, target, "code")
}

func TestAServerCannotTurnEchoOn(t *testing.T) {
	target := serve(t, nil, nil, []string{"Continue (yes/no)? "})
	c := connect(t, target.host("target"), login)
	c.sendAt("(yes/no)? ", password)
	c.finish(t)
}

func TestSignalsEndSSHAndRestoreTheTerminal(t *testing.T) {
	for signal, stop := range map[syscall.Signal]func(client){
		syscall.SIGINT:  func(c client) { c.Send("hun\x03") },
		syscall.SIGTERM: func(c client) { must("", syscall.Kill(c.pid, syscall.SIGTERM)) },
	} {
		t.Run(signal.String(), func(t *testing.T) {
			target := serve(t, nil, nil, []string{askPassword, askPassword})
			c := connect(t, target.host("target"), login)
			c.sendAt(askPassword, password)
			c.Expect(askPassword)
			stop(c)
			screen, state := c.Wait()
			if state.String() != "signal: "+signal.String() || !c.Restored() {
				t.Errorf("%v, restored %t, after:\n%s", state, c.Restored(), screen)
			}
			c.awaitTidy(t)
			expectHeard(t, target, password)
		})
	}
}

func TestProgramsThatUseSSHAsAPipe(t *testing.T) {
	for name, script := range map[string]string{
		"pipe":  "keyrhythm ssh -F config target cat <file >copy",
		"scp":   `scp -O -S keyrhythm-ssh -F config file "target:$PWD/copy"`,
		"rsync": `rsync -e "keyrhythm ssh -F config" file "target:$PWD/copy"`,
		"git": `git init -q repo && cp file repo/copy && git -C repo add . && git -C repo -c user.name=a -c user.email=a@b commit -qm a &&
			GIT_SSH_COMMAND="keyrhythm ssh -F $PWD/config" git clone -q "target:$PWD/repo" clone && cp clone/copy .`,
	} {
		t.Run(name, func(t *testing.T) {
			target := serve(t, nil, nil, []string{askPassword, askRhythm})
			c := connect(t, target.host("target"), "echo welcome >file && "+script+" && cat copy && exit 7")
			c.typeAt(askPassword, password, 3)
			c.finish(t)
			expectHeard(t, target, password, "pause 3 of 7")
		})
	}
}

// These prompts come from features and versions of ssh that the tests above cannot reach.
func TestPromptsGivenDirectly(t *testing.T) {
	for name, p := range map[string]struct{ kind, prompt, shown, typed, want string }{
		"confirmed":        {"confirm", "Allow shared connection?", "(yes/no) ", "yes", "[yes] 0"},
		"not confirmed":    {"confirm", "Allow shared connection?", "(yes/no) ", "", "[] 1"},
		"a notice":         {"none", "Confirm user presence", "Confirm user presence\n", "", "[] 0"},
		"OpenSSH 8.4":      {"", askRhythm, "needs OpenSSH 8.5 or later\nRecovery code: ", "code", "[code] 0"},
		"a command's name": {"", "--version", "--version", "text", "[text] 0"},
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(t, "", fmt.Sprintf(`answer=$(KEYRHYTHM_SSH="1 $PWD/none" SSH_ASKPASS_PROMPT=%s keyrhythm '%s'); echo "[$answer] $?"`, p.kind, p.prompt))
			c.Expect(p.shown)
			if p.kind != "none" {
				c.Send(p.typed + "\r")
			}
			c.Expect(p.want)
		})
	}
}
