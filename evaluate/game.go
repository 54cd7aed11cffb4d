package evaluate

import (
	"math/rand/v2"
	"slices"

	"keyrhythm/detector"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

const (
	attackEvery   = 20 // logins, in Daily
	trainingShare = 0.7
)

// Score is one entry judged alone.
type Score struct {
	Subject string // whose history it met
	Typist  string
	Entry   int // Row.Number
	History int
	Score   float64
	Reason  policy.Reason
}

// login is how a streak of tries ended.
type login struct {
	rejections int
	passed     bool // if not, the tries or the rows ran out
}

// game is everything that happens to one owner's profile.
type game struct {
	*experiment
	subject   Subject
	attackers []attacker
	random    *rand.Rand
	history   policy.History

	threshold                   float64
	owner, impostors            []Score
	ownerLogins, impostorLogins []login
}

func (e *experiment) play(owner int) *game {
	g := &game{experiment: e, subject: e.timed[owner], random: seeded(-1 - owner)}
	if e.Impostors.scripted() { // a script chooses the very numbers that the server sees
		g.attackers = e.Impostors.attackers(e.recorded, owner, g.random)
	} else {
		g.attackers = e.Impostors.attackers(e.timed, owner, g.random)
	}
	var kept []Row
	for i := 0; i < len(g.subject.Rows); i += e.Every {
		kept = append(kept, g.subject.Rows[i])
	}
	if e.Protocol == Split {
		g.playSplit(kept[max(0, len(kept)-e.Enroll):])
		return g
	}
	if e.From != nil {
		g.history = e.carryOver(owner)
	}
	e.Policy.Learn(&g.history, e.path, entriesOf(kept[:e.Enroll])...)
	if e.Protocol == Daily {
		g.playDaily(len(kept))
	} else {
		g.playClassic(kept[e.Enroll:])
	}
	return g
}

func (g *game) playClassic(rows []Row) {
	examiner := g.Policy.Prepare(&g.history, g.path)
	for _, row := range rows {
		g.owner = append(g.owner, g.record(g.subject.ID, row, examiner.Judge(policy.Streak{}, row.Entry)))
	}
	g.attack(examiner, nil)
}

func (g *game) playDaily(kept int) {
	for k := g.Enroll; k < kept; k++ {
		examiner, rows := g.Policy.Prepare(&g.history, g.path), g.subject.Rows[k*g.Every:]
		if (k-g.Enroll)%attackEvery == 0 {
			g.attack(examiner, rows)
		}
		verdicts, outcome := logIn(examiner, rows)
		g.owner, g.ownerLogins = append(g.owner, g.record(g.subject.ID, rows[0], verdicts[0])), append(g.ownerLogins, outcome)
		if g.Relearn && outcome.rejections == policy.MaxRejections {
			g.Policy.Relearn(&g.history, g.path, rows[0].Entry)
		}
		if outcome.passed {
			// A long streak runs into the next login's rows. Those are still to be scored, so they are not learned.
			g.learn(&g.history, rows[:min(len(verdicts), g.Every)], outcome.rejections)
		}
	}
}

// learn takes the first tries of a login that passed after so many rejections.
func (g *game) learn(history *policy.History, tries []Row, rejections int) {
	entries, rejected := entriesOf(tries), min(rejections, len(tries))
	g.Policy.Learn(history, g.path, append(g.Policy.NearMisses(history, g.path, entries[:rejected]), entries[rejected:]...)...)
}

// logIn tries rows in turn until one passes or the account locks.
func logIn(examiner *policy.Examiner, rows []Row) ([]policy.Verdict, login) {
	var verdicts []policy.Verdict
	var streak policy.Streak
	for _, row := range rows[:min(len(rows), policy.MaxRejections)] {
		verdict := examiner.Judge(streak, row.Entry)
		verdicts = append(verdicts, verdict)
		if verdict.Accepted() {
			return verdicts, login{streak.Rejections, true}
		}
		streak = verdict.Streak
	}
	return verdicts, login{rejections: streak.Rejections}
}

// attack plays every impostor. next is the owner's rows from their next login on.
func (g *game) attack(examiner *policy.Examiner, next []Row) {
	blank := g.Blank.against(g.history.Entries, g.random)
	for _, a := range g.attackers {
		for _, row := range a.alone {
			g.impostors = append(g.impostors, g.record(a.id, row, examiner.Judge(policy.Streak{}, blank(row.Entry))))
		}
		if g.Protocol == Daily {
			met, rows := examiner, mapRows(a.streak, blank)
			if g.Poison && len(rows) > 1 {
				met, rows = g.poisoned(examiner, rows[0], next), rows[1:]
			}
			_, outcome := logIn(met, rows)
			g.impostorLogins = append(g.impostorLogins, outcome)
		}
	}
}

// poisoned returns the examiner as it would be after an impostor's try, and then the owner's login at the same prompt.
func (g *game) poisoned(examiner *policy.Examiner, try Row, next []Row) *policy.Examiner {
	rows := append([]Row{try}, next[:min(len(next), policy.MaxRejections)]...)
	verdicts, outcome := logIn(examiner, rows)
	if !outcome.passed {
		return examiner
	}
	history := g.history
	g.learn(&history, rows[:len(verdicts)], outcome.rejections)
	return g.Policy.Prepare(&history, g.path)
}

func (g *game) record(typist string, row Row, verdict policy.Verdict) Score {
	g.threshold = verdict.Threshold
	return Score{g.subject.ID, typist, row.Number, g.history.Len(), verdict.Score, verdict.Reason}
}

// playSplit applies Bayes' rule alone, as the paper does, with no screens and no retries.
func (g *game) playSplit(rows []Row) {
	type sample struct {
		typist string
		Row
	}
	divide := func(typists ...attacker) (training []rhythm.Entry, test []sample) {
		for _, typist := range typists {
			for _, row := range typist.alone {
				test = append(test, sample{typist.id, row})
			}
		}
		g.random.Shuffle(len(test), func(i, j int) { test[i], test[j] = test[j], test[i] })
		// The search takes time in the square of the class's size.
		for range min(int(trainingShare*float64(len(test))), 2*policy.MaxHistory) {
			training, test = append(training, test[0].Entry), test[1:]
		}
		return training, test
	}
	ownerTraining, ownerTest := divide(attacker{id: g.subject.ID, alone: rows})
	impostorTraining, impostorTest := divide(g.attackers...)
	pnn, ok := g.Policy.Detector.(detector.PNN)
	if !ok || len(impostorTraining) == 0 {
		return
	}
	score := pnn.FitBoth(ownerTraining, impostorTraining)
	judge := func(samples []sample) (scores []Score) {
		for _, s := range samples {
			result := Score{g.subject.ID, s.typist, s.Number, len(ownerTraining), score(s.Entry), policy.Match}
			if result.Score > 0 {
				result.Reason = policy.Mismatch
			}
			scores = append(scores, result)
		}
		return scores
	}
	g.owner, g.impostors = judge(ownerTest), judge(impostorTest)
}

func (e *experiment) oldRows(owner int) []Row {
	i := slices.IndexFunc(e.From.Subjects, func(s Subject) bool { return s.ID == e.timed[owner].ID })
	if i < 0 {
		return nil
	}
	return e.From.Subjects[i].Rows
}

// carryOver changes an owner's password from that of e.From to that of e.data.
func (e *experiment) carryOver(owner int) policy.History {
	var old policy.History
	e.Policy.Learn(&old, e.path, entriesOf(e.time(mapRows(e.oldRows(owner), e.crop), seeded(owner)))...)
	names := slices.Concat(e.From.Keys, e.data.Keys)
	spell := func(keys []string) (password []rune) {
		for _, key := range keys {
			password = append(password, 'A'+rune(slices.Index(names, key)))
		}
		return password
	}
	return old.CarryOver(spell(e.From.Keys), spell(e.data.Keys))
}
