package capture

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"keyrhythm/rhythm"
)

const (
	testPhrase = "seven green boats rest near the shore"
	// The script that types it.
	phraseWords = "seven sp green sp boats sp rest sp near sp the sp shore "
)

func knownText(text string) Text {
	return Text{Characters: []rune(text), Keys: [][]uint16{keysOf(text).Keys}}
}

// blanks lists an entry's missing times: h3 is the hold at position 3, and g3 the gap after it.
func blanks(entry rhythm.Entry) string {
	if entry == nil {
		return "not found"
	}
	var missing []string
	for i, key := range entry[:len(entry)-1] {
		if !key.Hold.Known() {
			missing = append(missing, fmt.Sprint("h", i))
		}
		if !key.Gap.Known() {
			missing = append(missing, fmt.Sprint("g", i))
		}
	}
	return strings.Join(missing, " ")
}

func TestTakeText(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	edited := func(from, to string) string { return strings.Replace(phraseWords, from, to, 1) + "enter" }
	for name, test := range map[string]struct{ words, answer, want, wantInNewLayout string }{
		"plain":                  {edited("", ""), testPhrase, "", ""},
		"a correction":           {edited("green", "grx bs een"), testPhrase, "g7", "g7"},
		"Caps Lock as Backspace": {edited("seven", "sx caps even"), testPhrase, "g0", "g0"},
		"a word erased":          {edited("green", "blue +ctrl w -ctrl green"), testPhrase, "g5", "g5"},
		"a typo":                 {edited("boats", "boars"), strings.Replace(testPhrase, "boats", "boars", 1), "g14 h15 g15", "g14 h15 g15"},
		"keys before the prompt": {"qqqqqqqqqqqqqqq " + edited("", ""), testPhrase, "", ""},
		"first keys lost":        {edited("seven", "ven"), testPhrase, "h0 g0 h1 g1", "h0 g0 h1 g1"},
		"a key lost midway":      {edited("boats", "bots"), testPhrase, "g13 h14 g14", "not found"},
		"pasted":                 {"+ctrl v -ctrl enter", testPhrase, "not found", "not found"},
		"other typing":           {"lots sp of sp other sp words sp were sp typed sp here sp ok enter", testPhrase, "not found", "not found"},
		"one key throughout":     {strings.Repeat("x", len(testPhrase)) + " enter", testPhrase, "not found", "not found"},
		"another answer":         {edited("", ""), "hunter2", "not found", "not found"},
	} {
		for want, text := range map[*string]Text{&test.want: knownText(testPhrase), &test.wantInNewLayout: {Characters: []rune(testPhrase)}} {
			c.Forget()
			send(t, device, script(test.words), 0)
			if typed, _ := c.TakeText(Now(), []rune(test.answer), text); blanks(typed.Entry) != *want {
				t.Errorf("%s, with %d layouts: got %q, want %q", name, len(text.Keys), blanks(typed.Entry), *want)
			}
			if _, twice := c.TakeText(Now(), []rune(test.answer), text); twice {
				t.Errorf("%s: found twice", name)
			}
		}
	}
	c.Forget()
	send(t, device, script(edited("", "")), freshness+time.Second)
	if _, ok := c.TakeText(Now(), []rune(testPhrase), knownText(testPhrase)); ok {
		t.Error("a stale line was found")
	}
}

// Every key has its own hold and gap, so a time at the wrong character shows.
func TestTakeTextNeverGivesAFalseTimeInAnyLayout(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	const letterKeys, deadKey = "abcdefghijklmnopqrstuvwxyz1234567890", "["
	rapid.Check(t, func(t *rapid.T) {
		text := []rune(rapid.SampledFrom([]string{
			testPhrase, "être à la fête près de la forêt en été", "съешь же ещё этих мягких булок да чаю",
			"η γάτα κοιμάται δίπλα στο παράθυρο", "größere übungen können spaß machen",
		}).Draw(t, "text"))
		layout := rapid.Permutation([]byte(letterKeys)).Draw(t, "layout")
		keysFor := map[rune]string{' ': " "}
		var keys string
		var last []int // each character's last key
		for _, character := range text {
			if keysFor[character] == "" {
				keysFor[character] = string(layout[len(keysFor)])
				if mayFollowDeadKey(character) && rapid.Bool().Draw(t, "dead") {
					keysFor[character] = deadKey + keysFor[character]
				}
			}
			keys += keysFor[character]
			last = append(last, len(keys)-1)
		}
		entry := rhythm.Blank(len(keys) + 1)
		for i := range keys {
			entry[i] = rhythm.Key{Hold: rhythm.Millis(10 + i), Gap: rhythm.Millis(100 + i)}
		}
		if err := device.Type(keys, entry); err != nil {
			t.Fatal(err)
		}
		typed, ok := c.TakeText(Now(), text, Text{Characters: text})
		if !ok || !canBeJudged(typed.Entry, true) {
			t.Fatalf("missing: %s", blanks(typed.Entry))
		}
		for i, key := range last {
			got, want := typed.Entry[i], entry[key]
			if math.Abs(float64(got.Hold-want.Hold)) > 0.01 || math.Abs(float64(got.Gap-want.Gap)) > 0.01 ||
				typed.Keys[i] != 0 && typed.Keys[i] != keysOf(keys).Keys[key] {
				t.Fatalf("character %d: got %v on key %d, want %v", i, got, typed.Keys[i], want)
			}
		}
	})
}

