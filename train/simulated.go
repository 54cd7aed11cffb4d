package train

import (
	"math"
	"slices"
)

// simulatedCrowd is an invented text and the people who might type it.
type simulatedCrowd struct {
	dice     dice
	base     times
	text     []times // how much each position lengthens everyone's times
	median   []times // the same, with the base and a little for pauses and novices
	letters  []int   // positions with the same one are held alike
	overall  times   // how much people differ in their overall pace
	local    times   // and at single positions
	noise    times   // how much one person varies
	wavering float64 // below one, the text is so well practised that everything about it varies less
}

func newSimulatedCrowd(keys int, d dice) *simulatedCrowd {
	c := &simulatedCrowd{
		dice:    d,
		base:    times{d.normal(0.15) - 0.03, d.normal(0.25) - 0.3},
		text:    make([]times, keys),
		letters: make([]int, keys),
		overall: times{d.between(0.07, 0.3), d.between(0.18, 0.38)},
		local:   times{d.between(0.09, 0.18), d.between(0.16, 0.3)},
		noise:   times{d.between(0.07, 0.16), d.between(0.12, 0.22)},
	}
	if c.wavering = 1; d.chance(0.35) {
		c.wavering = d.magnitude(0.1, 0.8)
		c.noise = times{c.noise.hold * d.between(c.wavering, 1), c.noise.gap * c.wavering}
	}
	uneven := times{d.between(0.04, 0.22), d.between(0.15, 0.45)}
	awkward := d.between(0, 0.35) // the share of reaches for a digit, a sign or Shift
	if keys >= shortestPhrase {   // ordinary words
		c.base.gap, awkward = c.base.gap-d.between(0, 0.4), awkward/3
	}
	for i := range c.text {
		c.text[i] = times{d.normal(uneven.hold), d.normal(uneven.gap)}
		c.letters[i] = d.IntN(1 + d.IntN(30)) // some are common
		if d.chance(awkward) {
			c.text[i].gap += d.between(0.3, 1)
		}
		c.median = append(c.median, c.base.plus(c.text[i], 1).plus(times{gap: 0.03 + 0.04*max(c.text[i].gap, 0)}, 1))
	}
	return c
}

func (c *simulatedCrowd) drift() float64 { return c.wavering }

func (c *simulatedCrowd) average() []times { return c.median }

// habit is how one person types one position.
type habit struct {
	usual, noise times
	coupling     float64 // how far a long hold delays the next press
	pauses       float64 // the chance of hesitating here
	novice       times   // what practice wears away
	other        times   // a second fingering, or none
	change       float64 // the entry around which the second fingering takes over
	changeTime   float64
}

type simulatedTypist struct {
	dice     dice
	habits   []habit
	mood     times   // how much whole entries vary
	practice float64 // entries until a novice's slowness has fallen to 1/e
}

func (c *simulatedCrowd) draw(bool) typist {
	d := c.dice
	t := &simulatedTypist{
		dice: d, habits: make([]habit, len(c.text)),
		mood: times{d.around(0.04*c.wavering, 0.4), d.around(0.05*c.wavering, 0.4)}, practice: d.magnitude(8, 200),
	}
	pace := times{c.base.hold + d.normal(c.overall.hold), c.base.gap + d.normal(c.overall.gap)}
	unsteady := d.around(1, 0.18)
	noise := times{unsteady * d.around(c.noise.hold, 0.18), unsteady * d.around(c.noise.gap, 0.18)}
	pauses, novice := c.wavering*unsteady*d.around(0.055, 0.6), d.between(0, 0.5*c.wavering)
	contrast, individual := d.around(1, 0.2), d.around(1, 0.2)
	for i, key := range c.text {
		effort := contrast*key.gap + d.normal(individual*c.local.gap)
		touch := d.normal(individual * c.local.hold)
		if first := slices.Index(c.letters, c.letters[i]); first < i {
			touch = 0.7*touch + 0.7*(t.habits[first].usual.hold-pace.hold-c.text[first].hold)
		}
		h := habit{
			usual:    times{pace.hold + key.hold + touch, pace.gap + effort},
			noise:    times{d.around(noise.hold, 0.22), d.around(noise.gap, 0.38)},
			coupling: d.between(-0.1, 0.5) * c.wavering,
			pauses:   min(0.4, d.around(pauses, 0.6)*math.Exp(effort)),
			novice:   times{d.normal(0.2 * novice), novice * (0.7 + max(key.gap, 0) + d.normal(0.55))},
		}
		if d.chance(0.15 * c.wavering) {
			h.other = times{d.normal(0.25), d.normal(0.35)}
			h.change, h.changeTime = d.between(0, 500), d.magnitude(5, 500)
		}
		t.habits[i] = h
	}
	return t
}

func (*simulatedTypist) entries() int { return 400 }

func (t *simulatedTypist) perform(number int, into []times) {
	d := t.dice
	fresh := math.Exp(-float64(number) / t.practice)
	mood := times{d.normal(t.mood.hold), d.normal(t.mood.gap)}
	care := d.around(1, 0.2)
	if d.chance(0.05) { // cold hands, or a distraction
		care, mood.gap = 1.6*care, mood.gap+0.15*d.ExpFloat64()
	}
	late := d.NormFloat64() // a late press lengthens one gap and shortens the next
	for i := range into {
		h := &t.habits[i]
		slip, next := d.normal(care*h.noise.hold), d.NormFloat64()
		if d.chance(0.015) {
			slip += d.normal(0.5)
		}
		now := times{
			h.usual.hold + fresh*h.novice.hold + mood.hold + slip,
			h.usual.gap + fresh*h.novice.gap + mood.gap + h.coupling*slip + care*h.noise.gap*(next-0.15*late),
		}
		late = next
		if d.chance(h.pauses * care * (1 + fresh)) {
			now.gap += 0.6 * d.ExpFloat64()
		}
		if h.changeTime > 0 && d.chance(1/(1+math.Exp((h.change-float64(number))/h.changeTime))) {
			now = times{now.hold + h.other.hold, now.gap + h.other.gap}
		}
		into[i] = now
	}
}
