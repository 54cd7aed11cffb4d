// Package rhythm holds the value that every other package shares: one typed
// text, as times by position. An entry never holds which keys were typed.
package rhythm

import "math"

// A password has MinLength to MaxLength keys, not counting Enter.
const (
	MinLength = 6
	MaxLength = 64
)

// Millis is a duration in milliseconds, or Missing.
type Millis float32

// Missing stands for a time that was not observed. Test for it with Known.
func Missing() Millis { return Millis(math.NaN()) }

// Known reports whether the time was observed.
func (m Millis) Known() bool { return !math.IsNaN(float64(m)) }

// Key times one position. Both times count from the key's own press, so a
// correction can blank one gap and leave every other time standing.
type Key struct {
	Hold Millis // until its release
	Gap  Millis // until the next press
}

// Entry is one typed text. Its last position is Enter, which has no gap
// and, at a live login, no hold. If Enter was not pressed, the gap before it
// is missing too.
type Entry []Key

// Blank returns an entry of n positions with every time missing.
func Blank(n int) Entry {
	entry := make(Entry, n)
	for i := range entry {
		entry[i] = Key{Hold: Missing(), Gap: Missing()}
	}
	return entry
}

// PressesOnly returns what a terminal would have seen of the entry.
func (e Entry) PressesOnly() Entry {
	presses := Blank(len(e))
	for i, key := range e {
		presses[i].Gap = key.Gap
	}
	return presses
}
