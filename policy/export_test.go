package policy

import "keyrhythm/rhythm"

// Judge judges an entry of the password together with the streak that it follows.
func (p Policy) Judge(history *History, streak Streak, entry rhythm.Entry, path Path) Verdict {
	return weigh(streak, p.Prepare(history, path).score(Sample{Entry: entry}))
}
