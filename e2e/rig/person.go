//go:build linux

package rig

import (
	"strings"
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
}

// Show ignores a message.
func (Person) Show(string) {}

// Type types the password or the phrase.
func (p Person) Type(prompt string) ([]keystroke.Keystroke, error) {
	if strings.Contains(prompt, "Phrase") {
		p.Password, p.Next, p.Keys = p.Phrase, p.NextPhrase, ""
	}
	entry := p.Next()
	var keys []keystroke.Keystroke
	var at time.Duration
	for i, character := range []rune(p.Password + "\n") {
		for _, b := range []byte(string(character)) {
			keys = append(keys, keystroke.Keystroke{Byte: b, At: at})
		}
		at += time.Duration(float64(entry[i].Gap) * float64(time.Millisecond))
	}
	if p.Keyboard == nil {
		return keys, nil
	}
	if p.Keys != "" {
		return keys, p.Keyboard.Type(p.Keys, entry)
	}
	return keys, p.Keyboard.Type(p.Password, entry)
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
