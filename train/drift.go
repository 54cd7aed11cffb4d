package train

import "math"

// drift is how a typist differs from day to day.
// The sizes follow the changes between runs of 25 rows in the training files.
// Part of each day's change lasts, and part is gone the next day.
type drift struct {
	dice           dice
	dayLength, day int
	phase          int
	overall, local times
	lasting, today []times
}

func newDrift(people crowd, d dice) *drift {
	keys, size := len(people.average()), people.drift()*d.between(0.2, 1.4)
	dayLength := int(d.magnitude(10, 80))
	return &drift{
		dice: d, dayLength: dayLength, day: math.MinInt, phase: d.IntN(dayLength),
		overall: times{size * d.around(0.06, 0.3), size * d.around(0.06, 0.3)},
		local:   times{size * d.around(0.048, 0.3), size * d.around(0.075, 0.3)},
		lasting: make([]times, keys), today: make([]times, keys),
	}
}

// apply shifts an entry by its day's drift. Numbers must not decrease between calls.
func (r *drift) apply(number int, entry []times) {
	day := (number + r.phase) / r.dayLength
	if r.day == math.MinInt {
		r.day = day - 1
	}
	for ; r.day < day; r.day++ {
		r.drawChange()
		shift(r.lasting, r.lasting, -0.1)
		shift(r.lasting, r.today, 0.6)
		r.drawChange()
	}
	shift(entry, r.lasting, 1)
	shift(entry, r.today, 1)
}

func (r *drift) drawChange() {
	d := r.dice
	size := d.around(0.9, 0.4) // some days are odd
	overall := times{d.normal(r.overall.hold), d.normal(r.overall.gap)}
	for i := range r.today {
		here := d.around(0.9, 0.45)
		r.today[i] = times{size * (overall.hold + d.normal(here*r.local.hold)), size * (overall.gap + d.normal(here*r.local.gap))}
	}
}
