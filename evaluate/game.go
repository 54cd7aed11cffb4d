package evaluate

import (
	"math/rand/v2"
	"slices"

	"keyrhythm/policy"
)

// attackEvery is how many logins the owner makes between attacks, in Daily.
const attackEvery = 20

// score is one moment judged alone. There can be millions, so it is small.
type score struct {
	value   float64
	number  int32
	typist  int32 // in Result.typists
	history uint16
	reason  uint8 // in reasons
}

// reasons lists what can become of a try that is judged alone.
var reasons = []policy.Reason{policy.Match, policy.Mismatch, policy.TooLittle, policy.Paste, policy.Regular, policy.Replay}

func newScore(typist int, m moment, history int, value float64, reason policy.Reason) score {
	return score{value, int32(m.number), int32(typist), uint16(history), uint8(slices.Index(reasons, reason))}
}

func (s score) accepted() bool { return reasons[s.reason] == policy.Match }

// record is what one game leaves behind.
type record struct {
	owner                       int // in Result.typists
	threshold                   float64
	ownerScores, impostorScores []score
	ownerLogins, impostorLogins []outcome
}

// game is everything that happens to one owner's profile.
type game struct {
	*experiment
	record
	attackers []attacker
	random    *rand.Rand
	profile   policy.Profile
}

func (e *experiment) play(owner int) record {
	g := &game{experiment: e, owner: owner, random: seeded(-1 - owner)}
	g.attackers = e.attackers(owner, g.random)
	moments := e.timed[owner].moments
	kept := everyNth(moments, e.Every)
	switch e.Protocol {
	case Split:
		g.playSplit(kept[max(0, len(kept)-e.Enroll):])
	case Classic:
		g.enroll(kept[:e.Enroll])
		for _, m := range kept[e.Enroll:] {
			g.ownerScores = append(g.ownerScores, g.judgeAlone(owner, m))
		}
		g.attack(nil)
	case Daily:
		g.enroll(kept[:e.Enroll])
		for k := e.Enroll; k < len(kept); k++ {
			if (k-e.Enroll)%attackEvery == 0 {
				g.attack(moments[k*e.Every:])
			}
			g.logInOwner(moments[k*e.Every:])
		}
	}
	return g.record
}

func (g *game) enroll(moments []moment) {
	for text, file := range g.files(g.data) {
		switch text := policy.Text(text); {
		case file == nil:
		case text != policy.Password:
			g.Policy.Enroll(&g.profile, g.samples(text, moments[len(moments)-min(g.EnrollOthers, len(moments)):])...)
		case g.From != nil:
			g.changePassword(moments)
		default:
			g.Policy.Enroll(&g.profile, g.samples(text, moments)...)
		}
	}
}

func (g *game) samples(text policy.Text, moments []moment) []policy.Sample {
	samples := make([]policy.Sample, len(moments))
	for i, m := range moments {
		samples[i] = g.sampleOf(text, g.path, m.entries[text], g.Route == ByTerminal)
	}
	return samples
}

// changePassword enrolls the password of g.From, and changes it to that of g.data.
func (g *game) changePassword(moments []moment) {
	g.Policy.Enroll(&g.profile, g.samples(policy.Password, g.before[g.timed[g.owner].id])...)
	names := slices.Concat(g.From.Keys, g.data.Keys)
	spell := func(keys []string) (password []rune) {
		for _, key := range keys {
			password = append(password, 'A'+rune(slices.Index(names, key)))
		}
		return password
	}
	g.profile.ChangePassword(spell(g.From.Keys), spell(g.data.Keys), "")
	for i := range g.profile[policy.Password] {
		v := &g.profile[policy.Password][i]
		g.Policy.Learn(&v.History, v.Path, entriesOf(moments, policy.Password)...)
	}
}

// judgeAlone judges what a moment gives at once: every text in Classic, and in Daily the first try.
func (g *game) judgeAlone(typist int, m moment) score {
	var samples []policy.Sample
	for _, text := range texts {
		if m.entries[text] != nil && (text != policy.Phrase || g.Protocol == Classic) {
			samples = append(samples, g.sampleOf(text, g.path, m.entries[text], false))
		}
	}
	verdict := g.Policy.JudgeAlone(&g.profile, samples...)
	g.threshold = verdict.Threshold
	return newScore(typist, m, g.profile.Entries(policy.Password), verdict.Score, verdict.Reason)
}

func (g *game) newVisit(profile *policy.Profile, moments []moment) *visit {
	return &visit{
		experiment: g.experiment,
		login:      policy.Login{Policy: g.Policy, CanAsk: true, AlwaysPhrase: g.AlwaysPhrase},
		facts:      policy.Facts{Profile: profile, SealOpened: true, CanTime: true, Learns: true},
		path:       g.path, moments: moments, withPresses: g.Route == ByTerminal,
	}
}

// logInOwner plays one login. A long one runs into the next login's moments. Those are
// still to be scored, so they are not learned.
func (g *game) logInOwner(moments []moment) {
	g.ownerScores = append(g.ownerScores, g.judgeAlone(g.owner, moments[0]))
	v := g.newVisit(&g.profile, moments)
	result := v.logIn(g.owner)
	g.ownerLogins = append(g.ownerLogins, result)
	switch {
	case result.passed:
		v.teach(g.Every)
	case result.locked && g.Relearn:
		for _, sample := range g.samples(policy.Password, moments[:min(len(moments), g.Every, policy.EnrollmentSize)]) {
			g.Policy.Train(&g.profile, sample)
		}
	}
}

// attack plays every impostor. next is the owner's moments from their next login on.
func (g *game) attack(next []moment) {
	blank := g.Blank.against(&g.profile, g.random)
	for _, a := range g.attackers {
		for _, m := range blank(a.alone) {
			g.impostorScores = append(g.impostorScores, g.judgeAlone(a.typist, m))
		}
		if g.Protocol == Daily {
			g.impostorLogins = append(g.impostorLogins, g.logInImpostor(a.typist, blank(a.streak), next))
		}
	}
}

func (g *game) logInImpostor(typist int, moments, next []moment) outcome {
	v := g.newVisit(&g.profile, moments)
	switch g.Route {
	case Plain:
	case ByPaste:
		v.pastes = true
	case WithoutName:
		v.hidesName = true
	case ByLocker:
		v.login.CanAsk = false
	case PhraseFirst:
		v.login.CanAsk, v.phraseFirst = false, true
	case ByTerminal:
		v.path = policy.Terminal
	case BeforeOwner:
		if len(moments) == 0 {
			break
		}
		first := g.newVisit(&g.profile, moments[:1])
		first.login.CanAsk = false
		if result := first.logIn(typist); result.passed {
			return result
		}
		owner := g.newVisit(g.profile.Clone(), next)
		owner.facts.Streaks = first.facts.Streaks
		if owner.logIn(g.owner).passed {
			owner.teach(policy.MaxRejections)
		}
		v = g.newVisit(owner.facts.Profile, moments[1:])
	}
	return v.logIn(typist)
}
