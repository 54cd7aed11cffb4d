package daemon

import (
	"strconv"
	"strings"
	"time"

	"keyrhythm/capture"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
)

const maxRetypes = 20

// gather prompts for the password until, with those already had, there are
// enough entries for a profile. The first entry decides the keys and the path.
func (s *session) gather(into *lesson, password []byte, have int, limit time.Duration) error {
	enrolling := s.hello.Operation == wire.OpCommand
	wait, deadline := brief, time.Now().Add(limit)
	if enrolling || !s.caller.root {
		wait = attentive
	}
	for retypes := 0; have < policy.EnrollmentSize; {
		if retypes > maxRetypes || time.Now().After(deadline) {
			return hint.New("too many entries had to be typed again", "check the keyboard's layout and Caps Lock, and start again")
		}
		if s.caller.local {
			s.capture.Forget()
		}
		answer, err := s.askTimed(progress(have), wait)
		if err != nil || answer.entry == nil || len(answer.text) == 0 && !enrolling {
			return hint.New("interrupted, and nothing was stored", "run the command again to start over")
		}
		typed, problem := s.entryOf(answer, password, into, have == 0)
		if problem != "" {
			s.warn(problem + "; type it again")
			retypes++
			continue
		}
		into.typing, into.entries = typed, append(into.entries, typed.entry)
		have++
	}
	return nil
}

func progress(have int) string {
	return "[" + strings.Repeat("#", have) + strings.Repeat(".", policy.EnrollmentSize-have) + "] " +
		"Entry " + strconv.Itoa(have+1) + " of " + strconv.Itoa(policy.EnrollmentSize) + ": "
}

// entryOf returns the typing of an answer, or why it will not do.
func (s *session) entryOf(answer line, password []byte, sofar *lesson, first bool) (typing, string) {
	if !samePassword(answer.text, password) {
		return typing{}, "that was not the password"
	}
	typed := typing{path: policy.Terminal, entry: answer.entry, way: noWay}
	if s.caller.local && (first || sofar.path == policy.Keyboard) {
		pattern := capture.Pattern{Keys: sofar.keys}
		if first {
			pattern = wholeLine(password)
		}
		found, ok := s.capture.Take(s.asked, pattern)
		if ok {
			typed = keyboardTyping(found)
		} else if !first || s.caller.console && len(s.capture.Keyboards()) > 0 {
			return typing{}, "the password's keys were not seen at the keyboard"
		}
	}
	if why := policy.Screen(&policy.History{Entries: sofar.entries}, typed.entry); why != policy.Match {
		return typing{}, refusals[reason(why)].why
	}
	return typed, ""
}
