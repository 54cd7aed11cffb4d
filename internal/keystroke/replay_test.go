package keystroke

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// typed presses each key 100 ms after the last. A key's bytes come together.
func typed(presses ...string) []Keystroke {
	var keys []Keystroke
	for i, press := range presses {
		for _, b := range []byte(press) {
			keys = append(keys, Keystroke{Byte: b, At: time.Duration(i) * 100 * time.Millisecond})
		}
	}
	return keys
}

func TestReplay(t *testing.T) {
	for name, c := range map[string]struct{ presses, text, gaps string }{
		"plain":                 {"a|b|c|\r", "abc", "100 100 100 NaN"},
		"line feed":             {"a|b|\n", "ab", "100 100 NaN"},
		"no Enter":              {"a|b", "ab", "100 NaN NaN"},
		"empty":                 {"\r", "", "NaN"},
		"after Enter":           {"a|\r|b", "a", "100 NaN"},
		"DEL":                   {"a|b|x|\x7f|c|d|\r", "abcd", "100 NaN 100 100 NaN"},
		"Backspace at the end":  {"a|b|x|\b|\r", "ab", "100 NaN NaN"},
		"Backspace on nothing":  {"\x7f|a|b|\r", "ab", "100 100 NaN"},
		"Ctrl-U":                {"x|y|\x15|a|b|\r", "ab", "100 100 NaN"},
		"Ctrl-W":                {"a|-|x|_|é| |\x17|b|\r", "a-b", "100 NaN 100 NaN"},
		"a rune is a position":  {"é|語|😀|\r", "é語😀", "100 100 100 NaN"},
		"a rune is erased":      {"a|語|\x7f|b|\r", "ab", "NaN 100 NaN"},
		"Latin-1":               {"\xe9|a|\r", "\xe9a", "100 100 NaN"},
		"arrows":                {"a|\x1b[1;5D|b|\x1bOA|c|\r", "abc", "NaN NaN 100 NaN"},
		"console function key":  {"\x1b[[A|a|\r", "a", "100 NaN"},
		"Escape":                {"a|\x1b|b|\r", "ab", "NaN 100 NaN"},
		"Escape before Enter":   {"a|\x1b|\r", "a", "NaN NaN"},
		"a paste has zero gaps": {"\x1b[200~abc\x1b[201~|\r", "abc", "0 0 100 NaN"},
	} {
		text, entry := Replay(typed(strings.Split(c.presses, "|")...))
		var gaps []string
		for _, key := range entry {
			gaps = append(gaps, fmt.Sprintf("%.0f", key.Gap))
		}
		if got := strings.Join(gaps, " "); string(text) != c.text || got != c.gaps {
			t.Errorf("%s: got %q with gaps %s, want %q with %s", name, text, got, c.text, c.gaps)
		}
	}
}

func TestCorrectionBlanksOnlyItsOwnGap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SampledFrom([]string{"a", "Z", " ", "[", "O", "é", "語"})
		before, after := rapid.SliceOfN(key, 1, 9).Draw(t, "before"), rapid.SliceOfN(key, 0, 9).Draw(t, "after")
		presses := append(before[:len(before):len(before)], key.Draw(t, "typo"), "\x7f")
		text, entry := Replay(typed(append(append(presses, after...), "\r")...))
		if want := strings.Join(before, "") + strings.Join(after, ""); string(text) != want {
			t.Fatalf("got %q, want %q", text, want)
		}
		for i, key := range entry[:len(entry)-1] {
			if key.Gap.Known() == (i == len(before)-1) {
				t.Fatalf("gap %d is %v", i, key.Gap)
			}
		}
	})
}

func FuzzReplay(f *testing.F) {
	f.Add("pass\x7f\x1b[Dwörd\x17\r")
	f.Add("\xc3x\x7f\xa9\r")
	f.Fuzz(func(t *testing.T, raw string) {
		text, entry := Replay(typed(strings.Split(raw, "")...))
		if len(entry) != utf8.RuneCount(text)+1 || entry[len(entry)-1].Gap.Known() {
			t.Fatalf("%q has the entry %v", text, entry)
		}
		if strings.ContainsAny(string(text), "\r\n\x1b\x7f") {
			t.Fatalf("%q holds a control key", text)
		}
		for _, key := range entry {
			if key.Hold.Known() || key.Gap < 0 {
				t.Fatalf("impossible key %v", key)
			}
		}
	})
}
