package detector

import (
	"math"

	"keyrhythm/rhythm"
)

// scaledManhattan is the mean distance of the timings from their means, each in
// units of its mean absolute deviation (Killourhy and Maxion, 2009).
type scaledManhattan struct{ features Features }

func (scaledManhattan) Scale(pressesOnly bool) Scale {
	if pressesOnly {
		return Scale{Threshold: 1.1, Unit: 0.1}
	}
	return Scale{Threshold: 1.25, Unit: 0.1}
}

func (d scaledManhattan) Fit(past Past) Scorer {
	vectors := d.features.vectors(past.Entries)
	sums := sumsOf(vectors)
	means, deviations := make([]float64, len(sums)), make([]float64, len(sums))
	for feature, s := range sums {
		means[feature] = s.Mean()
		total := 2 * s.guessedSpread() // as in expectedVariance
		for _, x := range vectors {
			if !math.IsNaN(x[feature]) {
				total += math.Abs(x[feature] - means[feature])
			}
		}
		deviations[feature] = total / (s.Count + 1)
	}
	return func(entry rhythm.Entry) float64 {
		return meanOver(d.features.vector(entry), func(feature int, value float64) float64 {
			return math.Abs(value-means[feature]) / deviations[feature]
		})
	}
}
