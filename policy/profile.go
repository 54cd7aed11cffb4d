package policy

import (
	"slices"
)

const (
	// MaxVariants is how many histories a text can have on each path.
	MaxVariants = 4
	// matureSize is how many entries a history needs before it is relied on.
	matureSize   = 5
	maxKeyboards = 8
)

// Profile is all that is known of how one person types, by Text. It is not safe for concurrent use.
type Profile [textCount][]Variant

// Variant is one way of typing a text: on a layout, on a very different keyboard,
// with a hurt hand. A text's first variant on each path is its main one.
type Variant struct {
	Path      Path
	Keys      []uint16 // empty until an entry has shown them
	Keyboards []string
	History   History

	scorer *Scorer // prepared for History as it stands
}

func (v *Variant) mature() bool { return v.History.Len() >= matureSize }

func (v *Variant) remember(keyboard string) {
	if keyboard != "" && !slices.Contains(v.Keyboards, keyboard) {
		v.Keyboards = append(slices.Clip(v.Keyboards[max(0, len(v.Keyboards)+1-maxKeyboards):]), keyboard)
	}
}

// fits reports whether the sample could have been typed this way. Only a
// password is timed by key; the other texts are timed by character, in any layout.
func (v *Variant) fits(sample Sample) bool {
	return v.Path == sample.Path && (sample.Text != Password || len(v.Keys) == 0 || slices.Equal(v.Keys, sample.Keys))
}

// Clone returns a profile that can learn without changing this one.
func (p *Profile) Clone() *Profile {
	clone := *p
	for text := range clone {
		clone[text] = slices.Clone(clone[text])
	}
	return &clone
}

// Wipe zeroes the keys and timings.
func (p *Profile) Wipe() {
	for _, variants := range p {
		for i := range variants {
			clear(variants[i].Keys)
			variants[i].History.Wipe()
		}
	}
}

// CanJudge reports whether the text has a history that can be relied on for a path.
func (p *Profile) CanJudge(text Text, path Path) bool { return p.has(text, path, false) }

func (p *Profile) has(text Text, path Path, immatureToo bool) bool {
	return slices.ContainsFunc(p[text], func(v Variant) bool {
		// A keyboard shows all that a terminal does.
		return (v.Path == path || v.Path == Terminal) && (v.mature() || immatureToo && v.History.Positions() > 0)
	})
}

// Keys returns the text's keys in each layout that is known.
func (p *Profile) Keys(text Text) (known [][]uint16) {
	for _, v := range p[text] {
		if len(v.Keys) > 0 {
			known = append(known, v.Keys)
		}
	}
	return known
}

// Keyboards names the keyboards that the password has been learned on.
func (p *Profile) Keyboards() (names []string) {
	for _, v := range p[Password] {
		names = append(names, v.Keyboards...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Entries counts a text's entries on the path that has more.
func (p *Profile) Entries(text Text) int {
	var byPath [2]int
	for _, v := range p[text] {
		byPath[v.Path] += v.History.Len()
	}
	return max(byPath[Keyboard], byPath[Terminal])
}

func (p *Profile) isNewKeyboard(sample Sample) bool {
	known := p.Keyboards()
	return sample.Text == Password && sample.Keyboard != "" && len(known) > 0 && !slices.Contains(known, sample.Keyboard)
}

// where returns the indexes of the sample's text's variants that fit it and pass the test.
func (p *Profile) where(sample Sample, test func(*Variant) bool) (indexes []int) {
	for i := range p[sample.Text] {
		if v := &p[sample.Text][i]; v.fits(sample) && test(v) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// candidates returns the variants that a sample is scored against, and the sample as they see it.
func (p *Profile) candidates(sample Sample, immatureToo bool) ([]int, Sample) {
	tests := []func(*Variant) bool{(*Variant).mature}
	if immatureToo {
		tests = append(tests, func(v *Variant) bool { return v.History.Positions() > 0 })
	}
	for _, usable := range tests {
		familiar := func(v *Variant) bool { return usable(v) && slices.Contains(v.Keyboards, sample.Keyboard) }
		for _, test := range []func(*Variant) bool{familiar, usable} {
			if found := p.where(sample, test); len(found) > 0 {
				return found, sample
			}
		}
		// A text that was enrolled over ssh is known by its presses only.
		atKeyboard := slices.ContainsFunc(p[sample.Text], func(v Variant) bool { return v.Path == Keyboard && v.mature() })
		if sample.Presses != nil && !atKeyboard {
			if found := p.where(sample.atTerminal(), usable); len(found) > 0 {
				return found, sample.atTerminal()
			}
		}
	}
	return nil, sample
}

func (s Sample) atTerminal() Sample {
	return Sample{Text: s.Text, Path: Terminal, Entry: s.Presses, Characters: s.Characters}
}

// scoreSample scores a sample against the variant that suits it best, if there is any.
func (p Policy) scoreSample(profile *Profile, sample Sample, immatureToo bool) (score, bool) {
	indexes, seen := profile.candidates(sample, immatureToo && sample.Text == Password)
	best, _ := p.bestOf(profile, indexes, seen)
	return best, len(indexes) > 0
}

// JudgeAlone judges samples of different texts as one first try, however short their
// histories are. The verdict's Score, for being another person's, is then that of all the texts together.
func (p Policy) JudgeAlone(profile *Profile, samples ...Sample) Verdict {
	var scores []score
	for _, sample := range samples {
		if indexes, seen := profile.candidates(sample, true); len(indexes) > 0 {
			best, _ := p.bestOf(profile, indexes, seen)
			scores = append(scores, best)
		}
	}
	if len(scores) == 0 {
		scores = append(scores, p.Prepare(&History{}, Keyboard).score(Sample{}))
	}
	verdict := weigh(Streak{}, scores...)
	if len(scores) > 1 {
		for i := range scores {
			scores[i].script = scores[i].value
		}
		verdict.Score = weigh(Streak{}, scores...).Combined
	}
	return verdict
}

func (p Policy) bestOf(profile *Profile, indexes []int, sample Sample) (best score, index int) {
	for n, i := range indexes {
		v := &profile[sample.Text][i]
		if v.scorer == nil {
			v.scorer = p.Prepare(&v.History, v.Path)
		}
		if next := v.scorer.score(sample); n == 0 || better(next, best) {
			best, index = next, i
		}
	}
	return best, index
}

// better prefers the lower score, except that a replay is one whichever history holds it.
func better(next, best score) bool {
	switch {
	case next.flaw == Replay || best.flaw == Replay:
		return next.flaw == Replay
	case next.valid() != best.valid():
		return next.valid()
	}
	return next.worstExcess() < best.worstExcess()
}
