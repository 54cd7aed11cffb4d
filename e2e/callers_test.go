//go:build linux

package e2e

import (
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"keyrhythm/e2e/rig"
	"keyrhythm/e2e/rig/keyboard"
	"keyrhythm/rhythm/simulate"
)

// These tests play greeters and lockers as their sources say that they behave. The programs
// themselves run in the guest, where no test can read the screen.

const desktopPhrase = "seven yellow kites drift above the quiet dune"

// desktop is a machine on which Alice has a phrase.
type desktop struct {
	*machine
	ownerPhrase, impostorPhrase typist
}

func newDesktop(t *testing.T) desktop {
	t.Helper()
	d := desktop{newMachine(t), simulate.Owner(len(desktopPhrase)).Type, simulate.Impostor(len(desktopPhrase)).Type}
	person := d.atKeyboard(rig.Password, d.owner)
	person.Phrase, person.NextPhrase = desktopPhrase, d.ownerPhrase
	var err error
	d.codes, err = d.Enroll(rig.Alice, person)
	d.must(err)
	return d
}

func (d desktop) typePhrase(who typist) string {
	d.must(d.Keyboard.Type(desktopPhrase, who()))
	return desktopPhrase
}

func lockerCalled(service string) rig.Call {
	call := locker()
	call.Service = service
	return call
}

func xsecurelock() rig.Call {
	call := lockerCalled("common-auth")
	call.TTY, call.RemoteHost = ":0", "localhost"
	return call
}

func polkit() rig.Call {
	return rig.Call{Service: "polkit-1", User: "alice", RealUID: rig.Alice.UID, Password: rig.Password}
}

func lightDM() rig.Call {
	return rig.Call{Service: "lightdm", User: "alice", TTY: ":0", Password: rig.Password}
}

func TestXsecurelockIsNeverSkippedAsRemote(t *testing.T) {
	needRoot(t)
	d := newDesktop(t)
	d.must(d.Configure(`remote = "skip"`))
	d.expect(rig.Success, xsecurelock(), d.owner)
	d.expect(rig.AuthError, xsecurelock(), d.impostor)
}

func TestXsecurelockHasThePhraseInAPromptThatFits(t *testing.T) {
	needRoot(t)
	d := newDesktop(t)
	call := xsecurelock()
	call.Answer = func(string) string { return d.typePhrase(d.ownerPhrase) }
	prompt := d.expect(rig.Success, call, d.impostor).Asked[0]
	if !strings.Contains(prompt, "type: "+desktopPhrase) || strings.Contains(prompt, "\n") || utf8.RuneCountInString(prompt) > 88 {
		t.Errorf("the prompt is %q", prompt)
	}
}

// LightDM's greeter shows the last message, and then no prompt.
func TestOneMessageSaysWhatToType(t *testing.T) {
	d := newDesktop(t)
	var heard []string
	call := lightDM()
	call.Hear = func(message string) { heard = append(heard, message) }
	call.Answer = func(string) string {
		if len(heard) != 1 || !strings.HasSuffix(heard[0], "type:\n  "+desktopPhrase+"\nOr type a recovery code.") {
			t.Errorf("before the prompt came %q", heard)
		}
		return d.typePhrase(d.ownerPhrase)
	}
	d.expect(rig.Success, call, d.impostor)
	d.expect(rig.AuthError, lightDM(), d.impostor, "Start with your password.")
}

func TestThePasswordAtALaterPromptIsAnotherTry(t *testing.T) {
	m := enrolled(t)
	call := lightDM()
	call.Answer = func(string) string {
		m.must(m.Keyboard.Type(rig.Password, m.owner()))
		return rig.Password
	}
	if asked := m.expect(rig.Success, call, nil).Asked; len(asked) != 1 {
		t.Errorf("asked %q", asked)
	}
	m.expectReason("match")
}

