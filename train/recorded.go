package train

import (
	"math"
	"slices"

	"keyrhythm/detector/network"
)

// recordedCrowd is recorded people typing an invented text. The text is spliced from stretches of
// the recorded ones and given a median rhythm of its own, from which each person differs as they really did.
// With only the few recorded rhythms, the network would learn to expect them.
type recordedCrowd struct {
	dice      dice
	home      *recording // that of the first stretch
	owner     int        // in home
	stretches []stretch
	text      []times // the median rhythm
	scales    []times // of people's differences from it, at each position
	// oneKeyboard is the share of the differences in people's overall hold that is taken away.
	// Most were recorded on their own machines, but an impostor uses the owner's.
	oneKeyboard float64

	// With keys, the text is a run from an essay, and each typist takes a share of their habits from some writer.
	corpus   *Corpus
	keys     []network.Key
	borrowed float64
}

// stretch is some neighbouring keys of a recording.
type stretch struct {
	*recording
	first, keys int
	// borrowed says that each typist takes it from some other person of about their
	// speed. Otherwise it is their own, and repeats their habits as a real text does.
	borrowed bool
}

func newRecordedCrowd(corpus *Corpus, keys int, d dice) *recordedCrowd {
	home := corpus.pick(d)
	c := &recordedCrowd{dice: d, home: home, owner: d.IntN(len(home.people)), oneKeyboard: d.between(0, 0.5), corpus: corpus}
	c.splice(corpus, keys)

	overall := home.pace.plus(times{d.normal(0.17) - 0.04, d.normal(0.25) - 0.15}, 1)
	if keys >= shortestPhrase {
		overall.gap -= d.between(0, 0.4) // ordinary words come faster
	}
	kept, uneven, awkward := d.between(0.4, 1), times{d.between(0, 0.2), d.between(0.1, 0.4)}, d.between(0, 0.35)
	scale, coupling := times{d.between(0.7, 1.2), d.between(0.75, 1.1)}, d.between(0, 0.4)
	for _, s := range c.stretches {
		for _, key := range s.median[s.first:][:s.keys] {
			key = key.plus(s.pace, -1)
			change := times{d.normal(uneven.hold), d.normal(uneven.gap)}.plus(key, kept-1)
			if d.chance(awkward) { // a reach for a digit, a sign or Shift
				change.gap += d.between(0.3, 1)
			}
			c.text = append(c.text, overall.plus(key, 1).plus(change, 1))
			// People differ and waver most where a text is hard.
			c.scales = append(c.scales, times{d.around(scale.hold, 0.12), d.around(scale.gap, 0.12) * math.Exp(coupling*change.gap)})
		}
	}
	if len(corpus.writers) > 0 && d.chance(spelledShare) {
		c.spell(overall, coupling)
	}
	return c
}

func (c *recordedCrowd) splice(corpus *Corpus, keys int) {
	d := c.dice
	for left, from := keys, c.home; left > 0; from = from.sibling {
		s := stretch{recording: from, borrowed: left < keys && d.chance(0.5)}
		if s.borrowed {
			s.recording = corpus.pick(d)
		}
		usable := len(s.median) - 1 // the last key has no gap, so it can only end a text
		s.keys = min(left, usable)
		if d.chance(0.3) {
			s.keys = min(s.keys, 3+d.IntN(usable))
		}
		if left <= s.keys+1 {
			s.keys, usable = left, usable+1
		}
		s.first, left = d.IntN(usable-s.keys+1), left-s.keys
		c.stretches = append(c.stretches, s)
	}
}

// drift is small, since the recordings have their own.
func (*recordedCrowd) drift() float64 { return 0.25 }

func (c *recordedCrowd) average() []times { return c.text }

func (c *recordedCrowd) draw(owner bool) typist {
	d, people := c.dice, c.home.people
	lead := people[c.owner]
	if !owner {
		lead = people[(c.owner+1+d.IntN(len(people)-1))%len(people)]
	}
	t := &recordedTypist{crowd: c, offsets: make([]times, 0, len(c.text))}
	// Part of each habit is exchanged for another, so that no person can be learned by heart.
	share, others := d.between(0, 0.15), make([]times, len(c.text))
	for i := range others {
		others[i] = times{d.normal(0.13), d.normal(0.22)}
	}
	if writers := c.corpus.writers; c.keys != nil {
		share, others = c.borrowed, c.corpus.habitsOf(writers[c.rankNear(lead, len(writers))], c.keys, d)
	}
	common := c.home.pace.plus(times{hold: lead.pace.hold - c.home.pace.hold}, c.oneKeyboard)
	for _, s := range c.stretches {
		p := c.standIn(lead, s)
		t.people = append(t.people, p)
		for k := s.first; k < s.first+s.keys; k++ {
			offset := s.pace.plus(s.median[k], -1).plus(common, -1)
			t.offsets = append(t.offsets, offset.plus(p.habits[k], math.Sqrt(1-share*share)-1).plus(others[len(t.offsets)], share))
		}
	}
	return t
}

// standIn returns who types a stretch for a person.
func (c *recordedCrowd) standIn(lead *person, s stretch) *person {
	at := slices.IndexFunc(s.people, func(p *person) bool { return !s.borrowed && p.id == lead.id })
	if at < 0 {
		at = c.rankNear(lead, len(s.people))
	}
	return s.people[at]
}

// rankNear returns the rank of someone of about a person's speed, among so many others.
func (c *recordedCrowd) rankNear(lead *person, others int) int {
	rank := math.Abs((float64(lead.rank)+0.5)/float64(len(c.home.people)) + c.dice.normal(0.15))
	return min(max(int(min(rank, 2-rank)*float64(others)), 0), others-1)
}

type recordedTypist struct {
	crowd   *recordedCrowd
	people  []*person // for each stretch
	offsets []times   // turn a recorded time into a difference from the text's
}

func (t *recordedTypist) entries() int {
	entries := math.MaxInt
	for i, p := range t.people {
		entries = min(entries, len(p.rows)-i)
	}
	return entries
}

func (t *recordedTypist) perform(number int, into []times) {
	c, position := t.crowd, 0
	for i, s := range c.stretches {
		p, row := t.people[i], number+i // or a stretch that comes twice would be typed identically
		// The whole entry speeds up and slows down with its first stretch.
		pace := t.people[0].paces[number].plus(p.paces[row], -1)
		for _, key := range p.rows[row][s.first:][:s.keys] {
			// People typed on their own machines, whose clocks would otherwise give them away.
			dither := times{c.dice.between(-0.04, 0.04), c.dice.between(-0.02, 0.02)}
			own, scale := key.plus(dither, 1).plus(pace, 1).plus(t.offsets[position], 1), c.scales[position]
			into[position] = c.text[position].plus(times{scale.hold * own.hold, scale.gap * own.gap}, 1)
			position++
		}
	}
}
