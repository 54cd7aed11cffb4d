//go:build vm

package guest

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"keyrhythm/e2e/guest/agent"
	"keyrhythm/phrase"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// A stroke is one key, by qemu's name, with what makes it a capital.
type stroke struct {
	key      string
	modifier string // "shift", "shift_r", "caps_lock" or none
}

type keyEvent struct {
	key  string
	down bool
}

// A password, or a phrase, is its text and the strokes that produce it.
type password struct {
	text    string
	strokes []stroke
}

// onUSKeyboard spells letters, digits, hyphens and spaces.
func onUSKeyboard(text string) password {
	spelled := password{text: text}
	for _, character := range text {
		next := stroke{key: strings.ToLower(string(character))}
		switch character {
		case '-':
			next.key = "minus"
		case ' ':
			next.key = "spc"
		}
		if unicode.IsUpper(character) {
			next.modifier = "shift"
		}
		spelled.strokes = append(spelled.strokes, next)
	}
	return spelled
}

// with returns the same password, with one position typed another way.
func (p password) with(position int, other stroke) password {
	p.strokes = slices.Clone(p.strokes)
	p.strokes[position] = other
	return p
}

// A line is one password typed once.
type line struct {
	password
	entry rhythm.Entry
}

func duration(m rhythm.Millis) time.Duration {
	return time.Duration(float64(m) * float64(time.Millisecond))
}

// keyEvents schedules the line as a keyboard sends it, Enter included.
func (l line) keyEvents() []agent.Step[keyEvent] {
	const lead, brief = 40 * time.Millisecond, 15 * time.Millisecond
	var steps []agent.Step[keyEvent]
	press := func(key string, at, hold time.Duration) {
		steps = append(steps,
			agent.Step[keyEvent]{At: at, Action: keyEvent{key, true}, Final: key == "ret"},
			agent.Step[keyEvent]{At: at + hold, Action: keyEvent{key, false}})
	}
	at := lead
	for i, stroke := range l.strokes {
		switch stroke.modifier {
		case "":
		case "caps_lock":
			press(stroke.modifier, at-lead, brief)
			press(stroke.modifier, at+brief, brief)
		default:
			press(stroke.modifier, at-lead, lead+brief)
		}
		press(stroke.key, at, duration(l.entry[i].Hold))
		at += duration(l.entry[i].Gap)
	}
	press("ret", at, 2*lead)
	slices.SortStableFunc(steps, func(a, b agent.Step[keyEvent]) int { return cmp.Compare(a.At, b.At) })
	return steps
}

// characters schedules the line as a terminal receives it.
func (l line) characters() []agent.Step[string] {
	var steps []agent.Step[string]
	var at time.Duration
	for i, character := range []rune(l.text) {
		steps = append(steps, agent.Step[string]{At: at, Action: string(character)})
		at += duration(l.entry[i].Gap)
	}
	return append(steps, agent.Step[string]{At: at, Action: "\r", Final: true})
}

// withTypo returns the line with a wrong key and Backspace before a position.
func (l line) withTypo(position int) line {
	l.strokes = slices.Insert(slices.Clone(l.strokes), position, stroke{key: "q"}, stroke{key: "backspace"})
	l.entry = slices.Insert(slices.Clone(l.entry), position, rhythm.Key{Hold: 80, Gap: 420}, rhythm.Key{Hold: 70, Gap: 260})
	return l
}

// A person types any text in a simulated rhythm of their own, a little
// differently each time.
type person struct{ next func(length int) rhythm.Entry }

func (p *person) types(secret password) line { return line{secret, p.next(len(secret.strokes))} }

// newPerson returns a typist who has already typed each text so many times.
func newPerson(newTypist func(length int) *simulate.Typist, typed int) *person {
	typists := map[int]*simulate.Typist{}
	return &person{func(length int) rhythm.Entry {
		if typists[length] == nil {
			typists[length] = newTypist(length)
			for range typed {
				typists[length].Type()
			}
		}
		return typists[length].Type()
	}}
}

// onABadDay returns the same person, with their phrase as usual and their password's rhythm gone.
func (p *person) onABadDay() *person {
	return &person{func(length int) rhythm.Entry {
		entry := p.next(length)
		if length < phrase.MinLength {
			slices.Reverse(entry[:length])
			for i := range entry {
				entry[i].Hold *= 1.5
			}
		}
		return entry
	}}
}

// hurried returns the same person, taking this share of their usual time.
func (p *person) hurried(share rhythm.Millis) *person {
	return &person{func(length int) rhythm.Entry {
		entry := p.next(length)
		for i := range entry {
			entry[i].Hold *= share
			entry[i].Gap *= share
		}
		return entry
	}}
}
