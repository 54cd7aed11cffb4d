package detector

import (
	"math"

	"keyrhythm/rhythm"
)

// normalizedEuclidean is the root mean square of the timings' z-scores.
type normalizedEuclidean struct{}

func (normalizedEuclidean) Threshold() float64 { return 2.2 }

func (normalizedEuclidean) Score(history []rhythm.Entry, entry rhythm.Entry) float64 {
	var total, count float64
	for feature := range 2 * len(entry) {
		var n, sum, squares float64
		for _, past := range history {
			if x := timing(past, feature); x.Known() {
				n, sum, squares = n+1, sum+float64(x), squares+float64(x*x)
			}
		}
		if x := timing(entry, feature); x.Known() && n > 1 {
			offset := float64(x) - sum/n
			total += offset * offset / max((squares-sum*sum/n)/(n-1), 1)
			count++
		}
	}
	if count == 0 {
		return math.MaxFloat32
	}
	return math.Sqrt(total / count)
}

func timing(entry rhythm.Entry, feature int) rhythm.Millis {
	if feature%2 == 0 {
		return entry[feature/2].Hold
	}
	return entry[feature/2].Gap
}
