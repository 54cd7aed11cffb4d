package network

// The arithmetic is written in kernels_vector.go. The simd package exists only under GOEXPERIMENT=simd,
// and its own emulation is ten times slower than plain Go, so the same text is compiled again for one lane.
//go:generate sh -c "sed -f plain.sed kernels_vector.go > kernels_plain.go"

// kernels are the loops that take most of a score's time. Their slices are padded to a multiple of lanes.
type kernels struct {
	lanes int
	// mulAddRow adds to out each row k of b, times a[k*step].
	mulAddRow func(out *[Width]float32, a []float32, step int, b []float32)
	// mulAddBlock is MulAdd for four rows of b. It leaves out an odd last row of out.
	mulAddBlock func(out []float32, a Matrix, b *[4 * Width]float32)
	activate    func(values []float32)
	chain       func(gradient, activated []float32)
	// smooth lays a kernel over each past value. It returns the density at value under
	// both weightings and value's soft rank, and adds to each past entry's distance.
	smooth func(s *series, value float32, distances []float32) (density, recentDensity, rank float32)
	// weigh returns the mean of the past values, with a further weight on each.
	weigh func(s *series, weights []float32) float32
}

const mostLanes = 16

// run is the fastest set that this build and this processor have.
var run = plainKernels()

func plainDone() {}
