package daemon

import (
	"crypto/subtle"
	"errors"
	"unicode/utf8"

	"keyrhythm/capture"
	"keyrhythm/internal/remote"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// typing is one entry of the password, and where it came from.
type typing struct {
	path     policy.Path
	entry    rhythm.Entry
	keys     []uint16
	keyboard string
	way      int // that judged it, as an index into Secret.Ways, or noWay
}

const noWay = -1

func keyboardTyping(typed capture.Typed) typing {
	return typing{policy.Keyboard, typed.Entry, typed.Keys, printable(typed.Keyboard), noWay}
}

func (t *typing) wipe() {
	clear(t.entry)
	clear(t.keys)
}

func samePassword(a, b []byte) bool { return subtle.ConstantTimeCompare(a, b) == 1 }

// keyboardOnly reports whether the caller's keys can only have come through evdev.
// A pseudo-terminal that looks local may be a tmux attached over ssh.
func (c *caller) keyboardOnly() bool { return c.local && (c.console || !c.terminal) }

// fromKeyboard looks back for the password's keys.
func (a *attempt) fromKeyboard() (typing, bool) {
	if !a.caller.local {
		return typing{}, false
	}
	var patterns []capture.Pattern
	keysUnknown := len(a.secret.Ways) == 0 || a.relearning.active(a.relearnKey(policy.Keyboard))
	for _, way := range a.secret.Ways {
		if len(way.Keys) > 0 {
			patterns = append(patterns, capture.Pattern{Keys: way.Keys})
		} else {
			keysUnknown = true
		}
	}
	if length := utf8.RuneCount(a.password); keysUnknown && a.caller.keyboardOnly() && length <= rhythm.MaxLength {
		patterns = append(patterns, capture.Pattern{Length: length})
	}
	typed, ok := a.capture.Take(a.asked, patterns...)
	clear(typed.Before)
	return keyboardTyping(typed), ok
}

// fromTerminal has the password timed where no local keyboard typed it. The
// finding has either the typing or a reason.
func (a *attempt) fromTerminal() finding {
	switch {
	case a.caller.keyboardOnly() && (len(a.secret.Ways) > 0 || !a.caller.terminal):
		return finding{reason: noTyping}
	case !a.caller.terminal && !a.caller.sshd:
		return finding{reason: noTerminal}
	case !a.caller.trusted:
		return finding{reason: notBelieved}
	case a.mute:
		return finding{reason: noTyping}
	case a.secret.Terminal.Positions() == 0 && !a.relearning.active(a.relearnKey(policy.Terminal)):
		return finding{reason: noHistory}
	}
	a.release()
	typed, err := a.typed, error(nil)
	switch {
	case typed.entry != nil:
	case a.caller.sshd:
		if typed, err = a.askSSHClient(remote.Prompt); typed.entry != nil {
			typed.text = a.password
		}
	default:
		typed, err = a.askTimed("Password again (for its rhythm): ", brief)
	}
	switch {
	case errors.Is(err, errBadTiming):
		return finding{reason: badTiming}
	case err != nil:
		return finding{reason: unanswered}
	case typed.entry == nil:
		return finding{reason: noTiming, answer: typed.text}
	case !samePassword(typed.text, a.password):
		return finding{reason: retypedWrong, answer: typed.text}
	}
	return finding{typing: typing{path: policy.Terminal, entry: typed.entry, way: noWay}}
}
