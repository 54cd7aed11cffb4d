package capture

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"keyrhythm/e2e/rig/keyboard"
	"keyrhythm/rhythm"
)

func started(t testing.TB, folder string) *Capture {
	t.Helper()
	c, err := New(folder)
	if err == nil {
		err = c.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	return c
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func plug(t testing.TB, c *Capture, name string) *keyboard.Keyboard {
	t.Helper()
	plugged, err := keyboard.Plug(filepath.Join(c.folder, name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = plugged.Unplug() })
	eventually(t, "hot-plug", func() bool { return slices.Contains(c.Keyboards(), name) })
	return plugged
}

func keysOf(text string) Pattern {
	var pattern Pattern
	for _, character := range text {
		code, _ := keyboard.Code(character)
		pattern.Keys = append(pattern.Keys, code)
	}
	return pattern
}

var namedKeys = map[string]uint16{
	"bs": keyBackspace, "enter": keyEnter, "tab": keyTab, "ctrl": keyLeftCtrl, "rshift": keyRightShift, "caps": keyCapsLock,
	"altgr": keyRightAlt, "left": keyLeft, "home": keyHome, "end": keyEnd, "del": keyDelete, "esc": keyEscape, "sp": keySpace, "kp1": keyPad1, "kpenter": keyPadEnter,
}

// script turns words into events 100 ms apart, each held for 60 ms. A word is
// a named key or some characters; +key, *key and -key press, repeat and release.
func script(words string) (events []keyboard.Event) {
	var at time.Duration
	for word := range strings.FieldsSeq(words) {
		motion := strings.IndexByte("-+*", word[0])
		word = strings.TrimLeft(word, "-+*")
		codes := keysOf(word).Keys
		if code, ok := namedKeys[word]; ok {
			codes = []uint16{code}
		}
		for _, code := range codes {
			if motion >= 0 {
				events = append(events, keyboard.Event{At: at, Code: code, Value: int32(motion)})
			} else {
				events = append(events, keyboard.Event{At: at, Code: code, Value: keyboard.Down}, keyboard.Event{At: at + 60*time.Millisecond, Code: code})
			}
			at += 100 * time.Millisecond
		}
	}
	return events
}

// shape draws an entry: H for each known hold, > for each known gap, and a dot for each missing time.
func shape(entry rhythm.Entry) (drawn string) {
	for _, key := range entry[:len(entry)-1] {
		drawn += map[bool]string{true: "H", false: "."}[key.Hold.Known()] + map[bool]string{true: ">", false: "."}[key.Gap.Known()]
	}
	return drawn
}

func send(t *testing.T, to *keyboard.Keyboard, events []keyboard.Event, ago time.Duration) {
	t.Helper()
	if err := to.Send(events, ago); err != nil {
		t.Fatal(err)
	}
}

func TestEdits(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	const whole = "H>H>H>H>"
	for words, want := range map[string]string{
		"abc1 enter":                              whole,
		"abc1":                                    "H>H>H>H.",
		"abc1 tab enter":                          "H>H>H>H.",
		"abc kp1 kpenter":                         whole,
		"+rshift a -rshift caps bc1 enter":        whole,
		"ab +altgr c -altgr 1 enter":              whole,
		"xyz abc1 enter":                          whole,
		"alice tab abc1 enter":                    whole,
		"left xy left tab abc1 enter":             whole,
		"abc1 enter ls":                           whole,
		"abx bs c1 enter":                         "H>H.H>H>",
		"abc1x bs enter":                          "H>H>H>H.",
		"ax bs bs bs bs abc1 enter":               whole,
		"abx +ctrl h -ctrl c1 +ctrl j -ctrl":      "H>H.H>H>",
		"ab +ctrl u -ctrl abc1 enter":             whole,
		"a +b *b *b -b c1 enter":                  whole,
		"abxyz +bs *bs *bs -bs c1 enter":          "H>H.H>H>",
		"ac1 left left b end enter":               "H.H.H>H.",
		"xabc1 home del enter":                    "H>H>H>H.",
		"ab esc c1 enter":                         "H>H.H>H>",
		"abc +1 enter":                            "H>H>H>.>",
		"ab +ctrl u -ctrl c1 enter":               "",
		"abc1 +ctrl v -ctrl enter":                "",
		"abc1 bs enter":                           "",
		"abc1x enter":                             "",
		"ab enter c1 enter":                       "",
		"abc1 enter bs xxxxxxxxxxxxxxxxxxxxx":     "",
		"+ctrl abc1 -ctrl enter":                  "",
		"abx caps c1 enter":                       "H>H.H>H>",
		"abxyz +caps *caps *caps -caps c1 enter":  "H>H.H>H>",
		"bc1 enter":                               "",
		"abc1 123456 enter":                       "H>H>H>H.",
		"abc1 , 12345678 enter":                   "H>H>H>H.",
		"abc1 sp kp1 kp1 kp1 kp1 kp1 kp1 kpenter": "H>H>H>H.",
		"abc1 12345 enter":                        "",
		"abc1 , 12345 enter":                      "",
		"abc1 123456789 enter":                    "",
		"abc1 123x56 enter":                       "",
		"abc1 ,, 123456 enter":                    "",
	} {
		c.Forget()
		send(t, device, script(words), 0)
		got := ""
		if typed, ok := c.Take(Now(), keysOf("abc1")); ok {
			got = shape(typed.Entry)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", words, got, want)
		}
	}
}

func TestUnknownKeys(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	for words, want := range map[string]string{"abcd enter": "abcd", "a`bcd enter": "a`bcd", "xxxabcd enter": "abcd", "abc enter": ""} {
		c.Forget()
		send(t, device, script(words), 0)
		if typed, _ := c.Take(Now(), Pattern{Length: 4, Slack: 1}); !slices.Equal(typed.Keys, keysOf(want).Keys) || typed.Before != nil {
			t.Errorf("%s: got %+v", words, typed)
		}
	}
	send(t, device, script("abx bs cd enter abcd enter"), 0)
	if typed, _ := c.Take(Now(), Pattern{Length: 4}); typed.Before == nil || shape(typed.Before) != "H>H.H>H>" {
		t.Errorf("typed twice: got %+v", typed)
	}
}

func TestUnknownKeysMustFitTheCharacters(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	for _, test := range []struct {
		password, words, want string
		wholeLine             bool
	}{
		{"anna", "xyyx enter", "xyyx", true},
		{"anna", "xyzx enter", "", false},
		{"abcd", "xxxx enter", "", false},
		{"anna", "qq xyyx enter", "xyyx", false},
		{"anna", "qq xyyx enter", "", true},
		{"anna", "qq esc xyyx enter", "xyyx", true},
		{"fête", "f[ete enter", "f[ete", true},
		{"abcd", "abx caps cd enter", "abcd", false},
	} {
		c.Forget()
		send(t, device, script(test.words), 0)
		typed, _ := c.Take(Now(), Pattern{Length: 4, Slack: 1, Characters: []rune(test.password), WholeLine: test.wholeLine})
		if !slices.Equal(typed.Keys, keysOf(test.want).Keys) {
			t.Errorf("%+v: got %v", test, typed.Keys)
		}
	}
}

func TestQueuedKeysHaveNoTimes(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	// A remapper holds b back until it knows that it was a tap, and then sends all that it has queued.
	for want, queued := range map[string][]int{"H...H>H>": {2, 3}, "H.....H>": {2, 3, 4, 5}, "......H>": {0, 2, 4}} {
		events := script("abc1 enter")
		for i, index := range queued {
			events[index].At = events[queued[len(queued)-1]].At - time.Duration(len(queued)-1-i)*20*time.Microsecond
		}
		if queued[0] == 0 { // a keyboard that wakes up sends the releases with the presses
			events[1].At, events[3].At = events[0].At, events[2].At
		}
		send(t, device, events, 0)
		if typed, ok := c.Take(Now(), keysOf("abc1")); !ok || shape(typed.Entry) != want {
			t.Errorf("got %v, want %s", typed.Entry, want)
		}
	}
}

func TestOnlyAProcessThatWasWaitingGetsAnOldEntry(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	for _, test := range []struct {
		words          string
		typed, started int // seconds ago; 0 for a start that is not known
		want           bool
	}{
		{"abc1 enter", 4, 0, true},
		{"abc1 enter", 6, 0, false},
		{"abc1 enter", 6, 3, false},
		{"abc1 enter", 34, 40, true},
		{"abc1 enter", 36, 40, false},
		{"abc1 enter ls", 10, 40, false},
	} {
		c.Forget()
		// The time of asking moves on, since the event clock may be too young to go back on.
		send(t, device, script(test.words), 0)
		q := Query{Asked: Now() + time.Duration(test.typed)*time.Second, Patterns: []Pattern{keysOf("abc1")}}
		if test.started != 0 {
			q.Started = q.Asked - time.Duration(test.started)*time.Second
		}
		if found := c.TakeLogin(q).Password.Entry != nil; found != test.want {
			t.Errorf("%+v: found %t", test, found)
		}
	}
}

func TestTakeEarlierLeavesTheNewPassword(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	send(t, device, script("abc1 enter"), 20*time.Second)
	send(t, device, script("xabc1 enter xabc1 enter"), 0)
	old := keysOf("abc1")
	for _, started := range []time.Duration{0, Now()} {
		if _, ok := c.TakeEarlier(Now(), started, old); ok {
			t.Errorf("found by a process that started at %v", started)
		}
	}
	if _, ok := c.TakeEarlier(Now()+longestWait, 1, old); ok {
		t.Error("found when stale")
	}
	if typed, ok := c.TakeEarlier(Now(), Now()-25*time.Second, old); !ok || shape(typed.Entry) != "H>H>H>H>" {
		t.Errorf("the old password: %+v", typed)
	}
	if typed, ok := c.Take(Now(), Pattern{Length: 5, WholeLine: true}); !ok || typed.Before == nil {
		t.Errorf("the new password: %+v", typed)
	}
}

func TestTimesSurviveAnyCorrections(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[ -~]{6,64}`).Draw(t, "password")
		var text string
		var typed, want rhythm.Entry
		for i, character := range password {
			key := rhythm.Key{Hold: rhythm.Millis(rapid.IntRange(5, 45).Draw(t, "hold")), Gap: rhythm.Millis(rapid.IntRange(60, 250).Draw(t, "gap"))}
			text, typed, want = text+string(character), append(typed, key), append(want, key)
			if i < 20 && rapid.IntRange(0, 9).Draw(t, "slip") == 0 {
				text, typed, want[i].Gap = text+"q\b", append(typed, key, key), rhythm.Missing()
			}
		}
		c.Forget()
		if err := device.Type(text, append(typed, rhythm.Blank(1)...)); err != nil {
			t.Fatal(err)
		}
		got, ok := c.Take(Now(), keysOf(password))
		near := func(a, b rhythm.Millis) bool { return a.Known() == b.Known() && !(math.Abs(float64(a-b)) > 0.01) }
		if !ok || !slices.EqualFunc(got.Entry, append(want, rhythm.Blank(1)...), func(a, b rhythm.Key) bool { return near(a.Hold, b.Hold) && near(a.Gap, b.Gap) }) {
			t.Fatalf("got %v, want %v", got.Entry, want)
		}
	})
}

func TestSeveralKeyboards(t *testing.T) {
	c := started(t, t.TempDir())
	first, second := plug(t, c, "event0"), plug(t, c, "event1")
	send(t, first, script("abc"), 300*time.Millisecond)
	c.Take(Now())
	send(t, second, script("kp1 kpenter"), 0)
	if typed, ok := c.Take(Now(), keysOf("abc1")); !ok || typed.Keyboard != "event0" {
		t.Errorf("finished on a keypad: %+v", typed)
	}

	// A virtual keyboard that echoes a real one yields one entry, not two.
	events := script("abc1 enter")
	for _, event := range events {
		for _, device := range []*keyboard.Keyboard{first, second} {
			send(t, device, []keyboard.Event{event}, time.Second-event.At)
			c.Take(Now())
		}
	}
	_, once := c.Take(Now(), keysOf("abc1"))
	if _, twice := c.Take(Now(), keysOf("abc1")); !once || twice {
		t.Errorf("found once: %t, twice: %t", once, twice)
	}
}

func TestASuspendSpoilsWhatCameBefore(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	send(t, device, script("abc1 enter"), 0)
	c.Take(Now())
	c.mu.Lock()
	c.asleep = func() time.Duration { return timeAsleep() + time.Second }
	c.mu.Unlock()
	if _, ok := c.Take(Now(), keysOf("abc1")); ok {
		t.Error("an entry from before the suspend was found")
	}
	send(t, device, script("abc1 enter"), 0)
	if _, ok := c.Take(Now(), keysOf("abc1")); !ok {
		t.Error("an entry from after it was not")
	}
}

func TestTheLookBackIsBoundedAndWiped(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	held := func() (n int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.drainAll()
		return len(slices.DeleteFunc(slices.Clone(c.past.events[:maxEvents]), func(e event) bool { return e == event{} }))
	}
	send(t, device, script("abc1"), oldestEvent+time.Second)
	if n := held(); n != 0 {
		t.Errorf("%d old events are held", n)
	}
	send(t, device, script(strings.Repeat("x", 450)), 0)
	if n := held(); n != maxEvents {
		t.Errorf("%d events are held", n)
	}
	if !c.expiry.Reset(0) {
		t.Error("no wipe was scheduled")
	}
	eventually(t, "the wipe", func() bool { return held() == 0 })
}

func TestTheFolderMayAppearLater(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "input")
	c := started(t, folder)
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "event9"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	plug(t, c, "event0")
	if keyboards := c.Keyboards(); len(keyboards) != 1 {
		t.Errorf("open: %q", keyboards)
	}
}

func FuzzReplay(f *testing.F) {
	f.Add([]byte{30, 1, 30, 0, 105, 1, 14, 2, 111, 1, 28, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		var events []event
		for i := 0; i+1 < len(data); i += 2 {
			events = append(events, event{at: time.Duration(i), device: 1, code: uint16(data[i] & 127), motion: motion(data[i+1] % 3)})
		}
		s := newSearch(events, 0, 0)
		text := knownText("qwé rtü ty qwé ü ytr ewq")
		for _, match := range []textMatch{s.findPhrase(text, time.Second), s.findAnswer(text.Characters, text)} {
			if match.sources != nil && len(match.typed().Entry) != len(text.Characters)+1 {
				t.Errorf("found %+v", match)
			}
		}
		if found, ok := s.findPassword([]Pattern{{Length: 3, Slack: 2}}); ok {
			if typed := found.typed(); len(typed.Entry) != len(typed.Keys)+1 ||
				slices.ContainsFunc(typed.Keys, func(code uint16) bool { return !isCharacter(code) }) {
				t.Errorf("found %+v", typed)
			}
		}
	})
}
