package detector

import (
	"math"
	"slices"
)

// mahalanobis is the distance from the mean entry that allows for timings
// varying together, as a root mean square over the timings present.
func mahalanobis(vectors [][]float64) func([]float64) float64 {
	means, variances := moments(vectors)
	series := standardize(vectors, means)
	var factored []int // the features that factor covers
	var factor [][]float64
	return func(x []float64) float64 {
		var present []int
		var z []float64
		for feature, value := range x {
			if offset := value - means[feature]; !math.IsNaN(offset) {
				present, z = append(present, feature), append(z, offset/math.Sqrt(variances[feature]))
			}
		}
		if len(present) == 0 {
			return noEvidence
		}
		if !slices.Equal(present, factored) {
			factored, factor = present, factorCorrelations(series, present)
		}
		for i, row := range factor {
			z[i] = (z[i] - dot(row[:i], z)) / row[i]
		}
		return math.Sqrt(dot(z, z) / float64(len(z)))
	}
}

// standardize returns each feature's offsets from its mean, scaled so that the
// dot product of two features is their correlation. A missing value counts as the mean.
func standardize(vectors [][]float64, means []float64) [][]float64 {
	series := make([][]float64, len(means))
	for feature, mean := range means {
		offsets := make([]float64, len(vectors))
		for t, x := range vectors {
			if !math.IsNaN(x[feature]) {
				offsets[t] = x[feature] - mean
			}
		}
		scale := 1 / math.Sqrt(dot(offsets, offsets)+1e-9)
		for t := range offsets {
			offsets[t] *= scale
		}
		series[feature] = offsets
	}
	return series
}

// factorCorrelations returns the Cholesky factor of some features' correlations.
// They are shrunk towards zero until there are eight entries for each feature:
// ten entries alone would give a singular matrix.
func factorCorrelations(series [][]float64, features []int) [][]float64 {
	trust := min(float64(len(series[0]))/float64(8*len(features)), 0.999)
	factor := make([][]float64, len(features))
	for i, feature := range features {
		row := make([]float64, i+1)
		for j, other := range features[:i] {
			row[j] = (trust*dot(series[feature], series[other]) - dot(row[:j], factor[j])) / factor[j][j]
		}
		row[i] = math.Sqrt(1 - dot(row[:i], row))
		factor[i] = row
	}
	return factor
}

// dot multiplies a by the start of b. Four sums at once run three times as fast as one.
func dot(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return s0 + s1 + s2 + s3
}
