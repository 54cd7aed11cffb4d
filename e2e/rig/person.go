//go:build linux

package rig

import (
	"runtime"
	"strings"
	"syscall"
	"time"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig/keyboard"
	"keyrhythm/internal/keystroke"
	"keyrhythm/internal/wire"
	"keyrhythm/rhythm"
)

// Person answers each of the CLI's prompts with a password, in the rhythm that Next gives.
type Person struct {
	Password string
	Next     func() rhythm.Entry
	Keyboard *keyboard.Keyboard // nil for someone at the far end of ssh
	Keys     string             // the keys pressed, where they are not the password's characters

	Phrase     string // answers the prompts for one; with none, an enrollment asks for none
	NextPhrase func() rhythm.Entry
	Code       string // answers the prompts for one
}

// Show ignores a message.
func (Person) Show(string) {}

// Type types the password or the phrase.
func (p Person) Type(prompt string) ([]keystroke.Keystroke, error) {
	if p.Code != "" && strings.Contains(prompt, "ecovery code") {
		return Keystrokes(p.Code, nil), nil
	}
	if strings.Contains(prompt, "Phrase") {
		p.Password, p.Next, p.Keys = p.Phrase, p.NextPhrase, ""
	}
	entry := p.Next()
	keys := Keystrokes(p.Password, entry)
	if p.Keyboard == nil {
		return keys, nil
	}
	if p.Keys != "" {
		return keys, p.Keyboard.Type(p.Keys, entry)
	}
	return keys, p.Keyboard.Type(p.Password, entry)
}

// Keystrokes is a line as a terminal would time it. With no entry, it is pasted.
func Keystrokes(text string, entry rhythm.Entry) (keys []keystroke.Keystroke) {
	var at time.Duration
	for i, character := range []rune(text + "\n") {
		for _, b := range []byte(string(character)) {
			keys = append(keys, keystroke.Keystroke{Byte: b, At: at})
		}
		if entry != nil {
			at += time.Duration(float64(entry[i].Gap) * float64(time.Millisecond))
		}
	}
	return keys
}

// As runs use on a thread that has an account's uid, so that the daemon takes a client there for that user's.
func As(account client.Account, use func() error) error {
	if account.UID == 0 {
		return use()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	become := func(uid uint32) syscall.Errno {
		const unchanged = ^uintptr(0)
		_, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, unchanged, uintptr(uid), unchanged)
		return errno
	}
	if errno := become(account.UID); errno != 0 {
		return errno
	}
	defer func() { _ = become(0) }() // the real uid is still root's
	return use()
}

// Request is root's command about an account, with a person at the prompts.
func (r *Rig) Request(account client.Account, command wire.Command, person Person) client.Request {
	return client.Request{Root: r.Root, Account: account, Command: command, Person: person, TTY: "/dev/pts/0"}
}

// Enroll has root enroll a person, and returns their recovery codes.
func (r *Rig) Enroll(account client.Account, person Person) ([]string, error) {
	request := r.Request(account, wire.Command{Action: wire.ActionEnroll, NoPhrase: person.Phrase == ""}, person)
	request.Password = []byte(person.Password)
	return Codes(request)
}

// Codes runs a command that issues recovery codes, and returns them.
func Codes(request client.Request) (codes []string, err error) {
	err = client.Deliver(request, func(issued wire.Codes) error {
		codes = issued.Codes
		return nil
	})
	return codes, err
}

// Status returns an account's status, once any login in progress has been saved.
func (r *Rig) Status(account client.Account) (wire.Status, error) {
	return client.One[wire.Status](r.Request(account, wire.Command{Action: wire.ActionStatus}, Person{}))
}
