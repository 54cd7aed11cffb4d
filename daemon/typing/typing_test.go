package typing

import (
	"testing"

	"keyrhythm/capture"
	"keyrhythm/daemon/conversation"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

func TestEverySampleSpellsItsText(t *testing.T) {
	const phrase = "green hills"
	typed := func(text string) capture.Typed { return capture.Typed{Entry: rhythm.Blank(len(text) + 1)} }
	line := func(text string) conversation.Line {
		return conversation.Line{Text: []byte(text), Entry: typed(text).Entry}
	}
	for i, c := range []struct {
		sample policy.Sample
		want   string
	}{
		{OfPassword(typed("Maple7"), []byte("Maple7")), "Maple7"},
		{OfText(policy.Phrase, typed(phrase), []rune(phrase)), phrase},
		{AtTerminal(policy.Password, line("Maple7"), phrase), "Maple7"},
		{AtTerminal(policy.Phrase, line("gren Hills"), phrase), phrase},
	} {
		if got := string(c.sample.Characters); got != c.want || len(c.sample.Entry) != len(got)+1 {
			t.Errorf("sample %d spells %q in %d positions", i, got, len(c.sample.Entry))
		}
	}
}
