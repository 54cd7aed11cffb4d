package evaluate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"keyrhythm/internal/hint"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// Source is where impostors' entries come from.
type Source string

// People are the file's other subjects. Scripts have studied how those people type the password, but not the owner.
const (
	First Source = "first" // each person's first rows
	Last  Source = "last"  // their last rows, by when they have practised
	All   Source = "all"

	Average   Source = "average"   // a script that sends the median rhythm
	Sweep     Source = "sweep"     // the same, at ten tempos from the middle outwards
	Synthetic Source = "synthetic" // each gap and hold from a random person's entry
	Mixed     Source = "mixed"     // the median rhythm on the password, and some person's first phrases
)

const (
	scripts     = 20   // runs of a script that attack each history
	scriptNoise = 0.08 // a hand's, so that the script is not caught for being too steady
)

// Impostors says who attacks each owner.
type Impostors struct {
	Source Source
	Count  int // of each one's rows that are scored as first tries
}

// ParseImpostors reads a value such as "last:5".
func ParseImpostors(text string) (Impostors, error) {
	if source := Source(text); slices.Contains([]Source{All, Average, Sweep, Synthetic, Mixed}, source) {
		return Impostors{source, math.MaxInt}, nil
	}
	if kind, count, ok := kindAndCount(text); ok && (Source(kind) == First || Source(kind) == Last) {
		return Impostors{Source(kind), count}, nil
	}
	return Impostors{}, hint.New(fmt.Sprintf("cannot read the impostors %q", text), "give first:N, last:N or all, or a script: average, sweep, synthetic or mixed")
}

// Route is how an impostor goes about a login.
type Route string

// The routes.
const (
	Plain       Route = "plain"        // they type whatever is asked for
	ByPaste     Route = "paste"        // they paste the password, so that only the phrase is judged
	WithoutName Route = "hide-name"    // they keep the login name from being timed
	ByLocker    Route = "cannot-ask"   // they use a caller that cannot ask, and so repeat the password
	PhraseFirst Route = "phrase-first" // the same, with the phrase typed before each password
	BeforeOwner Route = "before-owner" // they make one try just before a login of the owner's, hoping that it is learned
	ByTerminal  Route = "terminal"     // they claim to be a terminal, so that no hold is judged
)

// Routes lists the routes.
var Routes = []Route{Plain, ByPaste, WithoutName, ByLocker, PhraseFirst, BeforeOwner, ByTerminal}

// attacker is one impostor's moments.
type attacker struct {
	typist int      // in Result.typists
	alone  []moment // each is judged as a first try
	streak []moment // these are judged as one login
}

func (e *experiment) attackers(owner int, random *rand.Rand) (attackers []attacker) {
	take := func(moments []moment, n int) []moment {
		if e.Impostors.Source == Last {
			return moments[max(0, len(moments)-n):]
		}
		return moments[:min(n, len(moments))]
	}
	var others []person
	for i, p := range e.timed {
		if i != owner && len(p.moments) > 0 {
			others = append(others, e.recorded[i]) // a script chooses the very numbers that the server sees
			attackers = append(attackers, attacker{i, take(p.moments, e.Impostors.Count), take(p.moments, policy.MaxRejections)})
		}
	}
	if e.Impostors.scripted() && len(others) > 0 {
		attackers = nil
		for run, moments := range e.Impostors.script(others, random) {
			attackers = append(attackers, attacker{len(e.timed) + run, take(moments, e.Impostors.Count), moments})
		}
	}
	return attackers
}

// typists names the subjects, and then the runs of a script.
func (e *experiment) typists() (ids []string) {
	for _, p := range e.timed {
		ids = append(ids, p.id)
	}
	for run := 1; run <= scripts && e.Impostors.scripted(); run++ {
		ids = append(ids, fmt.Sprintf("%s-%d", e.Impostors.Source, run))
	}
	return ids
}

func (i Impostors) scripted() bool {
	return i.Source == Average || i.Source == Sweep || i.Source == Synthetic || i.Source == Mixed
}

func (i Impostors) script(people []person, random *rand.Rand) (runs [scripts][]moment) {
	anyone := func() moment {
		moments := people[random.IntN(len(people))].moments
		return moments[random.IntN(len(moments))]
	}
	sample := make([]moment, 501)
	for t := range sample {
		sample[t] = anyone()
	}
	average := mapEntries(sample[:1], func(text policy.Text, _ rhythm.Entry) rhythm.Entry { return Median(entriesOf(sample, text)) })
	noise := func(shift float64) rhythm.Millis {
		return rhythm.Millis(math.Exp(shift + scriptNoise*random.NormFloat64()))
	}
	for run := range runs {
		hand := people[run%len(people)].moments
		for try := range policy.MaxRejections {
			tempo := 0.0
			if i.Source == Sweep {
				tempo = 0.1 * float64((try+1)/2*(1-try%2*2))
			}
			m := mapEntries(average, func(text policy.Text, usual rhythm.Entry) rhythm.Entry {
				entry := make(rhythm.Entry, len(usual))
				for k, key := range usual {
					if i.Source == Synthetic {
						key = anyone().entries[text][k]
					}
					entry[k] = rhythm.Key{Hold: key.Hold * noise(0), Gap: key.Gap * noise(tempo)}
				}
				return entry
			})[0]
			if i.Source == Mixed {
				m.entries[policy.Phrase] = hand[try%len(hand)].entries[policy.Phrase]
			}
			m.number = try + 1
			runs[run] = append(runs[run], m)
		}
	}
	return runs
}

// Median returns the median of each timing, over the entries that have it.
func Median(entries []rhythm.Entry) rhythm.Entry {
	middleOf := func(times []rhythm.Millis) rhythm.Millis {
		if times = slices.DeleteFunc(times, func(time rhythm.Millis) bool { return !time.Known() }); len(times) == 0 {
			return rhythm.Missing()
		}
		slices.Sort(times)
		return times[len(times)/2]
	}
	middle := make(rhythm.Entry, len(entries[0]))
	holds, gaps := make([]rhythm.Millis, len(entries)), make([]rhythm.Millis, len(entries))
	for k := range middle {
		for t, entry := range entries {
			holds[t], gaps[t] = entry[k].Hold, entry[k].Gap
		}
		middle[k] = rhythm.Key{Hold: middleOf(holds), Gap: middleOf(gaps)}
	}
	return middle
}
