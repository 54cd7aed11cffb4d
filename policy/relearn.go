package policy

import (
	"slices"

	"keyrhythm/rhythm"
)

// NearMisses picks what to learn from the rejected tries that led up to a pass.
func (p Policy) NearMisses(history *History, path Path, rejected []rhythm.Entry) []rhythm.Entry {
	examiner := p.Prepare(history, path)
	return slices.DeleteFunc(slices.Clone(rejected), func(entry rhythm.Entry) bool { return examiner.score(Password, entry).foreign() })
}

// Relearn adds an entry that a recovery code vouches for, and forgets the older two thirds of the history.
func (p Policy) Relearn(history *History, path Path, entry rhythm.Entry) {
	if history.fits(entry) {
		size := min(history.Len(), max(history.Len()/3, EnrollmentSize-1))
		history.keepLatest(size)
		history.crowdedOut = size - len(history.Entries)
		p.Learn(history, path, entry)
	}
}