func TestThePhraseBeforeThePassword(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	const (
		cleared  = "g36" // no Enter followed it
		password = " abc1 enter"
		ctrlU    = "+ctrl u -ctrl"
	)
	held := func(key string) string { return "+" + key + strings.Repeat(" *"+key, 45) + " -" + key }
	otherLayout := strings.NewReplacer("v", "j", "g", "k", "t", "y", "n", "z", "o", "m", "r", "f", "e", "d").Replace(phraseWords)
	for name, test := range map[string]struct {
		words, want string
		password    bool
	}{
		"Ctrl-U":                {phraseWords + ctrlU + password, cleared, true},
		"Ctrl-A":                {phraseWords + "+ctrl a -ctrl" + password, cleared, true},
		"Escape":                {phraseWords + "esc" + password, cleared, true},
		"Backspace held":        {phraseWords + held("bs") + password, cleared, true},
		"Backspace tapped":      {phraseWords + strings.Repeat("bs ", 37) + password, cleared, true},
		"Caps Lock held":        {phraseWords + held("caps") + password, cleared, true},
		"Enter":                 {phraseWords + "enter" + password, "", true},
		"a key to wake it":      {"x " + phraseWords + ctrlU + password, cleared, true},
		"a late correction":     {strings.Replace(phraseWords, "shore", "shox bs re", 1) + ctrlU + password, "g34 g36", true},
		"a typo":                {strings.Replace(phraseWords, "boats", "boars", 1) + ctrlU + password, "g14 h15 g15 g36", true},
		"the later of two":      {phraseWords + "enter " + phraseWords + ctrlU + password, cleared, true},
		"a pasted password":     {phraseWords + ctrlU + " +ctrl v -ctrl enter", cleared, false},
		"a new layout":          {otherLayout + ctrlU + " wxc1 enter", cleared, false},
		"half of it":            {"seven sp green sp boats " + ctrlU + password, "not found", true},
		"no phrase":             {password, "not found", true},
		"too long before":       {phraseWords + "enter" + strings.Repeat(" rshift", 210) + password, "not found", true},
		"too long before Enter": {phraseWords + ctrlU + strings.Repeat(" rshift", 210) + " enter", "not found", false},
	} {
		c.Forget()
		send(t, device, script(test.words), 0)
		q := Query{Asked: Now(), Patterns: []Pattern{keysOf("abc1")}, Before: []Text{knownText(testPhrase)}}
		got := c.TakeLogin(q)
		if blanks(got.Before[0].Entry) != test.want || (got.Password.Entry != nil) != test.password {
			t.Errorf("%s: the phrase has %q, want %q; the password has %q", name, blanks(got.Before[0].Entry), test.want, blanks(got.Password.Entry))
		}
		if again := c.TakeLogin(q); again.Before[0].Entry != nil || again.Password.Entry != nil {
			t.Errorf("%s: found twice", name)
		}
	}
	c.Forget()
	send(t, device, script(phraseWords+ctrlU+" enter"), freshness+time.Second)
	if c.TakeLogin(Query{Asked: Now(), Before: []Text{knownText(testPhrase)}}).Before[0].Entry != nil {
		t.Error("a stale phrase was found")
	}
}

