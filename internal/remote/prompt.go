// Package remote defines the text that crosses ssh's keyboard-interactive
// method. A prompt carries a tag, which "keyrhythm ssh" acts on and other
// clients just show:
//
//	[keyrhythm/1 rhythm NONCE]   send the timing of the password just given
//	[keyrhythm/1 line NONCE]     read one more line; send it with its timing
//
// The answer is one line. Gaps run from each press to the next, in tenths of a
// millisecond, with "-" for one that a correction spoiled:
//
//	keyrhythm/1 NONCE 1523,-,987,1200,1711,2040[ TEXT]
//
// The nonce ties an answer to its prompt. It does not make the numbers true:
// a client can send any it likes.
package remote

import "regexp"

const (
	family   = "keyrhythm/"
	protocol = family + "1"
)

var tag = regexp.MustCompile(`\[` + protocol + ` (rhythm|line) ([0-9A-Za-z_-]{1,64})\]\n`)

// Prompt asks for the timing of the password that was just given. The nonce is
// up to 64 letters and digits, as from crypto/rand.Text.
func Prompt(nonce string) string {
	return "[" + protocol + " rhythm " + nonce + "]\n" +
		"This account checks how its password is typed.\n" +
		`Connect with "keyrhythm ssh", or give a recovery code: `
}

// LinePrompt asks a question whose answer is to be timed.
func LinePrompt(nonce, question string) string {
	return "[" + protocol + " line " + nonce + "]\n" + question
}

// Request is a tagged prompt, as the client sees it.
type Request struct {
	Nonce    string
	Line     bool   // it came from LinePrompt
	Preamble string // what ssh and sshd put before the tag
	Question string
}

// ParsePrompt finds the request in a prompt, if it holds one.
func ParsePrompt(prompt string) (Request, bool) {
	at := tag.FindStringSubmatchIndex(prompt)
	if at == nil {
		return Request{}, false
	}
	return Request{
		Nonce:    prompt[at[4]:at[5]],
		Line:     prompt[at[2]:at[3]] == "line",
		Preamble: prompt[:at[0]],
		Question: prompt[at[1]:],
	}, true
}
