package train

import (
	"math"
	"math/rand/v2"
)

// dice draws the random numbers that episodes are made of.
type dice struct{ *rand.Rand }

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

func (d dice) normal(spread float64) float64 { return spread * d.NormFloat64() }

// around returns a log-normal number with the given median.
func (d dice) around(median, spread float64) float64 { return median * math.Exp(d.normal(spread)) }

// magnitude returns a number whose logarithm is uniform.
func (d dice) magnitude(low, high float64) float64 { return low * math.Pow(high/low, d.Float64()) }
