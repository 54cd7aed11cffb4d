//go:build linux

// Package keyboard stands in for an evdev device: it writes input_event
// records to a FIFO. The records carry their own times, so nothing sleeps.
package keyboard

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"keyrhythm/rhythm"
)

// Key codes.
const (
	Backspace = 14
	Tab       = 15
	Enter     = 28
	Control   = 29
	Shift     = 42
)

// The values of a key event.
const (
	Up int32 = iota
	Down
	Repeat
)

// A US keyboard, with each character at the index of its key code.
const (
	plain   = "\x00\x001234567890-=\b\tqwertyuiop[]\n\x00asdfghjkl;'`\x00\\zxcvbnm,./\x00\x00\x00 "
	shifted = "\x00\x00!@#$%^&*()_+\b\tQWERTYUIOP{}\n\x00ASDFGHJKL:\"~\x00|ZXCVBNM<>?"
)

// Code returns the key that types a character on a US keyboard, or 0.
func Code(character rune) (code uint16, shift bool) {
	if i := strings.IndexRune(plain, character); i >= 0 {
		return uint16(i), false
	}
	return uint16(max(strings.IndexRune(shifted, character), 0)), true
}

// Character returns what a key types on a US keyboard, or 0.
func Character(code uint16, shift bool) rune {
	switch {
	case shift && int(code) < len(shifted):
		return rune(shifted[code])
	case int(code) < len(plain):
		return rune(plain[code])
	}
	return 0
}

// Event is a key going down or up, at a time that counts from any start.
type Event struct {
	At    time.Duration
	Code  uint16
	Value int32
}

func duration(m rhythm.Millis) time.Duration {
	return time.Duration(float64(m) * float64(time.Millisecond))
}

// Events types text with an entry's timing. A newline is Enter.
func Events(text string, entry rhythm.Entry) []Event {
	var events []Event
	var at time.Duration
	characters := []rune(text)
	for i, character := range characters {
		code, shift := Code(character)
		if shift {
			events = append(events, Event{at - time.Microsecond, Shift, Down}, Event{at + time.Microsecond, Shift, Up})
		}
		events = append(events, Event{at, code, Down})
		if hold := entry[i].Hold; hold.Known() {
			if i+1 < len(characters) && characters[i+1] == character {
				hold = min(hold, entry[i].Gap*0.9) // a key must come up before it goes down again
			}
			events = append(events, Event{at + duration(hold), code, Up})
		}
		if entry[i].Gap.Known() {
			at += duration(entry[i].Gap)
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	return events
}

// Steady returns an entry of n keys at one pace.
func Steady(n int, hold, gap rhythm.Millis) rhythm.Entry {
	return slices.Repeat(rhythm.Entry{{Hold: hold, Gap: gap}}, n)
}

// Keyboard is a FIFO where a device would be.
type Keyboard struct{ fifo *os.File }

// Plug makes the FIFO. Opening it both ways keeps what is typed before the daemon has noticed it.
func Plug(path string) (*Keyboard, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	fifo, err := os.OpenFile(path, os.O_RDWR, 0)
	return &Keyboard{fifo}, err
}

// Unplug removes the FIFO.
func (k *Keyboard) Unplug() error { return errors.Join(os.Remove(k.fifo.Name()), k.fifo.Close()) }

// Type types text and Enter, as if it had just been finished.
func (k *Keyboard) Type(text string, entry rhythm.Entry) error {
	return k.Send(Events(text+"\n", entry), 0)
}

// Send writes events as if the last had happened some time ago.
func (k *Keyboard) Send(events []Event, ago time.Duration) error {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil || len(events) == 0 {
		return err
	}
	start := time.Duration(now.Nano()) - ago - events[len(events)-1].At
	var records []byte
	for _, event := range events {
		records = appendRecord(records, start+event.At, unix.EV_KEY, event.Code, event.Value)
	}
	return k.write(records)
}

// Overflow reports that the kernel's queue lost events.
func (k *Keyboard) Overflow() error {
	const synDropped = 3
	return k.write(appendRecord(nil, 0, unix.EV_SYN, synDropped, 0))
}

type record struct {
	Time       unix.Timeval
	Type, Code uint16
	Value      int32
}

// appendRecord adds an event and its SYN_REPORT.
func appendRecord(records []byte, at time.Duration, kind, code uint16, value int32) []byte {
	when := unix.NsecToTimeval(int64(at))
	records, _ = binary.Append(records, binary.NativeEndian, []record{{when, kind, code, value}, {Time: when}}) // of fixed size
	return records
}

// write keeps to pieces that a pipe delivers whole, as a device delivers whole records.
func (k *Keyboard) write(records []byte) error {
	for piece := range slices.Chunk(records, 128*binary.Size(record{})) {
		if _, err := k.fifo.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
