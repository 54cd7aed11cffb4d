package policy

// Readiness says whether a profile that is learned from ordinary logins can be enforced.
type Readiness string

// The degrees of readiness.
const (
	TooFewEntries Readiness = "too-few-entries"
	TwoTypists    Readiness = "two-typists"
	OneTypist     Readiness = "one-typist"
)

// Observe scores a login of an account that is still being learned, and then learns from
// it whatever it scored: a second typist must show in the history. The verdict is nil
// until there is a full enrollment to score against.
func (p Policy) Observe(profile *Profile, samples []Sample) (verdict *Verdict) {
	for _, sample := range samples {
		indexes := profile.where(sample, func(v *Variant) bool { return v.History.Len() >= sample.Text.EnrollmentSize() })
		if len(indexes) == 0 {
			p.Train(profile, sample)
			continue
		}
		best, index := p.bestOf(profile, indexes, sample)
		if sample.Text == Password {
			verdict = new(p.weigh(Streak{}, best))
		}
		if best.screened == Match {
			p.add(profile, index, sample)
		}
	}
	return verdict
}

// Readiness examines the password's main keyboard history.
func (p Policy) Readiness(profile *Profile) Readiness {
	const leastEntries = 2 * EnrollmentSize
	indexes := profile.onPath(Password, Keyboard)
	if len(indexes) == 0 || len(profile[Password][indexes[0]].History.Entries) < leastEntries {
		return TooFewEntries
	}
	// Entries that the first few alone take for a stranger's are a second person's.
	entries := profile[Password][indexes[0]].History.Entries
	examiner, foreign := p.Prepare(&History{Entries: entries[:2]}, Keyboard), 0
	for _, entry := range entries[2:] {
		if examiner.score(Password, entry).foreign() {
			foreign++
		}
	}
	if 5*foreign > len(entries) {
		return TwoTypists
	}
	return OneTypist
}
