package evaluate

import (
	"math"
	"slices"

	"keyrhythm/policy"
)

// Result is the error rates on one file. Every rate is a share from 0 to 1.
type Result struct {
	File          string   `json:"file"`
	Protocol      Protocol `json:"protocol"`
	Detector      string   `json:"detector"` // for the caller to fill in
	SkippedRows   int      `json:"skipped_rows"`
	UnpairedRows  int      `json:"unpaired_rows,omitzero"` // with no partner in another text's file
	ShortSubjects int      `json:"subjects_with_too_few_rows"`

	EER       float64 `json:"eer"`        // pooled in Daily, otherwise the mean over subjects
	PooledEER float64 `json:"pooled_eer"` // with one threshold for all subjects
	AUC       float64 `json:"auc"`
	ZeroMiss  float64 `json:"zero_miss"`

	Threshold  float64    `json:"threshold"`
	Owners     Side       `json:"owners"`
	Impostors  Side       `json:"impostors"`
	WorstOwner float64    `json:"worst_owner_rejected"`
	Logins     *Logins    `json:"logins,omitempty"` // only in Daily
	Intervals  *Intervals `json:"intervals,omitempty"`

	Seconds  float64         `json:"seconds"`
	Subjects []SubjectResult `json:"subjects"`

	typists []string
	records []record
}

// Side is what became of the owners' or the impostors' first tries.
type Side struct {
	Entries  int                   `json:"entries"`
	Accepted float64               `json:"accepted"`
	Rejected float64               `json:"rejected"`
	Reasons  map[policy.Reason]int `json:"reasons"`
}

// Logins is what became of whole logins. A try is one entry of the password or of the phrase.
type Logins struct {
	Owner       int     `json:"owner_logins"`
	OverOne     float64 `json:"owner_needs_over_1"`
	OverThree   float64 `json:"owner_needs_over_3"`
	OverTen     float64 `json:"owner_needs_over_10"` // that is, a recovery code
	Phrase      float64 `json:"owner_types_phrase"`
	ExtraKeys   float64 `json:"owner_extra_keys"` // the mean number typed after the first password
	Impostor    int     `json:"impostor_logins"`
	WithinOne   float64 `json:"impostor_passes_in_1"`
	WithinThree float64 `json:"impostor_passes_in_3"`
	WithinTen   float64 `json:"impostor_passes_in_10"`
}

// SubjectResult is the error rates of one owner.
type SubjectResult struct {
	ID                string  `json:"id"`
	EER               float64 `json:"eer"`
	OwnerRejected     float64 `json:"owner_rejected"`
	ImpostorsAccepted float64 `json:"impostors_accepted"`
	Logins            *Logins `json:"logins,omitempty"`
}

func (e *experiment) summarize(records []record) *Result {
	records = slices.DeleteFunc(records, func(g record) bool { return len(g.impostorScores) == 0 })
	r := &Result{
		File: e.data.Name, Protocol: e.Protocol, SkippedRows: e.data.Skipped, UnpairedRows: e.unpaired,
		typists: e.typists(), records: records,
	}
	if len(records) == 0 {
		return r
	}
	for _, g := range records {
		curve, weight := NewCurve(scoreValues([]record{g})), 1/float64(len(records))
		var owner, impostors Side
		owner.add(g.ownerScores)
		impostors.add(g.impostorScores)
		r.Subjects = append(r.Subjects, SubjectResult{r.typists[g.owner], curve.EER(), owner.Rejected, impostors.Accepted, e.countLogins([]record{g}, once)})
		r.EER, r.AUC, r.ZeroMiss = r.EER+weight*curve.EER(), r.AUC+weight*curve.AUC(), r.ZeroMiss+weight*curve.ZeroMiss()
		r.Threshold, r.WorstOwner = g.threshold, max(r.WorstOwner, owner.Rejected)
		r.Owners.add(g.ownerScores)
		r.Impostors.add(g.impostorScores)
	}
	r.PooledEER = NewCurve(scoreValues(records)).EER()
	if r.Logins = e.countLogins(records, once); r.Logins != nil {
		r.EER = r.PooledEER
	}
	if e.Intervals {
		r.Intervals = e.resample(r)
	}
	return r
}

func scoreValues(records []record) (owners, impostors []float64) {
	for _, g := range records {
		for _, s := range g.ownerScores {
			owners = append(owners, s.value)
		}
		for _, s := range g.impostorScores {
			impostors = append(impostors, s.value)
		}
	}
	return owners, impostors
}

func (side *Side) add(scores []score) {
	if side.Reasons == nil {
		side.Reasons = map[policy.Reason]int{}
	}
	for _, s := range scores {
		side.Reasons[reasons[s.reason]]++
	}
	side.Entries += len(scores)
	accepted := side.Reasons[policy.Match]
	side.Accepted, side.Rejected = share(accepted, side.Entries), share(side.Entries-accepted, side.Entries)
}

func once(int32) int { return 1 }

// countLogins counts each typist as so many people. It returns nil if the protocol plays no logins.
func (e *experiment) countLogins(records []record, copies func(typist int32) int) *Logins {
	if e.Protocol != Daily {
		return nil
	}
	owners, impostors := logins{}, logins{}
	for _, g := range records {
		for _, login := range g.ownerLogins {
			owners.add(login, copies(login.typist))
		}
		for _, login := range g.impostorLogins {
			impostors.add(login, copies(int32(g.owner))*copies(login.typist))
		}
	}
	keys := func(text policy.Text) int { return len(e.timed[records[0].owner].moments[0].entries[text]) }
	all := func(outcome) int { return 1 }
	l := &Logins{
		Owner: owners.sum(all), OverOne: owners.needOver(1), OverThree: owners.needOver(3), OverTen: owners.needOver(policy.MaxRejections),
		Impostor: impostors.sum(all), WithinOne: impostors.passWithin(1), WithinThree: impostors.passWithin(3), WithinTen: impostors.passWithin(math.MaxInt),
	}
	l.Phrase = share(owners.count(func(o outcome) bool { return o.phrases > 0 }), l.Owner)
	l.ExtraKeys = share(owners.sum(func(o outcome) int {
		return int(o.passwords-1)*keys(policy.Password) + int(o.phrases)*keys(policy.Phrase)
	}), l.Owner)
	return l
}

// logins counts the logins that ended each way, whoever typed.
type logins map[outcome]int

func (l logins) add(o outcome, count int) {
	o.typist = 0
	l[o] += count
}

func (l logins) sum(value func(outcome) int) (total int) {
	for o, count := range l {
		total += count * value(o)
	}
	return total
}

func (l logins) count(test func(outcome) bool) (total int) {
	for o, count := range l {
		if test(o) {
			total += count
		}
	}
	return total
}

// needOver leaves out the logins whose rows ran out before they could tell.
func (l logins) needOver(tries int) float64 {
	over := func(o outcome) bool { return o.entries() > tries || o.entries() == tries && !o.passed || o.locked }
	if tries == policy.MaxRejections {
		over = func(o outcome) bool { return o.locked }
	}
	return share(l.count(over), l.count(func(o outcome) bool { return over(o) || o.passed }))
}

func (l logins) passWithin(tries int) float64 {
	return share(l.count(func(o outcome) bool { return o.passed && o.entries() <= tries }), l.sum(func(outcome) int { return 1 }))
}
