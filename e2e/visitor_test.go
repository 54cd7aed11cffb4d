//go:build linux

package e2e

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/e2e/rig/keyboard"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/keystroke"
	"keyrhythm/internal/remote"
	"keyrhythm/internal/wire"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// hands types any text in one person's rhythm.
type hands func(text string) rhythm.Entry

// handsOf keeps a typist for each length of text. Its entries are not those that a new typist starts with,
// which a profile may hold already and would take for a replay.
func handsOf(newTypist func(length int) *simulate.Typist) hands {
	typists := map[int]*simulate.Typist{}
	return func(text string) rhythm.Entry {
		length := utf8.RuneCountInString(text)
		if typists[length] == nil {
			typists[length] = newTypist(length)
			for range 500 {
				typists[length].Type()
			}
		}
		return typists[length].Type()
	}
}

// injured is a rhythm unlike both the owner's and the impostor's.
func (h hands) injured(text string) rhythm.Entry {
	entry := h(text)
	slices.Reverse(entry[:len(entry)-1])
	for i := range entry {
		entry[i].Hold, entry[i].Gap = entry[i].Hold*0.55, entry[i].Gap*0.55
	}
	return entry
}

// visitor reads what they are shown, and answers each prompt with what it asks for, if they have it.
// Otherwise they press Enter.
type visitor struct {
	m        *machine
	hands    hands
	keyboard *keyboard.Keyboard // if not the machine's first

	password    string
	oldPassword string              // given once, where it is asked for
	code        string              // likewise
	newPassword string              // for a change
	retries     int                 // how often they will type the password or the phrase again
	trains      bool                // they give the entries that are asked for
	takesPhrase bool                // and those of a phrase
	remote      bool                // their commands come from another keyboard than this machine's
	meanwhile   func(prompt string) // is called before each answer
	phraseFirst bool                // they type the phrase and Enter before the password
	repeats     bool                // they type the password again, whatever is asked for
	cannotAsk   bool                // their locker answers every prompt with the password

	unread string   // the messages since the last prompt
	shown  []string // every message and prompt
}

// people are the owner and the thief of one machine.
type people struct {
	*machine
	ownerHands, thiefHands hands
}

func peopleAt(m *machine) people {
	return people{m, handsOf(simulate.Owner), handsOf(simulate.Impostor)}
}

func (p people) theOwner(password string) *visitor {
	return &visitor{m: p.machine, hands: p.ownerHands, password: password, retries: 3}
}

// theThief types whatever is asked for, in the hope of being learned.
func (p people) theThief(password string) *visitor {
	return &visitor{m: p.machine, hands: p.thiefHands, password: password, retries: 1, trains: true, takesPhrase: true}
}

func (v *visitor) withCode(code string) *visitor { v.code = code; return v }

func (v *visitor) screen() string { return strings.Join(v.shown, "\n") }

func (v *visitor) hear(message string) {
	v.shown, v.unread = append(v.shown, message), v.unread+message+"\n"
}

var (
	shownPhrase = regexp.MustCompile(`[Tt]ype:\n +(.+)`)
	shownCode   = regexp.MustCompile(`\b\w{4}(-\w{4}){3}\b`)
)

// codes returns the recovery codes that the visitor has been shown.
func (v *visitor) codes() []string { return shownCode.FindAllString(v.screen(), -1) }

// choose returns the answer to a prompt, and whether its rhythm matters.
func (v *visitor) choose(prompt string) (answer string, timed bool) {
	prompt, message := strings.ToLower(prompt), v.unread
	v.unread = ""
	asks := func(text string) bool { return strings.Contains(prompt, text) }
	phrase := shownPhrase.FindStringSubmatch(message)
	switch {
	case v.repeats:
		return v.password, true
	case asks("current password"):
		return v.password, false
	case asks("password for "):
		return v.password, true
	case asks("new password"):
		return v.newPassword, true
	case asks("] entry ") && v.trains:
		return cmp.Or(v.newPassword, v.password), true
	case asks("] phrase ") && v.takesPhrase:
		return rig.Phrase, true
	case asks("previous password") && v.oldPassword != "":
		answer, v.oldPassword = v.oldPassword, ""
		return answer, true
	case v.retries > 0 && strings.HasPrefix(prompt, "phrase") && phrase != nil:
		v.retries--
		return phrase[1], true
	case v.retries > 0 && strings.HasPrefix(prompt, "password"):
		v.retries--
		return v.password, true
	case strings.Contains(message+prompt, "ecovery code") && !asks(" of "):
		answer, v.code = v.code, ""
	}
	return answer, false
}

func (v *visitor) answer(prompt string) string {
	if v.meanwhile != nil {
		v.meanwhile(prompt)
	}
	if v.shown = append(v.shown, prompt); v.cannotAsk {
		v.unread = ""
		return v.password
	}
	request, overSSH := remote.ParsePrompt(prompt)
	if overSSH && !request.Line {
		return string(remote.Answer{Entry: v.hands(v.password).PressesOnly()}.Format(request.Nonce))
	}
	if overSSH {
		prompt = request.Question
	}
	answer, timed := v.choose(prompt)
	switch {
	case !timed, overSSH && !remote.Fits(v.hands(answer)): // the client sends such a line as plain text
	case overSSH:
		return string(remote.Answer{Entry: v.hands(answer).PressesOnly(), Text: []byte(answer)}.Format(request.Nonce))
	default:
		v.press(answer)
	}
	return answer
}