func TestPlasmaKeepsEachAnswerInItsBox(t *testing.T) {
	needRoot(t)
	d := newDesktop(t)
	plasma := func(typings ...func() string) rig.Call {
		call, box := lockerCalled("kde"), rig.Password
		call.Answer = func(string) string {
			if len(typings) > 0 { // otherwise only Enter is pressed
				box, typings = box+typings[0](), typings[1:]
			}
			return box
		}
		return call
	}
	phraseBy := func(who typist) func() string { return func() string { return d.typePhrase(who) } }
	expect := func(want rig.Result, prompts int, call rig.Call) {
		t.Helper()
		if asked := d.expect(want, call, d.impostor).Asked; len(asked) != prompts {
			t.Errorf("asked %q, want %d prompts", asked, prompts)
		}
	}
	expect(rig.Success, 1, plasma(phraseBy(d.ownerPhrase)))
	expect(rig.AuthError, 1, plasma())
	expect(rig.AuthError, 2, plasma(phraseBy(d.impostorPhrase)))
	expect(rig.Success, 1, plasma(func() string { return d.codes[0] }))
}

func TestCallersThatCannotAskTakeThePhraseFirst(t *testing.T) {
	needRoot(t)
	sddm := rig.Call{Service: "sddm", User: "alice", Password: rig.Password}
	for _, call := range []rig.Call{sddm, lockerCalled("i3lock"), lockerCalled("swaylock")} {
		t.Run(call.Service, func(t *testing.T) {
			d := newDesktop(t)
			d.must(d.Write("/run/systemd/sessions/1", "CLASS=greeter\n"))
			call.Answer = func(prompt string) string {
				t.Errorf("asked %q", prompt)
				return ""
			}
			typeFirst := func(who typist) {
				d.must(d.Keyboard.Send(keyboard.Events(desktopPhrase+"\n", who()), 12*time.Second))
			}
			d.expect(rig.AuthError, call, d.impostor, "phrase and Enter")
			typeFirst(d.ownerPhrase)
			d.expect(rig.Success, call, d.impostor)
			typeFirst(d.impostorPhrase)
			d.expect(rig.AuthError, call, d.impostor)
		})
	}
}

func TestAnUnknownLockerThatRepeatsThePasswordCostsOneTry(t *testing.T) {
	needRoot(t)
	d := newDesktop(t)
	call := lockerCalled("otherlock")
	call.Answer = func(string) string { return rig.Password }
	if asked := d.expect(rig.AuthError, call, d.impostor, "phrase and Enter").Asked; len(asked) != 1 {
		t.Errorf("asked %q", asked)
	}
	if recent := d.status().Recent; len(recent) != 1 {
		t.Errorf("the decisions are %+v", recent)
	}
}

// SDDM takes such a prompt for a password change, and hangs. It may run under another service name.
func TestNoPromptLooksLikeAPasswordChange(t *testing.T) {
	m := enrolled(t)
	m.must(m.SetPassword("alice", "other4Password"))
	asked := m.expect(rig.AuthError, withPassword(lightDM(), "other4Password"), nil).Asked
	if len(asked) == 0 || regexp.MustCompile(`(?i)\b(old|current|new)\b`).MatchString(strings.Join(asked, " ")) {
		t.Errorf("asked %q", asked)
	}
}

func TestNoOfferWhereItCannotBeSkippedOrRead(t *testing.T) {
	needRoot(t)
	d := newDesktop(t)
	for i, call := range []rig.Call{polkit(), xsecurelock()} {
		if asked := d.expect(rig.Success, answering(call, d.codes[i]), d.impostor).Asked; len(asked) != 1 {
			t.Errorf("%s: asked %q", call.Service, asked)
		}
	}
}

func TestAServerNeverTakesTheTypingAtAGreeter(t *testing.T) {
	m := enrolled(t)
	m.must(m.Write("/run/systemd/sessions/1", "CLASS=greeter\n"))
	m.expect(rig.AuthError, rig.Call{Service: "cups", User: "alice", Password: rig.Password}, m.owner)
	m.expect(rig.Success, rig.Call{Service: "sddm", User: "alice", Password: rig.Password}, nil)
}

// polkit's agent fails a login if a message is still unread when the helper exits.
func TestPolkitIsSentNoMessageWithAPass(t *testing.T) {
	needRoot(t)
	d := newDesktop(t)
	d.expect(rig.AuthError, polkit(), d.impostor)
	if said := d.expect(rig.Success, answering(polkit(), d.codes[0]), d.impostor).Said; len(said) != 1 {
		t.Errorf("said %q, want only the request for the phrase", said)
	}
	d.expect(rig.Success, console(), d.owner, "Your correct password was rejected")
}
