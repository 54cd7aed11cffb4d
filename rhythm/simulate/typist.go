// Package simulate makes up typing, for the demo, the tests, evaluation and training.
package simulate

import (
	"math"
	"math/rand/v2"

	"keyrhythm/rhythm"
)

// Typist is a simulated person who types one password.
type Typist struct {
	habit  rhythm.Entry
	random *rand.Rand
}

// Owner returns a steady, practised typist for a password of the
// given length. Demos and tests rely on its entries being accepted.
func Owner(length int) *Typist { return newTypist(4, length, 80, 210) }

// Impostor returns a typist who is plainly not Owner.
func Impostor(length int) *Typist { return newTypist(2, length, 150, 350) }

func newTypist(seed uint64, length int, hold, gap rhythm.Millis) *Typist {
	t := &Typist{habit: rhythm.Blank(length + 1), random: rand.New(rand.NewPCG(seed, 0))}
	for i := range length {
		t.habit[i] = rhythm.Key{Hold: t.vary(hold, 0.2), Gap: t.vary(gap, 0.55)}
	}
	return t
}

// Type returns the next entry.
func (t *Typist) Type() rhythm.Entry {
	entry := make(rhythm.Entry, len(t.habit))
	for i, key := range t.habit {
		entry[i] = rhythm.Key{Hold: t.vary(key.Hold, 0.1), Gap: t.vary(key.Gap, 0.03)}
	}
	return entry
}

func (t *Typist) vary(usual rhythm.Millis, spread float64) rhythm.Millis {
	return usual * rhythm.Millis(math.Exp(spread*t.random.NormFloat64()))
}
