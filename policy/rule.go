package policy

import (
	"math"
	"slices"
)

// These are in the detector's units (see detector.Scale).
const (
	// worstTry is the most that one entry can count against its streak, so that an owner can make up for a fumble.
	worstTry = 3.0
	// oneTextStep is how much further Strict and Lenient move the margin of a single text, where there is a phrase.
	oneTextStep = 0.5
	// A login name counts only in the person's favour, so that hiding it gains an impostor nothing:
	// by nameWeight times how far it is more than nameMargin under the threshold. Anyone can
	// watch a name being typed, so a whole streak's names make up for half a bad entry at most.
	nameMargin, nameWeight, mostNameCredit = 1.5, 0.8, worstTry / 2
)

// evenPhrase is the length of a phrase that weighs as much as a password. A longer one weighs more, up to double.
const evenPhrase = 17

// margins say how far under the threshold the mean scores must be, where the profile has a phrase.
// Doubt then costs the owner a line of typing and not a recovery code, so less of it is let through.
type margins struct {
	one, both float64 // by how many of the two texts have been typed
	retry     float64 // is taken off both, times the logarithm of the tries: their mean has less luck in it than one has
}

type pathMargins struct {
	person, script margins
	// An entry whose script score leads by more than this counts as another person's too. Otherwise a
	// script could play one text and a hand type the other, and each would make up for the other's score.
	scriptLead float64
}

// phraseMargins are by Path. docs/model.md says how they were chosen.
var phraseMargins = [...]pathMargins{
	Keyboard: {person: margins{one: 1.4, both: 1.6, retry: 0.6}, script: margins{one: 0.35, both: 0.75, retry: 0.25}, scriptLead: 2},
	Terminal: {person: margins{one: 1.2, both: 0.5, retry: 0.6}, script: margins{one: 1.5, both: 0.3, retry: 0.35}, scriptLead: 0.5},
}

func (s score) margins() pathMargins {
	if s.pressesOnly {
		return phraseMargins[Terminal]
	}
	return phraseMargins[Keyboard]
}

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

// weigh adds one try's scores to a streak. The try passes if the streak's mean
// scores do. Were tries judged alone, a patient impostor would get in on a lucky one.
func (p Policy) weigh(streak Streak, scores ...score) Verdict {
	last := scores[len(scores)-1]
	verdict := Verdict{Reason: last.flaw, Score: last.value, Threshold: last.scale.Threshold}
	streak, excess := streak.with(scores), worstTry
	if slices.ContainsFunc(scores, func(s score) bool { return s.valid() && s.text != Name }) {
		verdict.Reason, excess = Mismatch, math.Max(p.combine(streak, last))
	} else if last.valid() { // a name alone
		verdict.Reason = TooLittle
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

// with returns the streak with some more scores. A name counts only beside a password that does.
func (s Streak) with(scores []score) Streak {
	for _, next := range scores {
		tally := &s.Texts[next.text]
		switch {
		case !next.valid(), next.text == Name && !slices.ContainsFunc(scores, func(s score) bool { return s.text == Password && s.valid() }):
			continue
		case next.text == Name:
			tally.Total += min(next.worstExcess()+nameMargin, 0)
		case next.hasScript():
			tally.Script += min(next.scriptExcess(), worstTry)
			fallthrough
		default:
			excess := next.excess()
			if next.phraseLength > 0 {
				excess = max(excess, next.scriptExcess()-next.margins().scriptLead)
			}
			tally.Total += min(excess, worstTry)
		}
		tally.Count++
	}
	return s
}

// combine returns the streak's evidence of another person, and of a script, each as an excess over
// the threshold. They add up apart: an owner's worse score of the two would be mostly luck.
func (p Policy) combine(streak Streak, last score) (person, script float64) {
	passwords, phrases := streak.Texts[Password], streak.Texts[Phrase]
	credit := max(nameWeight*streak.Texts[Name].Total, -mostNameCredit)
	weight := min(max(float64(last.phraseLength)/evenPhrase, 1), 2)
	excess := func(m margins, password, phrase float64) float64 {
		n, k := float64(passwords.Count), float64(phrases.Count)
		switch {
		case n > 0 && k > 0:
			return (password/n+weight*phrase/k)/(1+weight) + m.both - m.retry*math.Log(min(n+k, MaxRejections)-1)
		case k > 0:
			return phrase/k + m.one + p.Strictness.steps()*oneTextStep
		case last.phraseLength > 0:
			return password/n + m.one + p.Strictness.steps()*oneTextStep
		}
		return (password - (n-1)*last.scale.Allowance) / n
	}
	person, script = excess(last.margins().person, passwords.Total+credit, phrases.Total), math.Inf(-1)
	if last.hasScript() {
		script = excess(last.margins().script, passwords.Script+credit, phrases.Script)
	}
	return person, script
}

// steps is how many steps stricter than Balanced the level is.
func (s Strictness) steps() float64 {
	switch s {
	case Lenient:
		return -1
	case Strict:
		return 1
	case Balanced:
	}
	return 0
}

// nextText is the text to ask for when either could be. Luck repeats within a text, so they take turns.
func nextText(streak Streak) Text {
	if streak.Texts[Phrase].Count > streak.Texts[Password].Count {
		return Password
	}
	return Phrase
}
