// Package policy is the rule for one login: facts and evidence in; out come the
// result and every effect. It is pure. The daemon, "keyrhythm evaluate" and
// "keyrhythm try" all call Login.Run, so measured rates are those of a login.
//
// decide.go has every way to be accepted, and effects.go what follows. scorer.go scores
// one entry, rule.go adds up scores across tries and texts, and learn.go updates the profile.
package policy

import (
	"keyrhythm/detector"
	"keyrhythm/rhythm"
)

const (
	// EnrollmentSize is how many entries of a password an enrollment takes.
	EnrollmentSize = 10
	// PhraseEnrollmentSize is the same for a phrase.
	PhraseEnrollmentSize = 5
	// MaxRejections is how many failed entries lock a path.
	MaxRejections = 10
)

// Path says how an entry was timed.
type Path uint8

// The paths.
const (
	Keyboard Path = iota // presses and releases, from evdev
	Terminal             // presses alone
)

// Text says what was typed.
type Text uint8

// The texts.
const (
	Password Text = iota
	Phrase
	Name // the login name, where it was typed just before the password
	textCount
)

// EnrollmentSize is how many entries of the text make a full history.
func (t Text) EnrollmentSize() int {
	if t == Password {
		return EnrollmentSize
	}
	return PhraseEnrollmentSize
}

// Sample is one entry of a text, and where it came from.
type Sample struct {
	Text  Text
	Path  Path
	Entry rhythm.Entry
	// Characters spell the text, if it is known. They are never stored.
	Characters []rune
	// OldPassword marks an entry of a password that has been replaced. It is evidence, but teaches nothing.
	OldPassword bool

	// These are only for Keyboard.
	Keys     []uint16
	Keyboard string
	Presses  rhythm.Entry // what a terminal would have seen, if that is known
}

// Wipe zeroes the keys and timings.
func (s Sample) Wipe() {
	clear(s.Entry)
	clear(s.Characters)
	clear(s.Keys)
	clear(s.Presses)
}

// Strictness trades the owner's retries against an impostor's chances.
type Strictness string

// The levels of strictness.
const (
	Lenient  Strictness = "lenient"
	Balanced Strictness = "balanced"
	Strict   Strictness = "strict"
)

// Strictnesses lists the levels from laxest to strictest.
var Strictnesses = []Strictness{Lenient, Balanced, Strict}

// Policy is a detector and how strictly it is applied.
type Policy struct {
	Detector   detector.Detector
	Strictness Strictness
}
