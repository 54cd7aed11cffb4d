package conversation

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyrhythm/internal/wire"
)

const longestText = 511 // as in pam/wire.h

// Say shows a message before the next prompt or the result. Greeters show only
// the last message that they are sent, so all that wait are sent as one.
func (c *Conn) Say(text string) {
	// An imported profile may hold any text, and the module shows none that has a control character.
	text = strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
	if c.messages = append(c.messages, text); c.IsCommand() {
		c.show(false)
	}
}

func (c *Conn) show(refusing bool) {
	kind := wire.KindInfo
	// SDDM takes any error message for a failed login, and GNOME drops other messages after one.
	if refusing && !c.Caller.HidesErrors() {
		kind = wire.KindWarn
	}
	text := c.takeMessages()
	for text != "" && !c.closed {
		end := len(text)
		if end > longestText {
			if end = strings.LastIndexByte(text[:longestText], '\n'); end <= 0 {
				end = len(strings.ToValidUTF8(text[:longestText], ""))
			}
		}
		_ = wire.Write(c, kind, []byte(text[:end])) // a peer that has gone needs no message
		text = strings.TrimPrefix(text[end:], "\n")
	}
}

func (c *Conn) takeMessages() string {
	if len(c.messages) == 0 {
		return ""
	}
	text := "keyrhythm: " + strings.Join(c.messages, "\n")
	c.messages = nil
	return text
}

// withMessages shows what waits to be shown, and returns the prompt. A caller that shows only
// the prompt gets the last lines of the messages in its place, since they say what to type.
func (c *Conn) withMessages(prompt string) string {
	if !c.Caller.ShowsOnlyPrompt() || len(c.messages) == 0 {
		c.show(false)
		return prompt
	}
	const columns = 86 // what xsecurelock fits beside user@host, at 1,024 pixels
	prompt = ""
	for _, line := range slices.Backward(strings.Split(c.takeMessages(), "\n")) {
		longer := strings.TrimSpace(line) + " " + prompt
		if prompt != "" && utf8.RuneCountInString(longer) > columns {
			break
		}
		prompt = longer
	}
	return prompt
}

// newText is what a person typed for an answer, without what the caller kept of the one before.
func (c *Conn) newText(answer []byte) []byte {
	rest, kept := bytes.CutPrefix(answer, c.previous)
	c.previous = answer
	// The password alone may have been typed again into a box that was cleared.
	if !kept || !c.Caller.KeepsAnswer() || bytes.Equal(answer, c.Hello.Password) {
		return answer
	}
	return rest
}
