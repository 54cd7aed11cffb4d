package rhythm

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// numbered returns an entry whose times are their own positions.
func numbered(characters int) Entry {
	entry := Blank(characters + 1)
	for i := range characters {
		entry[i] = Key{Hold: Millis(i), Gap: Millis(i)}
	}
	return entry
}

func TestAlign(t *testing.T) {
	// Each position is the one that it came from, then > if its gap was kept.
	for typed, want := range map[string]string{
		"red boat":        "0> 1> 2> 3> 4> 5> 6> 7>",
		"RED Boat":        "0> 1> 2> 3> 4> 5> 6> 7>",
		"   red    boat ": "3> 4> 5 9> 10> 11> 12> 13",
		"red bot":         "0> 1> 2> 3> 4> 5 - 6>",
		"rexd boat":       "0> 1 3> 4> 5> 6> 7> 8>",
		"rad boar":        "0 - 2> 3> 4> 5> 6 -",
		"rad biar":        "",
		"red b":           "",
		"red boat now":    "",
		"":                "",
	} {
		aligned, ok := Align([]rune(typed), numbered(len(typed)), []rune("red boat"))
		var got []string
		for _, key := range aligned[:max(0, len(aligned)-1)] {
			position := strings.Replace(fmt.Sprint(key.Hold), "NaN", "-", 1)
			if key.Gap.Known() {
				position += ">"
			}
			got = append(got, position)
		}
		if _, okAlone := Align([]rune(typed), nil, []rune("red boat")); strings.Join(got, " ") != want || ok != (want != "") || okAlone != ok {
			t.Errorf("%q: got %q, %t and %t; want %q", typed, got, ok, okAlone, want)
		}
	}
	if _, ok := Align([]rune("red boat"), numbered(3), []rune("red boat")); ok {
		t.Error("an entry of the wrong length was aligned")
	}
}

func TestAFewTyposAreForgivenAndMatchedCharactersAreTrue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := []rune(rapid.StringMatching(`[a-eé]{30,45}`).Draw(t, "want"))
		typed := slices.Clone(want)
		typos := rapid.IntRange(0, len(want)/4).Draw(t, "typos")
		for range typos {
			at := rapid.IntRange(0, len(typed)-1).Draw(t, "at")
			typed = slices.Replace(typed, at, at+rapid.IntRange(0, 1).Draw(t, "lost"), []rune(rapid.StringMatching(`[a-f]?`).Draw(t, "added"))...)
		}
		sources, ok := Match(typed, want)
		matched, previous := 0, -1
		for i, source := range sources {
			if source == Unmatched {
				continue
			}
			if source <= previous || typed[source] != want[i] {
				t.Fatalf("character %d came from %d", i, source)
			}
			matched, previous = matched+1, source
		}
		if !ok || matched < len(want)-typos {
			t.Fatalf("%t, with %d matched after %d typos", ok, matched, typos)
		}
	})
}
