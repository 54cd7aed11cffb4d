package train

import (
	"slices"

	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// drawImpostor returns the entry of a novice or of a practised impostor, who may have heard how fast the owner types.
func drawImpostor(people crowd, d dice, pace times) rhythm.Entry {
	impostor, now := people.draw(false), make([]times, people.keys())
	number := d.IntN(impostor.entries())
	if d.chance(0.35) {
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

// drawScript returns an average rhythm, disguised with some noise.
func drawScript(average []times, d dice) rhythm.Entry {
	noise, tempo := d.between(0, 0.15), d.normal(0.06)
	now := make([]times, len(average))
	for i, key := range average {
		now[i].gap = key.gap + tempo + d.normal(noise)
	}
	if d.chance(tamperShare) {
		tamper(now, d)
	}
	if d.chance(0.5) {
		return simulate.OverSSH(toEntry(now), d.Rand)
	}
	return toEntry(now).PressesOnly()
}

// averageOf returns each timing's median over some impostors.
func averageOf(people crowd, d dice) []times {
	const voices = 21
	now := make([]times, people.keys())
	holds, gaps := make([][voices]float64, len(now)), make([][voices]float64, len(now))
	for voice := range voices {
		impostor := people.draw(false)
		impostor.perform(d.IntN(impostor.entries()), now)
		for i, key := range now {
			holds[i][voice], gaps[i][voice] = key.hold, key.gap
		}
	}
	for i := range now {
		slices.Sort(holds[i][:])
		slices.Sort(gaps[i][:])
		now[i] = times{holds[i][voices/2], gaps[i][voices/2]}
	}
	return now
}
