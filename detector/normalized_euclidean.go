package detector

import (
	"math"

	"keyrhythm/rhythm"
)

// normalizedEuclidean is the root mean square of the timings' z-scores.
type normalizedEuclidean struct{ features Features }

func (normalizedEuclidean) Scale(pressesOnly bool) Scale {
	if pressesOnly {
		return Scale{Threshold: 0.95, Unit: 0.1}
	}
	return Scale{Threshold: 1.2, Unit: 0.1}
}

func (d normalizedEuclidean) Fit(past Past) Scorer {
	means, variances := moments(d.features.vectors(past.Entries))
	return func(entry rhythm.Entry) float64 {
		return math.Sqrt(meanOver(d.features.vector(entry), func(feature int, value float64) float64 {
			offset := value - means[feature]
			return offset * offset / variances[feature]
		}))
	}
}