func (v *visitor) press(text string) {
	v.m.must(cmp.Or(v.keyboard, v.m.Keyboard).Type(text, v.hands(text)))
}

// prepare types the password, unless the call is a remote one, and puts the visitor at its prompts.
func (v *visitor) prepare(call rig.Call) rig.Call {
	if v.m.forgetKeys(); v.phraseFirst {
		v.press(rig.Phrase)
	}
	if call.RemoteHost == "" {
		v.press(v.password)
	}
	v.unread = ""
	call.Password, call.Hear, call.Answer = v.password, v.hear, v.answer
	return call
}

// getsIn makes the call, and reports whether the module passed it or left it to the password.
func (v *visitor) getsIn(call rig.Call) bool {
	v.m.t.Helper()
	outcome, err := v.m.Run(v.prepare(call))
	v.m.must(errors.Join(err, v.m.Settle()))
	return outcome.Result == rig.Success || outcome.Result == rig.Ignored
}

func (v *visitor) mustGetIn(call rig.Call) {
	v.m.t.Helper()
	if !v.getsIn(call) {
		v.m.t.Fatalf("refused at %s:\n%s", call.Service, v.screen())
	}
}

func (v *visitor) mustBeRefused(call rig.Call) {
	v.m.t.Helper()
	if v.getsIn(call) {
		v.m.t.Fatalf("let in at %s:\n%s", call.Service, v.screen())
	}
}

// changesPassword runs passwd as Alice at the console, and reports whether it succeeded.
func (v *visitor) changesPassword(to string) bool {
	v.m.t.Helper()
	v.newPassword = to
	call := rig.Call{Service: "passwd", User: "alice", TTY: "/dev/tty1", RealUID: rig.Alice.UID, Words: []string{"passwd"}}
	outcome, err := v.m.RunOnTerminal(v.prepare(call))
	v.m.must(errors.Join(err, v.m.Settle()))
	return outcome.Result == rig.Success
}

// runs runs the CLI on a terminal, and reports whether it succeeded.
func (v *visitor) runs(as client.Account, args ...string) bool {
	v.m.t.Helper()
	v.m.forgetKeys()
	succeeded, err := rig.Talk(v.m.CLI(as, args...), v.hear, v.answer)
	v.m.must(err)
	return succeeded
}

// Show implements client.Person.
func (v *visitor) Show(message string) { v.hear(message) }

// Type implements client.Person. Unlike an answer to runs, it has the visitor's rhythm at the terminal too.
func (v *visitor) Type(prompt string) ([]keystroke.Keystroke, error) {
	if v.meanwhile != nil {
		v.meanwhile(prompt)
	}
	v.shown = append(v.shown, prompt)
	answer, timed := v.choose(prompt)
	if !timed {
		return rig.Keystrokes(answer, nil), nil
	}
	entry := v.hands(answer)
	if v.remote {
		return rig.Keystrokes(answer, entry), nil
	}
	return rig.Keystrokes(answer, entry), v.m.Keyboard.Type(answer, entry)
}

// commands does for Alice what the CLI would, from this process.
func (v *visitor) commands(as client.Account, command wire.Command) error {
	request := v.m.Request(rig.Alice, command, rig.Person{})
	if request.Person = v; command.Action == wire.ActionEnroll {
		request.Password = []byte(v.password)
	}
	err := rig.As(as, func() error {
		if command.Action == wire.ActionTest {
			verdict, err := client.One[wire.Verdict](request)
			if err == nil && !verdict.Accepted {
				return errors.New(verdict.Reason)
			}
			return err
		}
		return client.Deliver(request, func(codes wire.Codes) error {
			v.hear(strings.Join(codes.Codes, "\n"))
			return nil
		})
	})
	if err != nil {
		v.hear(err.Error() + "\n" + hint.Of(err, ""))
	}
	return err
}

// setsUp runs setup as Alice, and gives every entry that it asks for.
func (v *visitor) setsUp() bool {
	v.m.t.Helper()
	v.trains, v.takesPhrase = true, true
	return v.runs(rig.Alice, "setup")
}

func (v *visitor) mustSetUp() *visitor {
	v.m.t.Helper()
	if !v.setsUp() {
		v.m.t.Fatalf("setup failed:\n%s", v.screen())
	}
	return v
}

// saw checks that the visitor was shown a text.
func (v *visitor) saw(text string) {
	v.m.t.Helper()
	if !strings.Contains(v.screen(), text) {
		v.m.t.Fatalf("want %q in:\n%s", text, v.screen())
	}
}

// enrolls runs enroll for Alice, and returns her codes.
func (v *visitor) enrolls(as client.Account) []string {
	v.m.t.Helper()
	if v.trains, v.takesPhrase = true, v.takesPhrase || as != rig.Root; !v.runs(as, "enroll", "alice") {
		v.m.t.Fatalf("enroll failed:\n%s", v.screen())
	}
	return v.codes()
}

// expectState checks what status and list say of Alice.
func (m *machine) expectState(want string) {
	m.t.Helper()
	if state, list := m.status().State, m.cli("list"); state != want || !regexp.MustCompile(`alice +`+want).MatchString(list) {
		m.t.Fatalf("the state is %s, want %s; the list:\n%s", state, want, list)
	}
}

// expectGuarded checks that Alice is enforced, and that only she gets in.
func (p people) expectGuarded(password string) {
	p.t.Helper()
	p.theOwner(password).mustGetIn(console())
	p.expectState("enforced")
	p.theThief(password).mustBeRefused(console())
	p.theThief(password).mustBeRefused(rig.SSH("alice"))
}
