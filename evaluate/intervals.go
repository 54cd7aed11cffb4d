package evaluate

import (
	"cmp"
	"slices"
)

const resamples = 400

// Interval holds the middle 95% of a rate's values.
type Interval [2]float64

// Intervals says how far the rates might move with other people. One person's
// entries are alike, so it is people who are resampled, as owners and impostors at once.
type Intervals struct {
	EER       *Interval `json:"eer,omitempty"` // only where it is a mean over subjects
	PooledEER *Interval `json:"pooled_eer,omitempty"`
	OverOne   *Interval `json:"owner_needs_over_1,omitempty"`
	OverTen   *Interval `json:"owner_needs_over_10,omitempty"`
	WithinTen *Interval `json:"impostor_passes_in_10,omitempty"`
}

// ranked is a score, and the two people whom it concerns.
type ranked struct {
	value         float64
	owner, typist int32
}

func (e *experiment) resample(r *Result) *Intervals {
	var all []ranked
	for _, g := range r.records {
		for _, s := range slices.Concat(g.ownerScores, g.impostorScores) {
			all = append(all, ranked{s.value, int32(g.owner), s.typist})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(a.value, b.value) })

	var mean, pooled, overOne, overTen, withinTen []float64
	random, copies := seeded(0), slices.Repeat([]int{1}, len(r.typists))
	for range resamples {
		clear(copies[:len(e.timed)]) // scripts are no sample of people, and stay
		for range e.timed {
			copies[random.IntN(len(e.timed))]++
		}
		eer, ok := weightedEER(all, copies)
		if !ok {
			continue
		}
		pooled = append(pooled, eer)
		if e.Protocol == Daily {
			l := e.countLogins(r.records, func(typist int32) int { return copies[typist] })
			overOne, overTen, withinTen = append(overOne, l.OverOne), append(overTen, l.OverTen), append(withinTen, l.WithinTen)
			continue
		}
		var sum, owners float64
		for i, g := range r.records {
			sum, owners = sum+float64(copies[g.owner])*r.Subjects[i].EER, owners+float64(copies[g.owner])
		}
		mean = append(mean, sum/owners)
	}
	return &Intervals{middle(mean), middle(pooled), middle(overOne), middle(overTen), middle(withinTen)}
}

// weightedEER is the EER of sorted scores, with each typist counted as so many people. It fails if a side has nobody.
func weightedEER(all []ranked, copies []int) (eer float64, ok bool) {
	weigh := func(s ranked) (owner, impostor int) {
		if s.owner == s.typist {
			return copies[s.owner], 0
		}
		return 0, copies[s.owner] * copies[s.typist]
	}
	var owners, impostors int
	for _, s := range all {
		owner, impostor := weigh(s)
		owners, impostors = owners+owner, impostors+impostor
	}
	if owners == 0 || impostors == 0 {
		return 0, false
	}
	rejected, accepted, before := owners, 0, Point{OwnersRejected: 1}
	for i := 0; ; i++ {
		owner, impostor := weigh(all[i])
		if rejected, accepted = rejected-owner, accepted+impostor; i+1 < len(all) && all[i+1].value == all[i].value {
			continue
		}
		now := Point{share(rejected, owners), share(accepted, impostors)}
		if now.OwnersRejected <= now.ImpostorsAccepted {
			return Curve{before, now}.EER(), true
		}
		before = now
	}
}

func middle(values []float64) *Interval {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	tail := len(values) / 40
	return &Interval{values[tail], values[len(values)-1-tail]}
}
