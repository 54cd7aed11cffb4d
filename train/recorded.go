package train

import (
	"math"

	"keyrhythm/evaluate"
)

// recordedCrowd is the people of one file, typing a stretch of its text as if
// it were another password on another keyboard.
type recordedCrowd struct {
	dice    dice
	people  []evaluate.Subject
	owner   int
	first   int     // where the stretch starts
	shifts  []times // for each position
	squeeze times   // below one, it narrows the differences between people and entries alike
	blend   bool    // whether each typist takes holds from one person and gaps from another
}

func newRecordedCrowd(data *evaluate.Data, d dice) *recordedCrowd {
	keys := len(data.Keys)
	if d.chance(0.7) {
		keys = min(keys, 7+d.IntN(8))
	}
	c := &recordedCrowd{
		dice: d, people: data.Subjects, owner: d.IntN(len(data.Subjects)),
		first: d.IntN(len(data.Keys) - keys + 1), shifts: make([]times, keys),
		squeeze: times{d.between(0.7, 1.2), d.between(0.75, 1.1)}, blend: d.chance(0.3),
	}
	overall := times{d.normal(0.17) - 0.04, d.normal(0.25) - 0.2}
	uneven := d.between(0, 0.18)
	for i := range c.shifts {
		c.shifts[i] = times{overall.hold + d.normal(uneven), overall.gap + d.normal(0.18)}
	}
	return c
}

// drift is small, since the recordings have their own.
func (*recordedCrowd) drift() float64 { return 0.4 }

func (c *recordedCrowd) keys() int { return len(c.shifts) }

func (c *recordedCrowd) draw(owner bool) typist {
	pick := func() []evaluate.Row {
		return c.people[(c.owner+1+c.dice.IntN(len(c.people)-1))%len(c.people)].Rows
	}
	t := &recordedTypist{crowd: c, holds: c.people[c.owner].Rows, quirks: make([]times, c.keys())}
	if !owner {
		t.holds = pick()
	}
	t.gaps = t.holds
	if c.blend {
		t.gaps = pick()
	}
	size := c.dice.between(0, 0.06)
	for i := range t.quirks {
		t.quirks[i] = times{c.dice.normal(size), c.dice.normal(1.5 * size)}
	}
	return t
}

type recordedTypist struct {
	crowd       *recordedCrowd
	holds, gaps []evaluate.Row
	quirks      []times // keep the network from learning a person by heart
}

func (t *recordedTypist) entries() int { return min(len(t.holds), len(t.gaps)) }

func (t *recordedTypist) perform(number int, into []times) {
	c := t.crowd
	holds, gaps := t.holds[number].Entry[c.first:], t.gaps[number].Entry[c.first:]
	for i := range into {
		// People typed on their own machines, whose clocks would otherwise give them away.
		hold := math.Log((float64(holds[i].Hold) + 8*c.dice.Float64()) / usualHold)
		gap := 0.0
		if gaps[i].Gap.Known() {
			gap = math.Log((float64(gaps[i].Gap) + 1 + 8*c.dice.Float64()) / usualGap)
		}
		into[i] = times{
			c.squeeze.hold*hold + c.shifts[i].hold + t.quirks[i].hold,
			c.squeeze.gap*gap + c.shifts[i].gap + t.quirks[i].gap,
		}
	}
}
