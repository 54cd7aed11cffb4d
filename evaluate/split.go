package evaluate

import (
	"keyrhythm/detector"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

const trainingShare = 0.7

// playSplit applies Bayes' rule alone, as the paper does, with no screens and no retries.
func (g *game) playSplit(moments []moment) {
	type sample struct {
		typist int
		moment
	}
	divide := func(typists ...attacker) (training []rhythm.Entry, test []sample) {
		for _, a := range typists {
			for _, m := range a.alone {
				test = append(test, sample{a.typist, m})
			}
		}
		g.random.Shuffle(len(test), func(i, j int) { test[i], test[j] = test[j], test[i] })
		// The search takes time in the square of the class's size.
		for range min(int(trainingShare*float64(len(test))), 2*policy.MaxHistory) {
			training, test = append(training, test[0].entries[policy.Password]), test[1:]
		}
		return training, test
	}
	ownerTraining, ownerTest := divide(attacker{typist: g.owner, alone: moments})
	impostorTraining, impostorTest := divide(g.attackers...)
	pnn, ok := g.Policy.Detector.(detector.PNN)
	if !ok || len(impostorTraining) == 0 {
		return
	}
	scorer := pnn.FitBoth(ownerTraining, impostorTraining)
	judge := func(samples []sample) (scores []score) {
		for _, s := range samples {
			value, reason := scorer(s.entries[policy.Password]), policy.Match
			if value > 0 {
				reason = policy.Mismatch
			}
			scores = append(scores, newScore(s.typist, s.moment, len(ownerTraining), value, reason))
		}
		return scores
	}
	g.ownerScores, g.impostorScores = judge(ownerTest), judge(impostorTest)
}
