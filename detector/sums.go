package detector

import "math"

// Sums is the running summary of one timing, from Calot, Rodriguez and Ierache
// (2013). Each timing keeps its own count, so a correction costs only the
// timings that it touches. The zero value is empty.
type Sums struct{ Count, Sum, Squares float64 }

// Add counts a value, unless it is missing.
func (s *Sums) Add(value float64) {
	if !math.IsNaN(value) {
		s.Merge(Sums{1, value, value * value})
	}
}

// Merge counts all that other has counted.
func (s *Sums) Merge(other Sums) {
	s.Count, s.Sum, s.Squares = s.Count+other.Count, s.Sum+other.Sum, s.Squares+other.Squares
}

// Forget keeps the given share of the weight of all that has been counted.
// The mean and the variance stay, but later values move them faster.
func (s *Sums) Forget(keep float64) {
	s.Count, s.Sum, s.Squares = keep*s.Count, keep*s.Sum, keep*s.Squares
}

// Mean is NaN if nothing has been counted.
func (s *Sums) Mean() float64 { return s.Sum / s.Count }

// Variance is that of the counted values themselves.
func (s *Sums) Variance() float64 { return max(s.Squares/s.Count-s.Mean()*s.Mean(), 0) }

// guessedSpread is a timing's standard deviation before any has been seen, in milliseconds.
func (s *Sums) guessedSpread() float64 { return 10 + 0.12*math.Abs(s.Mean()) }

// expectedVariance is that of the next value about the mean. The guess counts as
// two values, so that a short history cannot claim to be perfectly steady.
func (s *Sums) expectedVariance() float64 {
	guess := s.guessedSpread()
	return (s.Count*s.Variance() + 2*guess*guess) / (s.Count + 1) * (1 + 1/s.Count)
}

func sumsOf(vectors [][]float64) []Sums {
	sums := make([]Sums, len(vectors[0]))
	for _, x := range vectors {
		for feature, value := range x {
			sums[feature].Add(value)
		}
	}
	return sums
}

// moments returns each feature's mean and expected variance, or NaN where it was never seen.
func moments(vectors [][]float64) (means, variances []float64) {
	for _, sums := range sumsOf(vectors) {
		means, variances = append(means, sums.Mean()), append(variances, sums.expectedVariance())
	}
	return means, variances
}
