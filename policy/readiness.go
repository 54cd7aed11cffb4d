package policy

import (
	"math"
	"slices"

	"keyrhythm/rhythm"
)

// Readiness says whether a profile that is learned from ordinary logins can be enforced.
type Readiness string

// The degrees of readiness.
const (
	TooFewEntries Readiness = "too-few-entries"
	TwoTypists    Readiness = "two-typists"
	OneTypist     Readiness = "one-typist"
)

// Observe scores a login of an account that is still being learned, and then learns from
// it whatever it scored: a second typist must show in the history. The verdict is nil
// until there is a full enrollment to score against.
func (p Policy) Observe(profile *Profile, samples []Sample) (verdict *Verdict) {
	for _, sample := range samples {
		indexes := profile.where(sample, func(v *Variant) bool { return v.History.Len() >= sample.Text.EnrollmentSize() })
		if len(indexes) == 0 {
			p.Train(profile, sample)
			continue
		}
		best, index := p.bestOf(profile, indexes, sample)
		if sample.Text == Password {
			verdict = new(weigh(Streak{}, best))
		}
		if best.valid() {
			p.add(profile, index, sample)
		}
	}
	profile.promoteLargest()
	return verdict
}

// promoteLargest makes the password's largest keyboard history the main one. The first may have begun with a stray line.
func (p *Profile) promoteLargest() {
	variants, indexes := p[Password], p.onPath(Password, Keyboard)
	for _, i := range indexes {
		if main := indexes[0]; variants[i].History.Len() > variants[main].History.Len() {
			variants[main], variants[i] = variants[i], variants[main]
		}
	}
}

// FitsMain reports whether a sample has the keys of the password's main keyboard history.
func (p *Profile) FitsMain(sample Sample) bool {
	fitting := p.where(sample, func(*Variant) bool { return true })
	return sample.Text == Password && sample.Path == Keyboard && len(fitting) > 0 && fitting[0] == p.onPath(Password, Keyboard)[0]
}

const (
	// readySize is how many entries are examined together, and so how many are needed.
	readySize = 25
	// coreSize is how many of them stand for the main typist. It is well under half, so that two who share evenly do not both get in.
	coreSize = 9
	// An account is shared if its worstCount least alike entries average more than sharedExcess, in the detector's units.
	worstCount   = 7
	sharedExcess = 1.2
	// One entry counts only so far either way: a lone stray does not make an account shared, and a steady owner hides no second person.
	leastCounted, mostCounted = -1, 8
)

// Readiness examines the password's main keyboard history.
func (p Policy) Readiness(profile *Profile) Readiness {
	indexes := profile.onPath(Password, Keyboard)
	if len(indexes) == 0 || len(profile[Password][indexes[0]].History.Entries) < readySize {
		return TooFewEntries
	}
	entries := profile[Password][indexes[0]].History.Entries
	// The account is examined at every login, so one run of entries would sooner or later pass by luck.
	for _, back := range [...]int{0, 6, 12} {
		if end := len(entries) - back; p.looksShared(entries[max(0, end-readySize):][:readySize]) {
			return TwoTypists
		}
	}
	return OneTypist
}

// looksShared takes the entries that are most alike for one person's, and looks among the others for a second person.
func (p Policy) looksShared(entries []rhythm.Entry) bool {
	core, others := splitCore(entries)
	p.Strictness = Balanced
	scorer := p.Prepare(&History{Entries: core}, Keyboard)
	var excesses []float64
	for _, entry := range others {
		excesses = append(excesses, scorer.scale.Excess(scorer.score(Sample{Entry: entry}).value))
	}
	slices.Sort(excesses)
	total := 0.0
	for _, excess := range excesses[max(0, len(excesses)-worstCount):] {
		total += min(max(excess, leastCounted), mostCounted)
	}
	return total > worstCount*sharedExcess
}

// splitCore finds the entry whose nearest neighbours are nearest, and parts those from the rest. Both keep their order.
func splitCore(entries []rhythm.Entry) (core, others []rhythm.Entry) {
	var best []float64
	radius := math.Inf(1)
	for _, centre := range entries {
		distances := make([]float64, len(entries))
		for i, entry := range entries {
			distances[i] = distance(centre, entry)
		}
		if reach := slices.Sorted(slices.Values(distances))[coreSize-1]; reach < radius {
			best, radius = distances, reach
		}
	}
	for i, entry := range entries {
		if best[i] <= radius {
			core = append(core, entry)
		} else {
			others = append(others, entry)
		}
	}
	return core, others
}

// distance is the mean relative difference of the timings that both entries have, or 1 if there are none.
// Holds count double, since they vary half as much as gaps.
func distance(a, b rhythm.Entry) float64 {
	sum, count := 1.0, 1.0
	add := func(x, y rhythm.Millis, weight float64) {
		if x.Known() && y.Known() {
			sum, count = sum+weight*math.Abs(float64((x-y)/(x+y+1))), count+1
		}
	}
	for i := range a {
		add(a[i].Hold, b[i].Hold, 2)
		add(a[i].Gap, b[i].Gap, 1)
	}
	return sum / count
}
