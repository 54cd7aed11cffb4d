package capture

import (
	"slices"
	"time"

	"keyrhythm/rhythm"
)

const (
	freshness = 5 * time.Second
	// A fingerprint reader ahead of the module may wait 30 s for a finger.
	longestWait = 30*time.Second + freshness
	// Keys typed ahead, in the moment between Enter and the request, do not hide the entry.
	typeAhead = 1500 * time.Millisecond
	// The longest pause between a phrase or a login name and the password.
	longestLead = 20 * time.Second
)

// Query says what a login may have typed. Its times are on the clock of Now.
type Query struct {
	Asked    time.Duration
	Started  time.Duration // when the asking process began, or 0
	Patterns []Pattern
	Before   []Text
}

// Typed is an entry that was found. A password's Keys are as secret as the
// password. For a Text, Entry and Keys go by character, and a key is 0 where none was seen.
type Typed struct {
	Keys     []uint16
	Entry    rhythm.Entry
	Before   rhythm.Entry // a password's keys on the line before, as when a new one is typed twice
	Keyboard string
}

// Login answers a Query. Entry is nil wherever nothing was found.
type Login struct {
	Password Typed
	Before   []Typed // parallel to Query.Before
}

// Take returns the password that had just been typed at the time asked, if it fits one of the patterns.
func (c *Capture) Take(asked time.Duration, patterns ...Pattern) (Typed, bool) {
	password := c.TakeLogin(Query{Asked: asked, Patterns: patterns}).Password
	return password, password.Entry != nil
}

// TakeLogin returns the password that had just been typed, and the texts typed
// before it. What it finds is wiped with all that came earlier, so that it serves only once.
func (c *Capture) TakeLogin(q Query) Login {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drainAll()
	s := newSearch(c.past.events, q.Asked, q.Started)
	defer s.wipe()

	login := Login{Before: make([]Typed, len(q.Before))}
	password, found := s.findPassword(q.Patterns)
	if found {
		login.Password = c.consume(password.line, password.typed())
	}
	for i, text := range q.Before {
		var match textMatch
		switch {
		case len(text.Characters) >= shortestPhrase && found:
			match = s.findPhrase(text, password.start())
		case len(text.Characters) >= shortestPhrase && s.isFresh(s.lastPress):
			match = s.findPhrase(text, s.lastPress)
		case found:
			match = findName(text, password)
		}
		if match.sources != nil {
			login.Before[i] = c.consume(match.line, match.typed())
		}
	}
	return login
}

// TakeEarlier returns the first line with a password's known keys that was
// typed since the asking process started, and leaves the lines after it. It is
// for a stack that asks for a new password twice before it calls the module.
func (c *Capture) TakeEarlier(asked, started time.Duration, patterns ...Pattern) (Typed, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drainAll()
	s := newSearch(c.past.events, asked, started)
	defer s.wipe()

	password, found := s.findEarlierPassword(patterns)
	if !found {
		return Typed{}, false
	}
	return c.consume(password.line, password.typed()), true
}

// TakeText returns the typing of a text at a prompt that has just received
// answer, in any layout. It wipes what it finds, as TakeLogin does.
func (c *Capture) TakeText(asked time.Duration, answer []rune, text Text) (Typed, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drainAll()
	s := newSearch(c.past.events, asked, 0)
	defer s.wipe()

	match := s.findAnswer(answer, text)
	if match.sources == nil {
		return Typed{}, false
	}
	return c.consume(match.line, match.typed()), true
}

// consume drops a line from the look-back, and names the keyboard that it began on.
func (c *Capture) consume(l line, typed Typed) Typed {
	c.past.dropThrough(l.end())
	if i := slices.IndexFunc(c.devices, func(d *device) bool { return d.id == l.characters[0].device }); i >= 0 {
		typed.Keyboard = c.devices[i].name
	}
	return typed
}

// search is every reading of the look-back, for one request. It must be wiped.
type search struct {
	transcripts    []transcript
	asked, started time.Duration
	lastPress      time.Duration
}

func newSearch(events []event, asked, started time.Duration) search {
	s := search{asked: asked, started: started}
	for _, r := range readings(events) {
		s.transcripts = append(s.transcripts, replay(events, r))
	}
	for _, event := range events {
		if event.motion == press {
			s.lastPress = max(s.lastPress, event.at)
		}
	}
	return s
}

func (s search) wipe() {
	for _, t := range s.transcripts {
		t.wipe()
	}
}

// isFresh reports whether typing that ended then may still serve. A process
// that was already running may wait longer, since it could have taken it at once.
func (s search) isFresh(end time.Duration) bool {
	if s.startedBefore(end) {
		return s.asked-end <= longestWait
	}
	return s.asked-end <= freshness
}

func (s search) startedBefore(at time.Duration) bool { return s.started != 0 && s.started < at }

// freshLines yields the lines that may serve, latest first in each reading, with the lines before each.
func (s search) freshLines(yield func(l line, earlier []line) bool) {
	for _, t := range s.transcripts {
		for i, l := range slices.Backward(t.lines) {
			if end := l.end(); !s.isFresh(end) || i < len(t.lines)-1 && s.asked-end > typeAhead {
				break
			}
			if !yield(l, t.lines[:i]) {
				return
			}
		}
	}
}
