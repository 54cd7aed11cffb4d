package remote

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"keyrhythm/rhythm"
)

// MaxAnswer is the most bytes that ssh takes from an askpass program.
const MaxAnswer = 1023

const (
	ticksPerMilli = 10
	maxTicks      = 60_000 * ticksPerMilli // a longer pause is sent as one minute
	missingGap    = "-"
)

// ErrNotTimed means that an answer is plain text, such as a code or a password.
var ErrNotTimed = errors.New("the answer carries no timing")

// Answer is what a client sends back.
type Answer struct {
	Entry rhythm.Entry // presses alone
	Text  []byte       // only for a LinePrompt; the caller should wipe it
}

// Fits reports whether an entry has a length that an answer can carry.
func Fits(entry rhythm.Entry) bool { return len(entry) >= 2 && len(entry) <= rhythm.MaxLength+1 }

// Format returns the line that answers the prompt with this nonce. The entry must fit.
func (a Answer) Format(nonce string) []byte {
	line := append(make([]byte, 0, MaxAnswer), protocol+" "+nonce...)
	separator := byte(' ')
	for _, key := range a.Entry[:len(a.Entry)-1] {
		line, separator = append(line, separator), ','
		if key.Gap.Known() {
			ticks := math.Round(float64(key.Gap) * ticksPerMilli)
			line = strconv.AppendInt(line, int64(min(max(ticks, 0), maxTicks)), 10)
		} else {
			line = append(line, missingGap...)
		}
	}
	if len(a.Text) > 0 {
		line = append(append(line, ' '), a.Text...)
	}
	return line
}

// ParseAnswer reads the answer to the prompt with this nonce. Its errors never
// quote the answer, so they are fit for a log.
func ParseAnswer(answer []byte, nonce string) (Answer, error) {
	if !bytes.HasPrefix(answer, []byte(family)) {
		return Answer{}, ErrNotTimed
	}
	fields := bytes.SplitN(answer, []byte(" "), 4)
	switch {
	case len(answer) > MaxAnswer:
		return Answer{}, fmt.Errorf("the answer is longer than %d bytes", MaxAnswer)
	case string(fields[0]) != protocol:
		return Answer{}, errors.New("the answer is in another version of the format")
	case len(fields) < 3:
		return Answer{}, errors.New("the answer is cut short")
	case nonce == "" || string(fields[1]) != nonce:
		return Answer{}, errors.New("the answer is for another prompt")
	}
	entry, err := parseGaps(fields[2])
	if err != nil || len(fields) == 3 {
		return Answer{Entry: entry}, err
	}
	text := fields[3]
	if utf8.RuneCount(text) != len(entry)-1 || bytes.ContainsAny(text, "\x00\r\n") {
		return Answer{}, errors.New("the answer's text does not go with its timing")
	}
	return Answer{Entry: entry, Text: bytes.Clone(text)}, nil
}

func parseGaps(list []byte) (rhythm.Entry, error) {
	gaps := bytes.Split(list, []byte(","))
	entry := rhythm.Blank(len(gaps) + 1)
	if !Fits(entry) {
		return nil, fmt.Errorf("the answer times more than %d keys", rhythm.MaxLength)
	}
	for i, gap := range gaps {
		if string(gap) == missingGap {
			continue
		}
		ticks, err := strconv.ParseUint(string(gap), 10, 32)
		if err != nil || ticks > maxTicks {
			return nil, errors.New("the answer has a gap that is not a time of up to a minute")
		}
		entry[i].Gap = rhythm.Millis(ticks) / ticksPerMilli
	}
	return entry, nil
}
