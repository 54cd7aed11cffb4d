package policy

import (
	"slices"

	"keyrhythm/rhythm"
)

// Teach updates the profile with the entries of a login that passed. A thief may have
// typed the first of them, so one that is plainly someone else's is left out.
func (p Policy) Teach(profile *Profile, samples []Sample) {
	type placement struct {
		Sample
		variant int
	}
	var known []placement
	var unknown [textCount]*Sample // only the other text speaks for these, so a history gains one a login
	for _, sample := range samples {
		indexes, seen := profile.candidates(sample, false)
		best, index := p.bestOf(profile, indexes, seen)
		switch {
		case sample.OldPassword:
		case len(indexes) > 0 && !best.foreign() && seen.Path == sample.Path:
			known = append(known, placement{sample, index})
		case len(indexes) == 0, !best.foreign(), best.valid() && profile.isNewKeyboardFor(sample, indexes):
			unknown[sample.Text] = &sample
		}
	}
	for _, next := range known {
		p.add(profile, next.variant, next.Sample)
	}
	for _, next := range known[max(0, len(known)-1):] {
		profile.markUsed(next.Text, next.variant)
	}
	for _, sample := range unknown {
		if sample != nil {
			p.Train(profile, *sample)
		}
	}
}

// isNewKeyboardFor reports whether none of the variants has met the keyboard that typed a password.
func (p *Profile) isNewKeyboardFor(sample Sample, indexes []int) bool {
	return sample.Text == Password && sample.Keyboard != "" && !slices.ContainsFunc(indexes, func(i int) bool {
		return slices.Contains(p[Password][i].Keyboards, sample.Keyboard)
	})
}

// Train adds an entry that is known to be the owner's, whatever it would score. It continues
// an unfinished history or starts one beside the others. An entry that no hand typed is left out.
func (p Policy) Train(profile *Profile, sample Sample) {
	unfinished := profile.where(sample, func(v *Variant) bool { return v.History.Len() < sample.Text.EnrollmentSize() })
	history := &History{}
	if len(unfinished) > 0 {
		history = &profile[sample.Text][unfinished[0]].History
	}
	if !possibleLength(len(sample.Entry)) || Screen(history, sample.Entry) != Match {
		return
	}
	if len(unfinished) == 0 {
		unfinished = []int{profile.addVariant(sample.Text, sample.Path)}
	}
	p.add(profile, unfinished[0], sample)
}

// Enroll makes a new history of entries that are known to be the owner's, all typed the same way.
func (p Policy) Enroll(profile *Profile, samples ...Sample) {
	if len(samples) > 0 {
		p.add(profile, profile.addVariant(samples[0].Text, samples[0].Path), samples...)
	}
}

// Full reports whether a new history would push out the one that was used longest ago.
func (p *Profile) Full(text Text, path Path) bool { return len(p.onPath(text, path)) >= MaxVariants }

func (p *Profile) onPath(text Text, path Path) (indexes []int) {
	for i, v := range p[text] {
		if v.Path == path {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (p *Profile) addVariant(text Text, path Path) (index int) {
	if p.Full(text, path) {
		oldest := p.onPath(text, path)[1] // the main one stays
		p[text] = slices.Delete(p[text], oldest, oldest+1)
	}
	p[text] = append(p[text], Variant{Path: path})
	return len(p[text]) - 1
}

// markUsed moves a variant to the end, so that those after the main one are in order of use.
func (p *Profile) markUsed(text Text, index int) {
	if v := p[text][index]; index != p.onPath(text, v.Path)[0] {
		p[text] = append(slices.Delete(p[text], index, index+1), v)
	}
}

func (p Policy) add(profile *Profile, index int, samples ...Sample) {
	text := samples[0].Text
	v := &profile[text][index]
	if v.History.Positions() != len(samples[0].Entry) {
		v.History = History{} // carried over by character, but typed with dead keys
	}
	var presses []Sample
	entries := make([]rhythm.Entry, len(samples))
	for i, sample := range samples {
		entries[i], v.Keys = sample.Entry, mergeKeys(v.Keys, sample.Keys)
		v.remember(sample.Keyboard)
		if sample.Presses != nil {
			presses = append(presses, sample.atTerminal())
		}
	}
	p.Learn(&v.History, v.Path, entries...)
	v.scorer = nil

	// The main keyboard history also teaches the terminal's. The reverse never happens.
	if len(presses) > 0 && text != Name && index == profile.onPath(text, Keyboard)[0] {
		if len(profile.onPath(text, Terminal)) == 0 {
			profile.addVariant(text, Terminal)
		}
		p.add(profile, profile.onPath(text, Terminal)[0], presses...)
	}
}

// mergeKeys returns the latest keys, with the known ones where a typo hid some.
func mergeKeys(known, latest []uint16) []uint16 {
	merged := slices.Clone(latest)
	for i := range min(len(known), len(merged)) {
		if merged[i] == 0 {
			merged[i] = known[i]
		}
	}
	return merged
}

// ChangePassword replaces the password's histories with what carries over to a new one. Only
// the history of the keyboard in use is kept: another would stay weak until it was next used.
func (p *Profile) ChangePassword(from, to []rune, keyboard string) {
	var carried []Variant
	var byCharacter History
	if indexes := p.onPath(Password, Terminal); len(indexes) > 0 {
		byCharacter = p[Password][indexes[0]].History
		carried = append(carried, Variant{Path: Terminal, History: byCharacter.CarryOver(from, to)})
	}
	if indexes := p.onPath(Password, Keyboard); len(indexes) > 0 {
		inUse := slices.IndexFunc(indexes, func(i int) bool { return slices.Contains(p[Password][i].Keyboards, keyboard) })
		v := p[Password][indexes[max(inUse, 0)]]
		if len(v.Keys) > len(from) { // dead keys
			v.History = byCharacter
		}
		carried = append(carried, Variant{Path: Keyboard, Keyboards: v.Keyboards, History: v.History.CarryOver(from, to)})
	}
	(&Profile{Password: p[Password]}).Wipe()
	p[Password] = slices.DeleteFunc(carried, func(v Variant) bool { return v.History.Positions() == 0 })
}
