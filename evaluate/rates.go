package evaluate

import (
	"math"
	"slices"
)

// Point is the pair of error rates at one threshold.
type Point struct {
	OwnersRejected    float64
	ImpostorsAccepted float64
}

// Curve is the error rates at every threshold, from rejecting all to accepting all.
type Curve []Point

// NewCurve sweeps a threshold over two sets of scores, neither of them empty. It sorts them.
func NewCurve(owners, impostors []float64) Curve {
	slices.Sort(owners)
	slices.Sort(impostors)
	curve := Curve{{OwnersRejected: 1}}
	for o, i := 0, 0; o < len(owners) || i < len(impostors); {
		cut := min(at(owners, o), at(impostors, i))
		for o < len(owners) && owners[o] <= cut {
			o++
		}
		for i < len(impostors) && impostors[i] <= cut {
			i++
		}
		next := Point{share(len(owners)-o, len(owners)), share(i, len(impostors))}
		if n := len(curve); n > 2 && curve[n-2].OwnersRejected == next.OwnersRejected {
			curve = curve[:n-1] // a point along a straight line, as most are
		}
		curve = append(curve, next)
	}
	return curve
}

func at(sorted []float64, i int) float64 {
	if i < len(sorted) {
		return sorted[i]
	}
	return math.Inf(1)
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// EER is the rate at which the two errors are equal, interpolated between thresholds.
func (c Curve) EER() float64 {
	lead := func(p Point) float64 { return p.OwnersRejected - p.ImpostorsAccepted }
	k := slices.IndexFunc(c, func(p Point) bool { return lead(p) <= 0 })
	before, after := c[k-1], c[k]
	return before.OwnersRejected + lead(before)/(lead(before)-lead(after))*(after.OwnersRejected-before.OwnersRejected)
}

// AUC is the chance that an impostor's entry scores higher than an owner's.
func (c Curve) AUC() float64 {
	area := 0.0
	for k, p := range c[1:] {
		area += (p.ImpostorsAccepted - c[k].ImpostorsAccepted) * (1 - (p.OwnersRejected+c[k].OwnersRejected)/2)
	}
	return area
}

// ZeroMiss is the share of owners' entries rejected when no impostor passes.
func (c Curve) ZeroMiss() float64 {
	return c[slices.IndexFunc(c, func(p Point) bool { return p.ImpostorsAccepted > 0 })-1].OwnersRejected
}