func TestTheNameBeforeThePassword(t *testing.T) {
	c := started(t, t.TempDir())
	device := plug(t, c, "event0")
	known, unknown := knownText("hanna"), Text{Characters: []rune("hanna")}
	for name, test := range map[string]struct {
		words      string
		text       Text
		keys, want string
	}{
		"Enter":                  {"hanna enter abbc1 enter", known, "hanna", ""},
		"Tab":                    {"hanna tab abbc1 enter", known, "hanna", "g4"},
		"corrected":              {"hx bs anna enter abbc1 enter", known, "hanna", "g0"},
		"at first":               {"jqmmq enter abbc1 enter", unknown, "jqmmq", ""},
		"with a new password":    {"jqmmq enter qnnx1 enter", known, "jqmmq", ""},
		"other keys":             {"jqmmq enter abbc1 enter", known, "", "not found"},
		"another shape":          {"clear enter abbc1 enter", unknown, "", "not found"},
		"the end of a line":      {"su sp hanna enter abbc1 enter", known, "", "not found"},
		"two lines back":         {"hanna enter ls enter abbc1 enter", known, "", "not found"},
		"long before":            {"hanna enter" + strings.Repeat(" rshift", 210) + " abbc1 enter", known, "", "not found"},
		"a mistyped password":    {"abbc2 enter abbc1 enter", Text{Characters: []rune("ottis")}, "", "not found"},
		"with no password found": {"hanna enter +ctrl v -ctrl enter", known, "", "not found"},
	} {
		c.Forget()
		send(t, device, script(test.words), 0)
		patterns := []Pattern{keysOf("abbc1"), {Length: 5, Characters: []rune("abbc1")}}
		got := c.TakeLogin(Query{Asked: Now(), Patterns: patterns, Before: []Text{knownText(testPhrase), test.text}}).Before[1]
		if blanks(got.Entry) != test.want || !slices.Equal(got.Keys, keysOf(test.keys).Keys) {
			t.Errorf("%s: got %q on keys %v", name, blanks(got.Entry), got.Keys)
		}
	}
}

func BenchmarkTakeLogin(b *testing.B) {
	const login = " hanna enter orbit7walnut enter"
	for name, words := range map[string]string{
		"name and password":   login,
		"phrase and password": phraseWords + "+ctrl u -ctrl orbit7walnut enter",
		"full look-back":      strings.Repeat("some sp other sp words sp thar bs t sp were sp typed sp earlier enter +ctrl c -ctrl ", 9) + login,
	} {
		b.Run(name, func(b *testing.B) {
			c := started(b, b.TempDir())
			plug(b, c, "event0")
			var events []event
			for _, e := range script(words) {
				events = append(events, event{at: e.At, device: 1, code: e.Code, motion: motion(e.Value)})
			}
			events = events[max(0, len(events)-maxEvents):]
			q := Query{Asked: events[len(events)-1].at, Patterns: []Pattern{keysOf("orbit7walnut")}, Before: []Text{knownText(testPhrase), knownText("hanna")}}
			for b.Loop() {
				c.past.events = append(c.past.events[:0], events...)
				if got := c.TakeLogin(q); got.Password.Entry == nil || got.Before[0].Entry == nil && got.Before[1].Entry == nil {
					b.Fatalf("got %+v", got)
				}
			}
		})
	}
}

func TestAPhraseAfterThePasswordIsLeft(t *testing.T) {
	c := started(t, t.TempDir())
	send(t, plug(t, c, "event0"), script("abc1 enter "+phraseWords+"enter"), 0)
	asked := Now() - time.Duration(len(testPhrase))*100*time.Millisecond
	got := c.TakeLogin(Query{Asked: asked, Patterns: []Pattern{keysOf("abc1")}, Before: []Text{knownText(testPhrase)}})
	if got.Password.Entry == nil || got.Before[0].Entry != nil {
		t.Errorf("got %+v", got)
	}
}

func TestFit(t *testing.T) {
	for _, test := range []struct {
		text, keys string
		want       []int
	}{
		{"ab cd", "qw er", []int{0, 1, 2, 3, 4}},
		{"ab cd", "qwxer", nil},
		{"abxcd", "qw er", nil},
		{"aé bü", "q[w er", []int{0, 2, 3, 4, 5}},
		// Either accent could have taken the dead key.
		{"a ébü", "q [wer", []int{0, 1, rhythm.Unmatched, rhythm.Unmatched, 5}},
	} {
		var strokes []stroke
		for _, key := range keysOf(test.keys).Keys {
			strokes = append(strokes, stroke{code: key})
		}
		if got, _ := fit(strokes, []rune(test.text)); !slices.Equal(got, test.want) {
			t.Errorf("%q typed as %q: got %v, want %v", test.text, test.keys, got, test.want)
		}
	}
}
