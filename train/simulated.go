package train

import "math"

// simulatedCrowd is an invented password and the people who might type it.
type simulatedCrowd struct {
	dice     dice
	base     times
	password []times // how much each position lengthens everyone's times
	overall  times   // how much people differ in their overall pace
	local    times   // and at single positions
	noise    times   // how much one person varies
}

func newSimulatedCrowd(d dice) *simulatedCrowd {
	c := &simulatedCrowd{
		dice:     d,
		base:     times{d.normal(0.15) - 0.03, d.normal(0.25) - 0.3},
		password: make([]times, int(d.magnitude(7, 20))),
		overall:  times{d.between(0.07, 0.3), d.between(0.18, 0.38)},
		local:    times{d.between(0.09, 0.18), d.between(0.16, 0.3)},
		noise:    times{d.between(0.07, 0.16), d.between(0.12, 0.22)},
	}
	uneven := times{d.between(0.04, 0.22), d.between(0.15, 0.45)}
	awkward := d.between(0, 0.35) // the share of reaches for a digit, a sign or Shift
	for i := range c.password {
		c.password[i] = times{d.normal(uneven.hold), d.normal(uneven.gap)}
		if d.chance(awkward) {
			c.password[i].gap += d.between(0.3, 1)
		}
	}
	return c
}

func (*simulatedCrowd) drift() float64 { return 1 }

func (c *simulatedCrowd) keys() int { return len(c.password) }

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
		dice: d, habits: make([]habit, c.keys()),
		mood: times{d.around(0.04, 0.4), d.around(0.05, 0.4)}, practice: d.magnitude(8, 200),
	}
	pace := times{c.base.hold + d.normal(c.overall.hold), c.base.gap + d.normal(c.overall.gap)}
	unsteady := d.around(1, 0.18)
	noise := times{unsteady * d.around(c.noise.hold, 0.18), unsteady * d.around(c.noise.gap, 0.18)}
	pauses, novice := unsteady*d.around(0.055, 0.6), d.between(0, 0.5)
	contrast, individual := d.around(1, 0.2), d.around(1, 0.2)
	for i, key := range c.password {
		effort := contrast*key.gap + d.normal(individual*c.local.gap)
		h := habit{
			usual:    times{pace.hold + key.hold + d.normal(individual*c.local.hold), pace.gap + effort},
			noise:    times{d.around(noise.hold, 0.22), d.around(noise.gap, 0.38)},
			coupling: d.between(-0.1, 0.5),
			pauses:   min(0.4, d.around(pauses, 0.6)*math.Exp(effort)),
			novice:   times{d.normal(0.2 * novice), novice * (0.7 + max(key.gap, 0) + d.normal(0.55))},
		}
		if d.chance(0.15) {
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
