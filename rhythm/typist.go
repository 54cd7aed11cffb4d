package rhythm

import (
	"math"
	"math/rand/v2"
)

// Typist is a simulated person who types one password.
type Typist struct {
	habit  Entry
	random *rand.Rand
}

// SimulatedOwner returns a steady, practised typist for a password of the
// given length. Demos and tests rely on its entries being accepted.
func SimulatedOwner(length int) *Typist { return newTypist(4, length, 80, 210) }

// SimulatedImpostor returns a typist who is plainly not SimulatedOwner.
func SimulatedImpostor(length int) *Typist { return newTypist(2, length, 150, 350) }

func newTypist(seed uint64, length int, hold, gap Millis) *Typist {
	t := &Typist{habit: Blank(length + 1), random: rand.New(rand.NewPCG(seed, 0))}
	for i := range length {
		t.habit[i] = Key{Hold: t.vary(hold, 0.2), Gap: t.vary(gap, 0.55)}
	}
	return t
}

// Type returns the next entry.
func (t *Typist) Type() Entry {
	entry := make(Entry, len(t.habit))
	for i, key := range t.habit {
		entry[i] = Key{Hold: t.vary(key.Hold, 0.1), Gap: t.vary(key.Gap, 0.03)}
	}
	return entry
}

func (t *Typist) vary(usual Millis, spread float64) Millis {
	return usual * Millis(math.Exp(spread*t.random.NormFloat64()))
}
