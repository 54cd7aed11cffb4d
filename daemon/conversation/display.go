package conversation

import (
	"strings"

	"keyrhythm/internal/wire"
)

const longestText = 511 // as in pam/wire.h

// Say shows a message before the next prompt or the result. Greeters show only
// the last message that they are sent, so all that wait are sent as one.
func (c *Conn) Say(text string) {
	if c.messages = append(c.messages, text); c.Hello.Operation == wire.OpCommand {
		c.show(false)
	}
}

func (c *Conn) show(refusing bool) {
	kind := wire.KindInfo
	// LightDM replaces an error with its own, and SDDM takes any for a failed login.
	if refusing && !strings.HasPrefix(c.Caller.Service, "lightdm") {
		kind = wire.KindWarn
	}
	text := c.takeMessages()
	for text != "" && !c.closed {
		end := len(text)
		if end > longestText {
			end = max(strings.LastIndexByte(text[:longestText], '\n'), 1)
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

// withMessages shows what waits to be shown, or returns it as part of the prompt
// for xsecurelock, which shows a message for only a second, and on one line.
func (c *Conn) withMessages(prompt string) string {
	if c.Caller.PeerIsRoot || c.Caller.RemoteHost != "localhost" || len(c.messages) == 0 {
		c.show(false)
		return prompt
	}
	text := strings.Join(strings.Fields(c.takeMessages()), " ")
	return strings.ToValidUTF8(text[:min(len(text), longestText-1)], "") + " "
}
