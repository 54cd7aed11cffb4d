package policy

import "keyrhythm/rhythm"

// Judge judges an entry of the password together with the streak that it follows.
func (p Policy) Judge(history *History, streak Streak, entry rhythm.Entry, path Path) Verdict {
	return p.weigh(streak, p.Prepare(history, path).score(Password, entry))
}
