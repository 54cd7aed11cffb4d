package train

import (
	"keyrhythm/rhythm"
)

// drawImpostor returns the entry of a novice or of a practised impostor, who may have heard how fast the owner types.
func drawImpostor(people crowd, d dice, pace times) rhythm.Entry {
	impostor, now := people.draw(false), make([]times, len(people.average()))
	number := d.IntN(impostor.entries())
	if d.chance(0.5) {
		number = d.IntN(10)
	}
	impostor.perform(number, now)
	if d.chance(mimicShare) {
		own := paceOf(now)
		for i := range now {
			now[i] = times{now[i].hold + 0.7*(pace.hold-own.hold), now[i].gap + 0.7*(pace.gap-own.gap)}
		}
	}
	if d.chance(tamperShare) {
		tamper(now, d)
	}
	return toEntry(now)
}

// tamper makes some times absurd, as someone probing for a blind spot would.
func tamper(entry []times, d dice) {
	share, holds, gaps := d.Float64(), d.chance(0.7), d.chance(0.5)
	if d.chance(0.5) {
		share = 0
	}
	absurd := func() float64 { return [...]float64{-4, 3, d.between(-3, 3)}[d.IntN(3)] }
	one, alike, value := d.IntN(len(entry)), d.chance(0.5), times{absurd(), absurd()}
	for i := range entry {
		if i != one && !d.chance(1.2*share) {
			continue
		}
		if !alike {
			value = times{absurd(), absurd()}
		}
		if holds {
			entry[i].hold = value.hold
		}
		if gaps || !holds {
			entry[i].gap = value.gap
		}
	}
}

// drawScript returns a guess at the average rhythm, disguised with some noise.
func drawScript(average []times, d dice) rhythm.Entry {
	noise, tempo := d.between(0.01, 0.15), times{d.normal(0.04), d.normal(0.06)}
	if d.chance(0.25) {
		tempo = times{d.normal(0.1), d.normal(0.25)}
	}
	holdNoise := noise * d.around(1, 0.2)
	now := make([]times, len(average))
	for i, key := range average {
		now[i] = key.plus(tempo, 1).plus(times{d.normal(holdNoise), d.normal(noise)}, 1)
	}
	if d.chance(tamperShare) {
		tamper(now, d)
	}
	return toEntry(now)
}
