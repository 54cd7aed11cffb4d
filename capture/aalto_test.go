package capture

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"keyrhythm/e2e/rig/keyboard"
	"keyrhythm/internal/keystroke"
	"keyrhythm/phrase"
	"keyrhythm/rhythm"
)

// sentence is one sentence of the Aalto logs (Dhakal, Feit, Kristensson and Oulasvirta, 2018).
type sentence struct {
	asked, input string
	events       []keyboard.Event
	plain        bool // typed with only characters, Shift and Backspace
}

// browserKeys maps JavaScript key codes, other than letters and digits, to the US keys that send them.
var browserKeys = map[int]rune{
	8: '\b', 32: ' ', 59: ';', 61: '=', 173: '-', 186: ';', 187: '=', 188: ',', 189: '-', 190: '.', 191: '/', 192: '`',
	219: '[', 220: '\\', 221: ']', 222: '\'',
}

// otherBrowserKeys are the rest that occur in the logs and can change a line.
var otherBrowserKeys = map[int]uint16{
	17: keyLeftCtrl, 20: keyCapsLock, 35: keyEnd, 36: keyHome, 37: keyLeft, 39: keyRight,
	96: 82, 97: 79, 98: 80, 99: 81, 103: 71, 110: 83, // the keypad
}

func browserKey(code int) (uint16, bool) {
	character, ok := browserKeys[code]
	switch {
	case code == 16:
		return keyLeftShift, true
	case '0' <= code && code <= '9', 'A' <= code && code <= 'Z':
		character, ok = rune(code), true
	}
	key, _ := keyboard.Code(character)
	return key, ok
}

func readAalto(t *testing.T) map[string]*sentence {
	files, _ := filepath.Glob("../../shared/data/aalto/*_keystrokes.txt")
	if len(files) == 0 {
		t.Skip("../shared/data/aalto is absent")
	}
	sentences := map[string]*sentence{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range strings.Split(string(text), "\n")[1:] {
			fields := strings.Split(strings.TrimRight(row, "\r"), "\t")
			if len(fields) != 9 {
				continue
			}
			s := cmp.Or(sentences[fields[1]], &sentence{asked: fields[2], input: fields[3], plain: true})
			down, _ := strconv.ParseInt(fields[5], 10, 64)
			up, _ := strconv.ParseInt(fields[6], 10, 64)
			browserCode, _ := strconv.Atoi(fields[8])
			code, known := browserKey(browserCode)
			s.plain = s.plain && known
			code = cmp.Or(otherBrowserKeys[browserCode], code)
			s.events = append(s.events, keyboard.Event{At: time.Duration(down) * time.Millisecond, Code: code, Value: keyboard.Down},
				keyboard.Event{At: time.Duration(up) * time.Millisecond, Code: code})
			sentences[fields[1]] = s
		}
	}
	for _, s := range sentences {
		slices.SortStableFunc(s.events, func(a, b keyboard.Event) int { return cmp.Compare(a.At, b.At) })
	}
	return sentences
}

// textBox is the simplest possible replay, to tell the log's faults from capture's.
func (s *sentence) textBox() (keys []uint16) {
	for _, event := range s.events {
		if event.Value == keyboard.Down && event.Code == keyBackspace {
			keys = keys[:max(0, len(keys)-1)]
		} else if event.Value == keyboard.Down && event.Code != keyLeftShift {
			keys = append(keys, event.Code)
		}
	}
	return keys
}

// explain names what in a log keeps its keys from giving its text.
func (s *sentence) explain(survivors, want []uint16) string {
	held := map[uint16]time.Duration{}
	for _, event := range s.events {
		if event.Value == keyboard.Down {
			held[event.Code] = event.At
		} else if event.Code != keyLeftShift && event.At-held[event.Code] > 450*time.Millisecond {
			return "a key was held long enough to repeat, and the log has no repeats"
		}
	}
	sorted := func(keys []uint16) []uint16 { return slices.Sorted(slices.Values(keys)) }
	switch {
	case slices.Equal(sorted(survivors), sorted(want)):
		return "the log has the right keys in another order"
	case len(survivors) == len(want):
		return "other keys gave the same characters, as on a layout other than US"
	case len(survivors) < len(want):
		return "the text has characters that no logged key typed"
	}
	return "the log has keys that left no character"
}

func TestAaltoSentencesSurviveReplay(t *testing.T) {
	sentences := readAalto(t)
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	plain, matched, rest := 0, 0, map[string]int{}
	for _, s := range sentences {
		if !s.plain {
			continue
		}
		plain++
		// A whole sentence can outlast the look-back, so it is played ten times as fast.
		quick := slices.Clone(s.events)
		for i := range quick {
			quick[i].At /= 10
		}
		c.Forget()
		send(t, device, quick, 0)
		c.Take(Now())
		var survivors []uint16
		for _, stroke := range replay(c.past.events, reading{}).strokes {
			survivors = append(survivors, stroke.code)
		}
		if !slices.Equal(survivors, s.textBox()) {
			t.Errorf("%q: capture and a plain text box disagree", s.input)
		}
		want := keysOf(s.input)
		if _, ok := c.Take(Now(), want); ok && slices.Equal(survivors, want.Keys) {
			matched++
		} else {
			rest[s.explain(survivors, want.Keys)]++
		}
	}
	t.Logf("%d of %d sentences are plain; %d of those match (%.1f%%)", plain, len(sentences), matched, 100*float64(matched)/float64(plain))
	for why, count := range rest {
		t.Logf("%d: %s", count, why)
	}
	if matched < plain*3/4 {
		t.Error("fewer than three in four match")
	}
}

