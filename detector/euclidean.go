package detector

import (
	"math"

	"keyrhythm/rhythm"
)

// euclidean is the distance from the mean entry. It is divided by the owner's own
// usual distance, which keeps the order of scores and lets owners share a threshold.
type euclidean struct{ features Features }

func (euclidean) Scale(pressesOnly bool) Scale {
	if pressesOnly {
		return Scale{Threshold: 0.85, Unit: 0.1}
	}
	return Scale{Threshold: 0.9, Unit: 0.1}
}

func (d euclidean) Fit(past Past) Scorer {
	means, variances := moments(d.features.vectors(past.Entries))
	return func(entry rhythm.Entry) float64 {
		var distance, usual float64
		for feature, value := range d.features.vector(entry) {
			if offset := value - means[feature]; !math.IsNaN(offset) {
				distance, usual = distance+offset*offset, usual+variances[feature]
			}
		}
		if usual == 0 {
			return noEvidence
		}
		return math.Sqrt(distance / usual)
	}
}
