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
)

// sentence is one sentence of the Aalto logs (Dhakal, Feit, Kristensson and Oulasvirta, 2018).
type sentence struct {
	input  string
	events []keyboard.Event
	plain  bool // typed with only characters, Shift and Backspace
}

// browserKeys maps JavaScript key codes, other than letters and digits, to the US keys that send them.
var browserKeys = map[int]rune{
	8: '\b', 32: ' ', 59: ';', 61: '=', 173: '-', 186: ';', 187: '=', 188: ',', 189: '-', 190: '.', 191: '/', 192: '`',
	219: '[', 220: '\\', 221: ']', 222: '\'',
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
			s := cmp.Or(sentences[fields[1]], &sentence{input: fields[3], plain: true})
			down, _ := strconv.ParseInt(fields[5], 10, 64)
			up, _ := strconv.ParseInt(fields[6], 10, 64)
			browserCode, _ := strconv.Atoi(fields[8])
			code, known := browserKey(browserCode)
			s.plain = s.plain && known
			s.events = append(s.events, keyboard.Event{At: time.Duration(down) * time.Millisecond, Code: code, Value: keyboard.Down},
				keyboard.Event{At: time.Duration(up) * time.Millisecond, Code: code})
			sentences[fields[1]] = s
		}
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
		slices.SortStableFunc(s.events, func(a, b keyboard.Event) int { return cmp.Compare(a.At, b.At) })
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
