package network

// These loops take most of a score's time. kernels_amd64.s has each again for
// AVX2, and a test holds the two to the same results.

// lanes is the number of values in a vector register. Slices that go to a kernel are padded to a multiple of it.
const lanes = 8

// missingDistance stands in for a timing that a past entry lacks. It is about the owner's usual.
const missingDistance = 0.4

// plainMulAddRow adds to out each row k of b, times a[k*step].
func plainMulAddRow(out *[Width]float32, a []float32, step int, b []float32) {
	for column := 0; column < Width; column += lanes {
		s := (*[lanes]float32)(out[column:])
		s0, s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
		for i, j := 0, column; j < len(b); i, j = i+step, j+Width {
			x, w := a[i], (*[lanes]float32)(b[j:])
			s0, s1, s2, s3 = s0+x*w[0], s1+x*w[1], s2+x*w[2], s3+x*w[3]
			s4, s5, s6, s7 = s4+x*w[4], s5+x*w[5], s6+x*w[6], s7+x*w[7]
		}
		*s = [lanes]float32{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}

func plainActivate(values []float32, knee float32) {
	for i, x := range values {
		values[i] = (x + sqrt(x*x+knee)) / 2
	}
}

func plainChain(gradient, activated []float32, quarterKnee float32) {
	for i, y := range activated {
		gradient[i] *= y * y / (y*y + quarterKnee)
	}
}

// plainSmooth lays a kernel over each past value. It returns the density at value under
// both weightings, which are zero where a value is missing, and value's soft rank, and adds to each past entry's distance.
func plainSmooth(values, long, recent, distances []float32, value, sharpness, missing float32) (density, recentDensity, rank float32) {
	for t, past := range values {
		if long[t] == 0 {
			distances[t] += missing
			continue
		}
		offset := (value - past) * sharpness
		square := 1 / (1 + offset*offset)
		root := sqrt(square)
		kernel := square * square * root
		density += long[t] * kernel
		recentDensity += recent[t] * kernel
		rank += long[t] * offset * root
		distances[t] += 1 - square
	}
	return density, recentDensity, rank
}

// plainWeigh sums the values, and the weights, where each weight is the product of two.
func plainWeigh(values, first, second []float32) (sum, total float32) {
	for t, value := range values {
		weight := first[t] * second[t]
		sum, total = sum+weight*value, total+weight
	}
	return sum, total
}

// The kernels in use. kernels_amd64.go replaces them if the processor has AVX2.
var (
	mulAddRow = plainMulAddRow
	activate  = plainActivate
	chain     = plainChain
	smooth    = plainSmooth
	weigh     = plainWeigh
)
