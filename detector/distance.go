package detector

import (
	"math"

	"keyrhythm/rhythm"
)

// distance is a detector that measures how far an entry's timings are from those of the history.
type distance struct {
	features                    Features
	threshold, pressesThreshold float64
	fit                         func(history [][]float64) func(entry []float64) float64
}

func (d distance) Scale(pressesOnly bool) Scale {
	return plainScale(pressesOnly, d.threshold, d.pressesThreshold)
}

func (d distance) Fit(past Past) Scorer {
	measure := d.fit(d.features.vectors(past.Entries))
	return func(entry rhythm.Entry) float64 { return measure(d.features.vector(entry)) }
}

// euclidean is the distance from the mean entry. It is divided by the owner's own
// usual distance, which keeps the order of scores and lets owners share a threshold.
func euclidean(history [][]float64) func([]float64) float64 {
	means, variances := moments(history)
	return func(x []float64) float64 {
		var distance, usual float64
		for feature, value := range x {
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

// normalizedEuclidean is the root mean square of the timings' z-scores.
func normalizedEuclidean(history [][]float64) func([]float64) float64 {
	means, variances := moments(history)
	return func(x []float64) float64 {
		return math.Sqrt(meanOver(x, func(feature int, value float64) float64 {
			offset := value - means[feature]
			return offset * offset / variances[feature]
		}))
	}
}

// scaledManhattan is the mean distance of the timings from their means, each in
// units of its mean absolute deviation (Killourhy and Maxion, 2009).
func scaledManhattan(history [][]float64) func([]float64) float64 {
	sums := sumsOf(history)
	deviations := make([]float64, len(sums))
	for feature, s := range sums {
		total := 2 * s.guessedSpread() // as in expectedVariance
		for _, x := range history {
			if !math.IsNaN(x[feature]) {
				total += math.Abs(x[feature] - s.Mean())
			}
		}
		deviations[feature] = total / (s.Count + 1)
	}
	return func(x []float64) float64 {
		return meanOver(x, func(feature int, value float64) float64 {
			return math.Abs(value-sums[feature].Mean()) / deviations[feature]
		})
	}
}
