package evaluate

import (
	"slices"

	"keyrhythm/policy"
)

// Result is the error rates on one file. Every rate is a share from 0 to 1.
type Result struct {
	File          string   `json:"file"`
	Protocol      Protocol `json:"protocol"`
	Detector      string   `json:"detector"` // for the caller to fill in
	SkippedRows   int      `json:"skipped_rows"`
	ShortSubjects int      `json:"subjects_with_too_few_rows"`

	EER       float64 `json:"eer"`        // pooled in Daily, otherwise the mean over subjects
	PooledEER float64 `json:"pooled_eer"` // with one threshold for all subjects
	AUC       float64 `json:"auc"`
	ZeroMiss  float64 `json:"zero_miss"`

	Threshold  float64 `json:"threshold"`
	Owners     Side    `json:"owners"`
	Impostors  Side    `json:"impostors"`
	WorstOwner float64 `json:"worst_owner_rejected"`
	Logins     *Logins `json:"logins,omitempty"` // only in Daily

	Seconds  float64         `json:"seconds"`
	Subjects []SubjectResult `json:"subjects"`
	Scores   []Score         `json:"-"`
}

// Side is what became of the owners' or the impostors' first tries.
type Side struct {
	Entries  int                   `json:"entries"`
	Accepted float64               `json:"accepted"`
	Rejected float64               `json:"rejected"`
	Reasons  map[policy.Reason]int `json:"reasons"`
}

// Logins is what became of whole streaks.
type Logins struct {
	Owner       int     `json:"owner_logins"`
	OverOne     float64 `json:"owner_needs_over_1"`
	OverThree   float64 `json:"owner_needs_over_3"`
	OverTen     float64 `json:"owner_needs_over_10"`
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
}

func summarize(data *Data, games []*game) *Result {
	r := &Result{File: data.Name, SkippedRows: data.Skipped}
	games = slices.DeleteFunc(games, func(g *game) bool { return len(g.impostors) == 0 })
	if len(games) == 0 {
		return r
	}
	var ownerLogins, impostorLogins []login
	for _, g := range games {
		curve, weight := NewCurve(values(g.owner), values(g.impostors)), 1/float64(len(games))
		subject := SubjectResult{g.subject.ID, curve.EER(), sideOf(g.owner).Rejected, sideOf(g.impostors).Accepted}
		r.EER, r.AUC, r.ZeroMiss = r.EER+weight*subject.EER, r.AUC+weight*curve.AUC(), r.ZeroMiss+weight*curve.ZeroMiss()
		r.Threshold, r.WorstOwner = g.threshold, max(r.WorstOwner, subject.OwnerRejected)
		r.Subjects, r.Scores = append(r.Subjects, subject), append(append(r.Scores, g.owner...), g.impostors...)
		ownerLogins, impostorLogins = append(ownerLogins, g.ownerLogins...), append(impostorLogins, g.impostorLogins...)
	}
	owners, impostors := r.sides()
	r.Owners, r.Impostors = sideOf(owners), sideOf(impostors)
	r.PooledEER = NewCurve(values(owners), values(impostors)).EER()
	if len(ownerLogins) > 0 {
		r.EER = r.PooledEER
		r.Logins = &Logins{
			len(ownerLogins), needOver(ownerLogins, 1), needOver(ownerLogins, 3), needOver(ownerLogins, policy.MaxRejections),
			len(impostorLogins), passWithin(impostorLogins, 1), passWithin(impostorLogins, 3), passWithin(impostorLogins, policy.MaxRejections),
		}
	}
	return r
}

func (r *Result) sides() (owners, impostors []Score) {
	for _, s := range r.Scores {
		if s.Typist == s.Subject {
			owners = append(owners, s)
		} else {
			impostors = append(impostors, s)
		}
	}
	return owners, impostors
}

func values(scores []Score) []float64 {
	numbers := make([]float64, len(scores))
	for i, s := range scores {
		numbers[i] = s.Score
	}
	return numbers
}

func sideOf(scores []Score) Side {
	reasons := map[policy.Reason]int{}
	for _, s := range scores {
		reasons[s.Reason]++
	}
	accepted := reasons[policy.Match]
	return Side{len(scores), share(accepted, len(scores)), share(len(scores)-accepted, len(scores)), reasons}
}

// needOver leaves out the logins whose rows ran out before they could tell.
func needOver(logins []login, tries int) float64 {
	var over, told int
	for _, l := range logins {
		if l.rejections >= tries {
			over++
		}
		if l.rejections >= tries || l.passed {
			told++
		}
	}
	return share(over, told)
}

func passWithin(logins []login, tries int) float64 {
	passed := 0
	for _, l := range logins {
		if l.passed && l.rejections < tries {
			passed++
		}
	}
	return share(passed, len(logins))
}
