// Package phrase suggests and checks the second text that a login may ask for.
// A phrase is not secret, so it must give away nothing of the password.
package phrase

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyrhythm/internal/hint"
)

// A phrase has MinLength to MaxLength characters.
const MinLength, MaxLength = 30, 45

const (
	minDistinct = 10 // characters, whatever their case
	sharedRun   = 4  // characters in a row that a phrase and a password may not have in common
	codeLength  = 16 // the letters and digits of a recovery code

	// A suggestion stops at the first word past this, to give more evidence than the shortest phrase.
	suggestedLength = 34
	maxDraws        = 1000
)

//go:embed words.txt
var wordList string

// Suggest returns a random phrase of common words that passes Check. It
// returns "" if the password rules out nearly every word, which takes thousands of characters.
func Suggest(password []byte) string {
	words := strings.Fields(wordList)
	for range maxDraws {
		var chosen []string
		for len(strings.Join(chosen, " ")) < suggestedLength {
			index, _ := rand.Int(rand.Reader, big.NewInt(int64(len(words)))) // rand.Reader never fails
			if word := words[index.Int64()]; !slices.Contains(chosen, word) {
				chosen = append(chosen, word)
			}
		}
		if text := strings.Join(chosen, " "); Check(text, password) == nil {
			return text
		}
	}
	return ""
}

// Clean trims a text and makes each run of white space one space.
func Clean(text string) string { return strings.Join(strings.Fields(text), " ") }

// Check says why a cleaned text cannot be the phrase that goes with a password.
func Check(text string, password []byte) error {
	characters := lowerCase([]byte(text))
	defer clear(characters) // someone may have typed their password here
	switch length := len(characters); {
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return hint.New("the phrase has a character that cannot be shown", "use letters, digits, punctuation and spaces")
	case length < MinLength || length > MaxLength:
		return hint.New(fmt.Sprintf("the phrase has %d characters, and needs %d to %d", length, MinLength, MaxLength),
			"six or seven short words are about right")
	case sharesRun(characters, password):
		return hint.New(fmt.Sprintf("the phrase shares %d characters in a row with the password", sharedRun),
			"the phrase is shown on screen, so choose words that are not in the password")
	case countDistinct(characters) < minDistinct:
		return hint.New(fmt.Sprintf("the phrase has fewer than %d different characters", minDistinct),
			"use ordinary words, without repeating them")
	case resemblesCode(characters):
		return hint.New("the phrase could be taken for a recovery code", "use ordinary words, with single spaces between them")
	}
	return nil
}

func lowerCase(text []byte) []rune {
	characters := bytes.Runes(text)
	for i, character := range characters {
		characters[i] = unicode.ToLower(character)
	}
	return characters
}

func sharesRun(characters []rune, password []byte) bool {
	secret := lowerCase(password)
	defer clear(secret)
	for i := range len(characters) - sharedRun + 1 {
		for k := range len(secret) - sharedRun + 1 {
			if slices.Equal(characters[i:i+sharedRun], secret[k:k+sharedRun]) {
				return true
			}
		}
	}
	return false
}

func countDistinct(characters []rune) (count int) {
	for i, character := range characters {
		if slices.Index(characters, character) == i {
			count++
		}
	}
	return count
}

// resemblesCode allows for a code being accepted however it is spaced or hyphenated.
func resemblesCode(characters []rune) bool {
	count := 0
	for _, character := range characters {
		switch {
		case 'a' <= character && character <= 'z', '0' <= character && character <= '9':
			count++
		case character != ' ' && !unicode.Is(unicode.Dash, character):
			return false
		}
	}
	return count == codeLength
}
