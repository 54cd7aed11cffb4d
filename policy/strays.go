package policy

import (
	"slices"

	"keyrhythm/rhythm"
)

// DropStrays keeps only the main typist in a profile that was learned from ordinary logins. A single
// login by someone else does not make an account shared, but left in a history it would let them pass.
func (p Policy) DropStrays(profile *Profile) {
	p.Strictness = Balanced
	for _, text := range []Text{Password, Name} {
		var kept []Variant
		for _, path := range []Path{Keyboard, Terminal} {
			// Nothing says whose the other histories are, or whose a short one is. Logins that pass teach them again.
			if indexes := profile.onPath(text, path); len(indexes) > 0 && len(profile[text][indexes[0]].History.Entries) >= coreSize {
				main := profile[text][indexes[0]]
				v := Variant{Path: path, Keys: slices.Clone(main.Keys), Keyboards: main.Keyboards}
				p.Learn(&v.History, path, p.mainTypist(path, main.History.Entries)...)
				kept = append(kept, v)
			}
		}
		var dropped Profile
		dropped[text], profile[text] = profile[text], kept
		dropped.Wipe()
	}
}

// mainTypist starts from the latest entries that are most alike, and adds those that
// would pass against what it has, until no more would. The entries keep their order.
func (p Policy) mainTypist(path Path, entries []rhythm.Entry) []rhythm.Entry {
	trusted, _ := splitCore(entries[max(0, len(entries)-readySize):])
	for {
		scorer := p.Prepare(&History{Entries: trusted}, path)
		grown := slices.DeleteFunc(slices.Clone(entries), func(entry rhythm.Entry) bool {
			if slices.ContainsFunc(trusted, func(t rhythm.Entry) bool { return &t[0] == &entry[0] }) {
				return false
			}
			s := scorer.score(Sample{Entry: entry})
			return !s.valid() || s.worstExcess() > 0
		})
		if len(grown) == len(trusted) {
			return trusted
		}
		trusted = grown
	}
}

// ObservePasses is Observe for a profile whose strays have been dropped: it learns only from a login that passes.
func (p Policy) ObservePasses(profile *Profile, samples []Sample) (verdict *Verdict) {
	for _, sample := range samples {
		if sample.Text != Password {
			continue
		}
		if s, ok := p.scoreSample(profile, sample, true); ok {
			verdict = new(weigh(Streak{}, s))
		}
	}
	if verdict != nil && verdict.Accepted() {
		p.Teach(profile, samples)
	}
	return verdict
}
