package capture

import (
	"slices"
	"time"

	"keyrhythm/rhythm"
)

const everyDevice = 0

// stroke is a key press that survived editing, or the Enter or Tab that ended a line.
type stroke struct {
	code   uint16
	device uint16
	turn   int // neighbours with consecutive turns were typed with nothing between
	at     time.Duration
	hold   rhythm.Millis
}

func (s stroke) endsLine() bool { return s.code == keyEnter || s.code == keyTab }

// editor replays key events as a password field would. Fields differ: a
// terminal has no cursor, and a desktop starts to repeat a key later than the
// kernel does. A literal editor obeys cursor keys and the kernel's repeats.
type editor struct {
	literal bool
	strokes []stroke
	start   int // of the line being typed
	cursor  int
	turn    int
	control map[uint16]bool
}

// replay returns the strokes that survive in one device's events. The caller wipes them.
func replay(events []event, device uint16, literal bool) []stroke {
	// With room for every event, no stroke is left behind in a smaller array.
	e := editor{literal: literal, strokes: make([]stroke, 0, len(events)), control: map[uint16]bool{}}
	for i, event := range events {
		switch {
		case device != everyDevice && event.device != device:
		case event.code == keyLeftCtrl || event.code == keyRightCtrl:
			e.control[event.code] = event.motion != release
		case isModifier(event.code):
		case event.motion == press:
			e.turn++
			e.apply(stroke{mainKey(event.code), event.device, e.turn, event.at, holdOf(events[i:])})
		case event.motion == repeat && literal:
			// A repeat has no timing of its own, so its turn touches neither neighbour's.
			e.turn += 3
			e.apply(stroke{mainKey(event.code), event.device, e.turn - 1, event.at, rhythm.Missing()})
		}
	}
	return e.strokes
}

// holdOf times the press that events begin with.
func holdOf(events []event) rhythm.Millis {
	down := events[0]
	for _, later := range events[1:] {
		if later.code == down.code && later.device == down.device && later.motion != repeat {
			if later.motion == release {
				return between(down.at, later.at)
			}
			break
		}
	}
	return rhythm.Missing()
}

func between(from, to time.Duration) rhythm.Millis {
	if to < from {
		return rhythm.Missing()
	}
	return rhythm.Millis(float64(to-from) / float64(time.Millisecond))
}

func (e *editor) apply(s stroke) {
	if e.control[keyLeftCtrl] || e.control[keyRightCtrl] {
		switch s.code {
		case keyH:
			s.code = keyBackspace
		case keyJ, keyM, keyEnter:
			s.code = keyEnter
		default:
			// Ctrl-U and its kin. After any other shortcut, a paste say, the line is unknown.
			e.erase(e.start, len(e.strokes))
			return
		}
	}
	switch {
	case isCharacter(s.code):
		e.strokes = slices.Insert(e.strokes, e.cursor, s)
		e.cursor++
	case s.endsLine():
		e.strokes = append(e.strokes, s)
		e.start, e.cursor = len(e.strokes), len(e.strokes)
	case s.code == keyBackspace:
		e.erase(max(e.cursor-1, e.start), e.cursor)
	case e.literal:
		e.move(s.code)
	}
}

func (e *editor) move(code uint16) {
	switch code {
	case keyLeft:
		e.cursor = max(e.cursor-1, e.start)
	case keyRight:
		e.cursor = min(e.cursor+1, len(e.strokes))
	case keyHome:
		e.cursor = e.start
	case keyEnd:
		e.cursor = len(e.strokes)
	case keyDelete:
		e.erase(e.cursor, min(e.cursor+1, len(e.strokes)))
	}
}

func (e *editor) erase(from, to int) {
	e.strokes = slices.Delete(e.strokes, from, to)
	e.cursor = from
}
