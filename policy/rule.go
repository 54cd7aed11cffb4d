package policy

import "slices"

// These are in the detector's units (see detector.Scale).
const (
	// worstTry is the most that one entry can count against its streak, so that an owner
	// can make up for a fumble. An entry that is worse still is never learned.
	worstTry = 2.5
	// phraseMargin is how far under its threshold a phrase must be, since it is a second chance.
	phraseMargin = 1
)

// Verdict is the judgement of one try. Its numbers are always finite.
type Verdict struct {
	Reason    Reason
	Score     float64 // of the try's last entry alone
	Threshold float64
	Combined  float64 // all the evidence, on the same scale: at or under Threshold only for a pass
	Streak    Streak  // as it stands after this try
}

// Accepted reports whether the try passed.
func (v Verdict) Accepted() bool { return v.Reason == Match }

// weigh adds one try's scores to a streak. The try passes if the streak's mean
// scores do. Were tries judged alone, a patient impostor would get in on a lucky one.
func (p Policy) weigh(streak Streak, scores ...score) Verdict {
	last := scores[len(scores)-1]
	verdict := Verdict{Reason: last.screened, Score: last.value, Threshold: last.scale.Threshold}
	excess := float64(worstTry)
	for _, s := range scores {
		// A screened entry uses up a try, but its score is no evidence either way.
		if s.screened == Match {
			streak.Texts[s.text].Count++
			streak.Texts[s.text].Total += min(s.excess(), worstTry)
		}
	}
	if slices.ContainsFunc(scores, func(s score) bool { return s.screened == Match && s.text != Name }) {
		verdict.Reason, excess = Mismatch, combine(streak, last)
	}
	verdict.Combined = verdict.Threshold + excess*last.scale.Unit
	if excess <= 0 {
		verdict.Reason = Match
		return verdict
	}
	streak.Rejections++
	verdict.Streak = streak
	return verdict
}

// combine is the streak's evidence as one excess over the threshold.
func combine(streak Streak, last score) float64 {
	excess := 0.0
	for _, tally := range streak.Texts[:Name] {
		if tally.Count > 0 {
			excess += (tally.Total - float64(tally.Count-1)*last.scale.Allowance) / float64(tally.Count)
		}
	}
	if streak.Texts[Phrase].Count > 0 {
		excess += phraseMargin
	}
	return excess
}

// nextText is the text to ask for when either could be. Luck repeats within a text, so they take turns.
func nextText(streak Streak) Text {
	if streak.Texts[Phrase].Count > streak.Texts[Password].Count {
		return Password
	}
	return Phrase
}
