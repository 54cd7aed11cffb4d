// Package chart draws scores and rhythms in a terminal.
package chart

import (
	"os"

	"golang.org/x/term"
)

// Colour reports whether output to f should be coloured.
func Colour(f *os.File) bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(f.Fd()))
}

// Ink is a terminal's code for a colour or a weight.
type Ink string

// The inks.
const (
	Bold   Ink = "1"
	Faint  Ink = "2"
	Red    Ink = "31"
	Green  Ink = "32"
	Yellow Ink = "33"
)

// Paint returns text in this ink, or unchanged if colour is off.
func (i Ink) Paint(text string, colour bool) string {
	if !colour || text == "" {
		return text
	}
	return "\x1b[" + string(i) + "m" + text + "\x1b[0m"
}
