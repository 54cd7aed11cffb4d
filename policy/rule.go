package policy

import (
	"slices"

	"keyrhythm/detector"
)

// These bound the evidence, in the detector's units.
const (
	// worstTry is the most that one try counts against its streak, so that an owner can make up for a fumble
	// or a hurt hand. It is double for a phrase, which is too long for one slip to spoil.
	worstTry       = 3.0
	mostCredit     = 12  // of one try
	mostNameCredit = 1.5 // of a whole streak's login names, since anyone can watch a name being typed
)

// Verdict is the judgement of one try. Its numbers are always finite.
type Verdict struct {
	Reason    Reason
	Score     float64 // of the try's last entry alone, for its being another person's
	Threshold float64
	Combined  float64 // all the evidence, on the same scale: at or under Threshold only for a pass
	Streak    Streak  // as it stands after this try
}

// Accepted reports whether the try passed.
func (v Verdict) Accepted() bool { return v.Reason == Match }

// Add counts one entry's two scores. A login name counts only by how
// far it would pass, so that hiding it gains an impostor nothing.
func (s *Streak) Add(text Text, scale *detector.Scale, person, script float64) {
	tally := &s.Texts[text]
	if tally.Count++; text == Name {
		tally.Total += min(scale.Excess(max(person, script)), 0)
		return
	}
	worst := worstTry
	if text == Phrase {
		worst *= 2
	}
	tally.Total += min(max(scale.Excess(person)-scale.Margin, -mostCredit), worst)
	tally.Script += min(max(scale.Excess(script)-scale.Margin, -mostCredit), worst)
}

// Excess is the formula for a login, which passes at zero or less. Were tries judged alone, a patient
// impostor would get in on a lucky one. A text counts by the worse of its two totals, or a script
// could play one text and a hand type the other, and each would make up for the other's score.
func (s *Streak) Excess(scale *detector.Scale) float64 {
	evidence := func(tally Tally, total float64) float64 {
		return total / (1 + scale.Correlation*float64(max(tally.Count-1, 0)))
	}
	password, phrase, name := s.Texts[Password], s.Texts[Phrase], s.Texts[Name]
	return scale.Margin +
		evidence(password, max(password.Total, password.Script)) +
		evidence(phrase, max(phrase.Total, phrase.Script)) +
		max(evidence(name, name.Total), -mostNameCredit)
}

// weigh adds one try's scores to a streak, and judges that.
func weigh(streak Streak, scores ...score) Verdict {
	counted := func(text Text) bool {
		return slices.ContainsFunc(scores, func(s score) bool { return s.text == text && s.valid() })
	}
	for _, s := range scores {
		if s.valid() && (s.text != Name || counted(Password)) {
			streak.Add(s.text, &s.scale, s.value, s.script)
		}
	}
	last := scores[len(scores)-1]
	verdict := Verdict{Reason: last.flaw, Score: last.value, Threshold: last.scale.Threshold}
	excess := worstTry
	if counted(Password) || counted(Phrase) {
		verdict.Reason, excess = Mismatch, streak.Excess(&last.scale)
	} else if last.valid() { // a name alone
		verdict.Reason = TooLittle
	}
	verdict.Combined = verdict.Threshold + excess*last.scale.Unit
	if excess <= 0 && verdict.Reason == Mismatch {
		verdict.Reason = Match
		return verdict
	}
	streak.Rejections++
	verdict.Streak = streak
	return verdict
}

// nextText is the text to ask for when either could be. Luck repeats within a text, so they take turns.
func nextText(streak Streak) Text {
	if streak.Texts[Phrase].Count > streak.Texts[Password].Count {
		return Password
	}
	return Phrase
}
