package ssh

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"syscall"
	"time"

	"keyrhythm/cli/terminal"
	"keyrhythm/internal/remote"
)

var (
	// Since 8.5, ssh puts "(user@host) " before all that a server asks through
	// keyboard-interactive, and before none of its own questions.
	fromServer = regexp.MustCompile(`^\([^\n]*?@[^\s)]+\) `)
	// The prompts of pam_unix, Kerberos, LDAP and SSSD, and those that take a one-time
	// code on the same line as the password; but not of a one-time password alone.
	asksPassword = regexp.MustCompile(`(?i)(^|\n)((\w+ |\S+'s )?password( for [^\n]+)?|first factor)( ?(&|\+|and )[^\n]+)?: *$`)
	asksYesOrNo  = regexp.MustCompile(`\(yes/no[^\n]*$|^Please type 'yes'`)
)

// ErrDeclined means that the user gave no answer, and needs no message about it.
var ErrDeclined = errors.New("declined")

// reply writes the answer to one prompt on stdout.
func (s session) reply(prompt string) error {
	asker := os.Getppid()
	go exitWithParent(asker)

	// ssh lets a carriage return through, with which a server could overwrite its label.
	answer, err := s.answer(strings.ReplaceAll(prompt, "\r", ""), asker == s.ssh)
	defer clear(answer)
	switch {
	case errors.Is(err, terminal.ErrSignalled):
		return ErrDeclined
	case errors.Is(err, terminal.ErrInterrupted):
		// Ctrl-C came as a byte. ssh would take our failure for an empty
		// password and ask again, so send the signal that the terminal did not.
		return errors.Join(ErrDeclined, syscall.Kill(0, syscall.SIGINT))
	case err != nil:
		return err
	}
	_, err = os.Stdout.Write(answer)
	return err
}

// exitWithParent ends the prompt, and so restores the terminal, if ssh is killed.
func exitWithParent(parent int) {
	for os.Getppid() == parent {
		time.Sleep(100 * time.Millisecond)
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // a process may always signal itself
}

func (s session) answer(prompt string, fromDestination bool) ([]byte, error) {
	label := fromServer.FindString(prompt)
	request, tagged := remote.ParsePrompt(prompt)
	switch {
	case label == "" && tagged:
		return readUntimed(request.Preamble + "keyrhythm: sending a rhythm needs OpenSSH 8.5 or later\nRecovery code: ")
	case label == "":
		return answerClient(prompt)
	case !fromDestination && tagged && !request.Line:
		return readUntimed(request.Preamble + "keyrhythm: a jump host is never sent a rhythm\nRecovery code: ")
	case !fromDestination:
		return readUntimed(prompt)
	case tagged && request.Line:
		return answerLine(request)
	case tagged:
		return s.answerRhythm(request)
	case asksPassword.MatchString(prompt[len(label):]):
		return s.answerPassword(prompt)
	}
	return readUntimed(prompt)
}

// answerClient handles ssh's own questions: host keys, passphrases and PINs.
func answerClient(prompt string) ([]byte, error) {
	switch kind := os.Getenv("SSH_ASKPASS_PROMPT"); {
	case kind == "none":
		return nil, terminal.Tell(prompt)
	case kind == "confirm":
		answer, err := terminal.Ask(prompt + " (yes/no) ")
		if err != nil || !strings.EqualFold(answer, "yes") {
			return nil, ErrDeclined // ssh would take an empty answer for yes
		}
		return []byte(answer), nil
	case asksYesOrNo.MatchString(prompt):
		answer, err := terminal.Ask(prompt)
		return []byte(answer), err
	}
	return readUntimed(prompt)
}

func readUntimed(prompt string) ([]byte, error) {
	text, _, err := terminal.ReadEntry(prompt)
	return text, err
}

func (s session) answerPassword(prompt string) ([]byte, error) {
	s.takeHeldEntry() // an earlier try's timing must not pass for this one's
	text, entry, err := terminal.ReadEntry(prompt)
	if err != nil || !remote.Fits(entry) {
		return text, err
	}
	// The server may not want the timing at all, so the login goes on without it.
	if err := s.startHolder(entry); err != nil {
		return text, terminal.Tell("keyrhythm: cannot hold the password's timing: " + err.Error() +
			"\nhint: set XDG_RUNTIME_DIR to a folder of your own with a short path")
	}
	return text, nil
}

func (s session) answerRhythm(request remote.Request) ([]byte, error) {
	entry := s.takeHeldEntry()
	if entry == nil {
		return readUntimed(request.Preamble + "keyrhythm: no password was just typed, so there is no rhythm to send\nRecovery code: ")
	}
	// sshd puts PAM's messages before the next prompt; they are for the user.
	if messages := strings.TrimSpace(request.Preamble); strings.Contains(request.Preamble, "\n") {
		if err := terminal.Tell(messages); err != nil {
			return nil, err
		}
	}
	return remote.Answer{Entry: entry}.Format(request.Nonce), nil
}

func answerLine(request remote.Request) ([]byte, error) {
	text, entry, err := terminal.ReadEntry(request.Preamble + request.Question)
	if err != nil || !remote.Fits(entry) {
		return text, err
	}
	defer clear(text)
	return remote.Answer{Entry: entry, Text: text}.Format(request.Nonce), nil
}
