package remote

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyrhythm/rhythm"
)

func TestPromptsParseBehindALabelAndMessages(t *testing.T) {
	const preamble = "(alice@server) Last try failed.\n"
	got, ok := ParsePrompt(preamble + LinePrompt("N0NCE", "Old password: "))
	if want := (Request{Nonce: "N0NCE", Line: true, Preamble: preamble, Question: "Old password: "}); !ok || got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	got, ok = ParsePrompt(preamble + Prompt("N0NCE"))
	if !ok || got.Line || got.Nonce != "N0NCE" ||
		!strings.Contains(got.Question, "keyrhythm ssh") || !strings.Contains(got.Question, "recovery code") {
		t.Errorf("got %+v", got)
	}
	for _, prompt := range []string{"Password: ", "[keyrhythm/2 rhythm N]\n", Prompt(""), Prompt("a b")} {
		if _, ok := ParsePrompt(prompt); ok {
			t.Errorf("%q was taken for a request", prompt)
		}
	}
}

// Clients and servers are upgraded apart, so version 1's text must never change.
func TestVersionOneIsWrittenAsReleased(t *testing.T) {
	entry := rhythm.Blank(4)
	entry[0].Gap, entry[2].Gap = 152.3, 0
	tagLine, _, _ := strings.Cut(Prompt("N"), "\n")
	for got, want := range map[string]string{
		tagLine:                                  "[keyrhythm/1 rhythm N]",
		LinePrompt("N", "Phrase: "):              "[keyrhythm/1 line N]\nPhrase: ",
		string(Answer{Entry: entry}.Format("N")): "keyrhythm/1 N 1523,-,0",
		string(Answer{Entry: entry, Text: []byte("é b")}.Format("N")): "keyrhythm/1 N 1523,-,0 é b",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestParseAnswer(t *testing.T) {
	got, err := ParseAnswer([]byte("keyrhythm/1 N 1523,-,0 é b"), "N")
	if want := "[{NaN 152.3} {NaN NaN} {NaN 0} {NaN NaN}]"; err != nil || fmt.Sprint(got.Entry) != want || string(got.Text) != "é b" {
		t.Errorf("got %v %q, %v", got.Entry, got.Text, err)
	}
	for _, plain := range []string{"", "abcd-efgh-jkmn-pqrs", "keyrhythm rocks", strings.Repeat("x", 2000)} {
		if _, err := ParseAnswer([]byte(plain), "N"); !errors.Is(err, ErrNotTimed) {
			t.Errorf("%q: got %v, want ErrNotTimed", plain, err)
		}
	}
	for _, bad := range []string{
		"2 N 1,2", "1", "1 N", "1 N ", "1 OTHER 1,2", "1  1,2", "1 N 1,,2", "1 N 1,2,", "1 N NaN", "1 N Inf", "1 N -5", "1 N +5",
		"1 N 1.5", "1 N 1e3", "1 N 0x10", "1 N 600001", "1 N 99999999999999999999", "1 N 1,2 ", "1 N 1,2 abc", "1 N 1,2 a\x00",
		"1 N 1" + strings.Repeat(",1", rhythm.MaxLength), "1 N " + strings.Repeat("0", MaxAnswer),
	} {
		if got, err := ParseAnswer([]byte(family+bad), "N"); err == nil || errors.Is(err, ErrNotTimed) || got.Entry != nil {
			t.Errorf("%q: got %v, %v", bad, got, err)
		}
	}
}

func TestAnswersSurviveTheTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nonce := rapid.StringMatching(`[A-Z2-7]{26,64}`).Draw(t, "nonce")
		text := []rune(rapid.StringMatching(`[a ,\-é😀]{1,64}`).Draw(t, "text"))
		sent := Answer{Entry: rhythm.Blank(len(text) + 1)}
		for i := range text {
			if rapid.Bool().Draw(t, "known") {
				sent.Entry[i].Gap = rhythm.Millis(rapid.Float32Range(0, 60_000).Draw(t, "gap"))
			}
		}
		if rapid.Bool().Draw(t, "line") {
			sent.Text = []byte(string(text))
		}
		got, err := ParseAnswer(sent.Format(nonce), nonce)
		if err != nil || !bytes.Equal(got.Text, sent.Text) || len(got.Entry) != len(sent.Entry) {
			t.Fatalf("got %v, %v", got, err)
		}
		for i, key := range got.Entry {
			if key.Gap.Known() != sent.Entry[i].Gap.Known() || math.Abs(float64(key.Gap-sent.Entry[i].Gap)) > 0.06 {
				t.Fatalf("gap %d came back as %v", i, key.Gap)
			}
		}
	})
}

func TestTheLongestAnswerFits(t *testing.T) {
	answer := Answer{Entry: rhythm.Blank(rhythm.MaxLength + 1), Text: bytes.Repeat([]byte("😀"), rhythm.MaxLength)}
	for i := range rhythm.MaxLength {
		answer.Entry[i].Gap = 1e9
	}
	nonce := strings.Repeat("N", 64)
	if got, err := ParseAnswer(answer.Format(nonce), nonce); err != nil || got.Entry[0].Gap != 60_000 {
		t.Errorf("got %v, %v", got.Entry, err)
	}
}

func FuzzParseAnswer(f *testing.F) {
	f.Add([]byte("keyrhythm/1 N 1523,-,987"))
	f.Add([]byte("keyrhythm/1 N 1523,-,987 é b"))
	f.Fuzz(func(t *testing.T, line []byte) {
		answer, err := ParseAnswer(line, "N")
		if err != nil {
			return
		}
		for _, key := range answer.Entry {
			if key.Hold.Known() || key.Gap < 0 || key.Gap > 60_000 {
				t.Fatalf("impossible key %v", key)
			}
		}
		if again, err := ParseAnswer(answer.Format("N"), "N"); err != nil || fmt.Sprint(again) != fmt.Sprint(answer) {
			t.Fatalf("%v came back as %v, %v", answer, again, err)
		}
	})
}
