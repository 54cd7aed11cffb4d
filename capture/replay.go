package capture

import (
	"slices"
	"time"

	"keyrhythm/rhythm"
)

const (
	everyDevice = 0
	// No finger is this quick. Events so close were queued, by a remapper's
	// tap-hold key or a wireless keyboard waking up, and have lost their times.
	burst = time.Millisecond
)

// stroke is a key press that survived editing, or the Enter or Tab that ended a line.
type stroke struct {
	at     time.Duration
	hold   rhythm.Millis
	turn   int32 // neighbours with consecutive turns were typed with nothing between
	code   uint16
	device uint16
	timed  bool // at is when a finger pressed the key
}

func (s stroke) endsLine() bool { return s.code == keyEnter || s.code == keyTab }

// reading is one guess at what the password field made of the events.
type reading struct {
	device uint16
	// A terminal has no cursor, and a desktop starts to repeat a key later than the kernel
	// does. A literal field obeys cursor keys and the kernel's repeats, and Escape clears it.
	literal    bool
	capsErases bool // Caps Lock is mapped to Backspace
}

// readings lists the guesses that could differ, likeliest first.
func readings(events []event) []reading {
	devices := []uint16{everyDevice}
	var literalDiffers, capsPressed bool
	for _, event := range events {
		if !slices.Contains(devices, event.device) {
			devices = append(devices, event.device)
		}
		switch event.code {
		case keyCapsLock:
			capsPressed = true
			literalDiffers = literalDiffers || event.motion == repeat
		case keyEscape, keyLeft, keyRight, keyHome, keyEnd, keyDelete, keyLeftCtrl, keyRightCtrl:
			literalDiffers = true
		default:
			literalDiffers = literalDiffers || event.motion == repeat && !isModifier(event.code)
		}
	}
	// All keyboards together come first, for a password finished on a separate
	// keypad. Each alone covers a virtual keyboard that echoes a real one.
	if len(devices) == 2 {
		devices = devices[:1]
	}
	var all []reading
	for _, device := range devices {
		for _, r := range []reading{{device, false, false}, {device, true, false}, {device, false, true}, {device, true, true}} {
			if (literalDiffers || !r.literal) && (capsPressed || !r.capsErases) {
				all = append(all, r)
			}
		}
	}
	return all
}

// transcript is what was typed, by one reading. It must be wiped.
type transcript struct {
	strokes []stroke
	lines   []line // of strokes
	drafts  []line // copies of long lines as they stood before something was erased
}

func (t transcript) wipe() {
	clear(t.strokes)
	clear(t.lines)
	for _, draft := range t.drafts {
		clear(draft.characters)
	}
}

// editor replays key events as a password field would.
type editor struct {
	reading
	transcript
	start               int // of the line being typed
	cursor              int
	turn                int32
	leftCtrl, rightCtrl bool
	drafted             bool // nothing has been typed since the last draft
}

func replay(events []event, r reading) transcript {
	// With room for every stroke, none is left behind in a smaller array.
	room := 0
	for _, event := range events {
		if event.motion != release {
			room++
		}
	}
	e := editor{reading: r, strokes: make([]stroke, 0, room)}
	for i, event := range events {
		code := mainKey(event.code)
		if code == keyCapsLock && r.capsErases {
			code = keyBackspace
		}
		switch {
		case r.device != everyDevice && event.device != r.device:
		case code == keyLeftCtrl:
			e.leftCtrl = event.motion != release
		case code == keyRightCtrl:
			e.rightCtrl = event.motion != release
		case isModifier(code):
		case event.motion == press, event.motion == repeat && r.literal:
			e.turn++
			s := stroke{at: event.at, turn: e.turn, code: code, device: event.device}
			s.hold, s.timed = timePress(events, i)
			e.apply(s)
		}
	}
	e.lines = splitLines(e.strokes)
	return e.transcript
}

// timePress returns the hold of events[i], and whether its time is a finger's.
func timePress(events []event, i int) (hold rhythm.Millis, timed bool) {
	down := events[i]
	if down.motion == repeat || pressedTogether(events, i, -1) || pressedTogether(events, i, +1) {
		return rhythm.Missing(), false
	}
	for _, later := range events[i+1:] {
		if later.code != down.code || later.device != down.device || later.motion == repeat {
			continue
		}
		if later.motion == press {
			break
		}
		if later.at-down.at < burst {
			return rhythm.Missing(), false
		}
		return between(down.at, later.at), true
	}
	return rhythm.Missing(), true
}

// pressedTogether looks in one direction for another press in the same burst as events[i].
func pressedTogether(events []event, i, step int) bool {
	for k := i + step; 0 <= k && k < len(events) && (events[k].at-events[i].at).Abs() < burst; k += step {
		if other := events[k]; other.motion == press && other.device == events[i].device && !isModifier(other.code) {
			return true
		}
	}
	return false
}

func between(from, to time.Duration) rhythm.Millis {
	if to < from {
		return rhythm.Missing()
	}
	return rhythm.Millis(float64(to-from) / float64(time.Millisecond))
}

func (e *editor) apply(s stroke) {
	if e.leftCtrl || e.rightCtrl {
		switch {
		case s.code == keyH:
			s.code = keyBackspace
		case s.code == keyJ, s.code == keyM, s.code == keyEnter:
			s.code = keyEnter
		case !e.literal && (s.code == keyW || s.code == keyBackspace):
			e.erase(e.wordStart(), e.cursor)
			return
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
		e.drafted = false
	case s.endsLine():
		e.strokes = append(e.strokes, s)
		e.start, e.cursor = len(e.strokes), len(e.strokes)
	case s.code == keyBackspace:
		e.erase(max(e.cursor-1, e.start), e.cursor)
	case e.literal:
		e.move(s.code)
	}
}

func (e *editor) wordStart() int {
	i := e.cursor
	for i > e.start && e.strokes[i-1].code == keySpace {
		i--
	}
	for i > e.start && e.strokes[i-1].code != keySpace {
		i--
	}
	return i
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
	case keyEscape:
		e.erase(e.start, len(e.strokes))
	case keyDelete:
		e.erase(e.cursor, min(e.cursor+1, len(e.strokes)))
	}
}

func (e *editor) erase(from, to int) {
	if typed := e.strokes[e.start:]; len(typed) >= shortestPhrase && !e.drafted {
		e.drafts = append(e.drafts, line{characters: slices.Clone(typed[max(0, len(typed)-rhythm.MaxLength):])})
		e.drafted = true
	}
	e.strokes = slices.Delete(e.strokes, from, to)
	e.cursor = from
}
