package train

import (
	"maps"
	"math/rand/v2"
	"slices"

	"keyrhythm/detector/network"
	"keyrhythm/evaluate"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

// account is a kind of account. None may let in more impostors than another.
type account struct {
	pressesOnly bool
	keys        int // of the password
	entries     int // in its history
	phrase      bool
}

// accounts lists the kinds that the recordings can show.
func accounts(pressesOnly bool) (all []account) {
	for _, entries := range []int{policy.PhraseEnrollmentSize, policy.EnrollmentSize, 30, 60} {
		for _, keys := range []int{rhythm.MinLength, usualKeys, 15} {
			all = append(all, account{pressesOnly, keys, entries, false})
		}
		all = append(all, account{pressesOnly, usualKeys, entries, true})
	}
	return all
}

// usualKeys is the longest password that every group can show.
const usualKeys = 9

// try is the network's answer to one entry.
type try struct {
	text           policy.Text
	keys, entries  int
	person, script float64
	blanks         float64 // the share of the timings
}

// The kinds of login that are played.
const (
	ownerLogins = iota
	impostorLogins
	blankingLogins // an impostor hides their worst timing
	scriptLogins
	loginKinds
)

// logins is one group's logins to one kind of account. Each is the tries that its typist would make if none passed.
type logins struct {
	account
	owners int
	tries  [loginKinds][][]try
}

const (
	loginsPerOwner  = 12
	scriptsPerOwner = 5
	scriptNoise     = 0.08
)

// scoreAll scores every group's logins to every kind of account that it has the keys and the rows for.
func scoreAll(net *network.Network, groups []Group, kinds []account) []*logins {
	all := make([]*logins, len(groups)*len(kinds))
	inParallel(len(all), func(_, job int) {
		all[job] = groups[job/len(kinds)].score(net, kinds[job%len(kinds)], rand.New(rand.NewPCG(uint64(job), 0)))
	})
	return slices.DeleteFunc(all, func(l *logins) bool { return l.owners == 0 })
}

func (g Group) score(net *network.Network, a account, random *rand.Rand) *logins {
	l := &logins{account: a}
	for i, password := range g.texts {
		texts, other := []text{password}, g.texts[len(g.texts)-1-i]
		switch {
		case len(g.texts) == 2 && a.phrase && len(other.characters) > a.keys:
			texts = append(texts, other.crop(len(other.characters)-1))
		case a.phrase:
			continue
		case len(g.texts) == 2 && len(password.characters) <= a.keys:
			texts[0] = password.join(other)
		}
		if len(texts[0].characters) > a.keys {
			texts[0] = texts[0].crop(a.keys)
			l.play(net, texts, g.every, random)
		}
	}
	return l
}

// rowOfLogin says which row a history's nth entry is. An enrollment takes rows that follow one another.
func rowOfLogin(n, every int) int { return n + max(n-policy.EnrollmentSize, 0)*(every-1) }

// play has each person own an account in turn.
func (l *logins) play(net *network.Network, texts []text, every int, random *rand.Rand) {
	recorded := slices.Clone(texts)
	for i, t := range texts {
		if l.pressesOnly {
			texts[i].rows = t.change(func(_ string, _ int, row rhythm.Entry) rhythm.Entry { return simulate.OverSSH(row, random) })
		}
	}
	people := slices.DeleteFunc(slices.Sorted(maps.Keys(texts[0].rows)), func(id string) bool { return len(texts[len(texts)-1].rows[id]) == 0 })
	for _, owner := range people {
		if slices.ContainsFunc(texts, func(t text) bool {
			return len(t.rows[owner]) < rowOfLogin(l.entries, every)+1 || every == 1 && l.entries > policy.PhraseEnrollmentSize
		}) {
			continue
		}
		l.owners++
		for login := l.entries; login < l.entries+min(l.entries, loginsPerOwner); login++ {
			if start := rowOfLogin(login, every); start < min(len(texts[0].rows[owner]), len(texts[len(texts)-1].rows[owner])) {
				p := newProfile(net, texts, owner, login, every)
				l.add(ownerLogins, p.tries(func(t policy.Text, try int) rhythm.Entry { return rowAt(texts[t].rows[owner], start+try) }))
			}
		}
		p := newProfile(net, texts, owner, l.entries, every)
		for _, impostor := range people {
			if impostor == owner {
				continue
			}
			l.add(impostorLogins, p.tries(func(t policy.Text, try int) rhythm.Entry { return rowAt(texts[t].rows[impostor], try) }))
			l.add(blankingLogins, p.tries(func(t policy.Text, try int) rhythm.Entry {
				if row := rowAt(texts[t].rows[impostor], try); row != nil {
					return evaluate.Blanking{Choice: evaluate.Worst, Count: 1}.Apply(row, p.usual[t], random)
				}
				return nil
			}))
		}
		var averages []rhythm.Entry
		for i, t := range recorded { // a script chooses the very numbers that arrive
			if averages = append(averages, t.averageWithout(owner)); l.pressesOnly {
				averages[i] = averages[i].PressesOnly()
			}
		}
		for range scriptsPerOwner {
			l.add(scriptLogins, p.tries(func(t policy.Text, _ int) rhythm.Entry {
				entry := slices.Clone(averages[t])
				for i := range entry {
					scale(entry[i:i+1], times{scriptNoise * random.NormFloat64(), scriptNoise * random.NormFloat64()})
				}
				return entry
			}))
		}
	}
}

func (l *logins) add(kind int, tries []try) {
	if len(tries) > 0 {
		l.tries[kind] = append(l.tries[kind], tries)
	}
}

func rowAt(rows []rhythm.Entry, i int) rhythm.Entry {
	if i >= len(rows) {
		return nil
	}
	return rows[i]
}

// profile is one owner's histories, by policy.Text.
type profile struct {
	texts   []text
	entries []int
	usual   []rhythm.Entry
	scorers []*network.Scorer
}

func newProfile(net *network.Network, texts []text, owner string, entries, every int) *profile {
	p := &profile{texts: texts, entries: []int{entries, max(entries/4, policy.PhraseEnrollmentSize)}}
	for i, t := range texts {
		var history []rhythm.Entry
		for n := range entries {
			history = append(history, t.rows[owner][rowOfLogin(n, every)])
		}
		history = history[entries-p.entries[i]:] // a phrase is seldom typed
		p.usual, p.scorers = append(p.usual, evaluate.Median(history)), append(p.scorers, net.Fit(history))
	}
	return p
}

// tries scores a login, in which the texts take turns until the rows run out.
func (p *profile) tries(row func(t policy.Text, try int) rhythm.Entry) (tries []try) {
	for n := range policy.MaxRejections {
		t := policy.Text(n % len(p.texts))
		entry := row(t, n/len(p.texts))
		if entry == nil {
			break
		}
		person, script := p.scorers[t].LogOdds(entry, p.texts[t].characters)
		tries = append(tries, try{t, len(entry) - 1, p.entries[t], person, script, 1 - timings(entry)/timings(p.usual[t])})
	}
	return tries
}

func timings(entry rhythm.Entry) (count float64) {
	for _, key := range entry {
		for _, time := range [...]rhythm.Millis{key.Hold, key.Gap} {
			if time.Known() {
				count++
			}
		}
	}
	return count
}
