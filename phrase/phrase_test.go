package phrase

import (
	"regexp"
	"strings"
	"testing"

	"keyrhythm/internal/hint"
)

func TestCheck(t *testing.T) {
	const password = "Orbit7ÉTÉS"
	for text, want := range map[string]string{
		"seven green boats rest near the shore":          "",
		"съешь же ещё этих мягких булок да чаю":          "",
		"an orb is not enough to be refused":             "",
		"seven green boats rest near t":                  "has 29 characters",
		"seven green boats rest near the old shore line": "has 46 characters",
		"seven green boats\trest near the shore":         "cannot be shown",
		"seven green boats \u202erest near the":          "cannot be shown",
		"seven green boats \xff rest near the":           "cannot be shown",
		"seven green boats in low ORBIT today":           "shares 4 characters",
		"les longs jours de tous les étés":               "shares 4 characters",
		"abc abc abc abc abc abc abc abc":                "different characters",
		"a b c d e f g h j k m n p q r s":                "recovery code",
		"abcd - - efgh – – jkmn - - pqrs":                "recovery code",
	} {
		err := Check(text, []byte(password))
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || hint.Of(err, "") == "") {
			t.Errorf("%q: got %v, want %q with a hint", text, err, want)
		}
	}
}

func TestClean(t *testing.T) {
	if got := Clean("  one \u00a0 two\tthree \r"); got != "one two three" {
		t.Errorf("got %q", got)
	}
}

func TestSuggestionsDifferAndAvoidThePassword(t *testing.T) {
	password := []byte("Water-Garden-Night-Other-Stand-Light") // of words in the list
	words, seen := regexp.MustCompile(`^[a-z]+( [a-z]+)+$`), map[string]bool{}
	for range 500 {
		text := Suggest(password)
		if err := Check(text, password); err != nil || !words.MatchString(text) || seen[text] {
			t.Fatalf("%q: %v; seen before: %t", text, err, seen[text])
		}
		seen[text] = true
	}
}

func TestSuggestGivesUpOnAPasswordThatHoldsEveryWord(t *testing.T) {
	if text := Suggest([]byte(" " + Clean(wordList) + " ")); text != "" {
		t.Errorf("got %q", text)
	}
}