// nearestSpace returns the index of the space that is nearest to a position.
func nearestSpace(keys []uint16, position int) int {
	nearest := len(keys)
	for i, key := range keys {
		if key == keySpace && max(i-position, position-i) < max(nearest-position, position-nearest) {
			nearest = i
		}
	}
	return nearest
}

// asPhrase cuts a long sentence after a word, and ends it with Enter, which the logs lack.
func (s *sentence) asPhrase() sentence {
	cut := sentence{asked: s.asked, input: s.input}
	enter := s.events[len(s.events)-1].At + 200*time.Millisecond
	if len(s.asked) > phrase.MaxLength {
		cut.asked = s.asked[:strings.LastIndexByte(s.asked[:phrase.MaxLength+1], ' ')]
		cut.input = s.input[:nearestSpace(keysOf(s.input).Keys, len(cut.asked))]
		// Enter takes the place of the space that stayed there, so every correction before it is kept.
		var events []event
		for _, e := range s.events {
			events = append(events, event{at: e.At, code: e.Code, motion: motion(e.Value)})
		}
		typed := line{characters: replay(events, reading{}).strokes}
		if space := nearestSpace(typed.keys(), len(cut.asked)); space < len(typed.characters) {
			enter = typed.characters[space].at
		}
	}
	for _, e := range s.events {
		if e.At < enter {
			cut.events = append(cut.events, e)
		}
	}
	cut.events = append(cut.events, keyboard.Event{At: enter, Code: keyEnter, Value: keyboard.Down})
	return cut
}

// atTerminal returns the bytes that a terminal with a US layout would have delivered.
func (s *sentence) atTerminal() (keys []keystroke.Keystroke) {
	sequences := map[uint16]string{keyLeft: "\x1b[D", keyRight: "\x1b[C", keyHome: "\x1b[H", keyEnd: "\x1b[F"}
	shift := false
	for _, e := range s.events {
		sent := sequences[e.Code]
		if character := keyboard.Character(mainKey(e.Code), shift); character != 0 {
			sent = string(character)
		}
		if e.Code == keyLeftShift {
			shift = e.Value == keyboard.Down
		} else if e.Value == keyboard.Down {
			for _, b := range []byte(sent) {
				keys = append(keys, keystroke.Keystroke{Byte: b, At: e.At})
			}
		}
	}
	return keys
}

// canBeJudged reports whether at most 40% of the timings that a path can see are blank.
func canBeJudged(entry rhythm.Entry, seesHolds bool) bool {
	if entry == nil {
		return false
	}
	drawn := shape(entry)
	known, possible := strings.Count(drawn, ">"), len(entry)-1
	if seesHolds {
		known, possible = known+strings.Count(drawn, "H"), 2*possible
	}
	return known*10 >= possible*6
}

func TestAaltoLinesCanBeJudgedAsPhrases(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	const (
		atPrompt   = "keyboard, at a prompt"
		atLocker   = "keyboard, with no answer to go by"
		atTerminal = "terminal"
		newLayout  = "keyboard, new layout"
		// The logs miss some presses, which evdev does not, and a new layout can forgive none.
		newLayoutFullLog = "keyboard, new layout, where the log has a key for each character"
	)
	lines, judged := map[string]int{}, map[string]int{}
	count := func(path string, entry rhythm.Entry) {
		lines[path]++
		if canBeJudged(entry, path != atTerminal) {
			judged[path]++
		}
	}
	for _, whole := range readAalto(t) {
		s := whole.asPhrase()
		if len(s.asked) < phrase.MinLength {
			continue
		}
		typeIt := func() time.Duration {
			c.Forget()
			send(t, device, s.events, 0)
			return Now()
		}
		text := knownText(s.asked)
		typed, _ := c.TakeText(typeIt(), []rune(s.input), text)
		count(atPrompt, typed.Entry)
		count(atLocker, c.TakeLogin(Query{Asked: typeIt(), Before: []Text{text}}).Before[0].Entry)
		typed, _ = c.TakeText(typeIt(), []rune(s.input), Text{Characters: text.Characters})
		count(newLayout, typed.Entry)

		answer, entry := keystroke.Replay(s.atTerminal())
		if len(answer) >= len(s.input) {
			count(newLayoutFullLog, typed.Entry)
		}
		aligned, _ := rhythm.Align([]rune(string(answer)), entry, text.Characters)
		count(atTerminal, aligned)
	}
	for _, path := range []string{atPrompt, atLocker, atTerminal, newLayoutFullLog, newLayout} {
		share := float64(judged[path]) / float64(lines[path])
		t.Logf("%s: %d of %d (%.1f%%)", path, judged[path], lines[path], 100*share)
		if !(share >= 0.95) && path != newLayout {
			t.Errorf("%s: under 95%% can be judged", path)
		}
	}
}
