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
	if source := Source(text); slices.Contains([]Source{All, Average, Sweep, Synthetic}, source) {
		return Impostors{source, math.MaxInt}, nil
	}
	if kind, count, ok := kindAndCount(text); ok && (Source(kind) == First || Source(kind) == Last) {
		return Impostors{Source(kind), count}, nil
	}
	return Impostors{}, hint.New(fmt.Sprintf("cannot read the impostors %q", text), "give first:N, last:N or all, or a script: average, sweep or synthetic")
}

// attacker is one impostor's rows.
type attacker struct {
	id     string
	alone  []Row // each is judged as a first try
	streak []Row // these are judged as one login
}

func (i Impostors) attackers(subjects []Subject, owner int, random *rand.Rand) []attacker {
	others := slices.Delete(slices.Clone(subjects), owner, owner+1)
	others = slices.DeleteFunc(others, func(s Subject) bool { return len(s.Rows) == 0 })
	if i.scripted() && len(others) > 0 {
		others = i.script(others, random)
	}
	take := func(rows []Row, n int) []Row {
		if i.Source == Last {
			return rows[max(0, len(rows)-n):]
		}
		return rows[:min(n, len(rows))]
	}
	attackers := make([]attacker, len(others))
	for k, other := range others {
		attackers[k] = attacker{other.ID, take(other.Rows, i.Count), take(other.Rows, policy.MaxRejections)}
	}
	return attackers
}

func (i Impostors) scripted() bool {
	return i.Source == Average || i.Source == Sweep || i.Source == Synthetic
}

func (i Impostors) script(people []Subject, random *rand.Rand) []Subject {
	anyone := func() rhythm.Entry {
		rows := people[random.IntN(len(people))].Rows
		return rows[random.IntN(len(rows))].Entry
	}
	average := medianOf(501, anyone)
	runs := make([]Subject, scripts)
	for run := range runs {
		runs[run].ID = fmt.Sprintf("%s-%d", i.Source, run+1)
		for try := range policy.MaxRejections {
			tempo := 0.0
			if i.Source == Sweep {
				tempo = 0.1 * float64((try+1)/2*(1-try%2*2))
			}
			entry := make(rhythm.Entry, len(average))
			for k, key := range average {
				if i.Source == Synthetic {
					key = anyone()[k]
				}
				noise := func(shift float64) rhythm.Millis {
					return rhythm.Millis(math.Exp(shift + scriptNoise*random.NormFloat64()))
				}
				entry[k] = rhythm.Key{Hold: key.Hold * noise(0), Gap: key.Gap * noise(tempo)}
			}
			runs[run].Rows = append(runs[run].Rows, Row{Number: try + 1, Entry: entry})
		}
	}
	return runs
}

// medianOf returns the median of each timing over n drawn entries.
func medianOf(n int, draw func() rhythm.Entry) rhythm.Entry {
	entries := make([]rhythm.Entry, n)
	for t := range entries {
		entries[t] = draw()
	}
	return median(entries)
}

func median(entries []rhythm.Entry) rhythm.Entry {
	middle := make(rhythm.Entry, len(entries[0]))
	holds, gaps := make([]rhythm.Millis, len(entries)), make([]rhythm.Millis, len(entries))
	for k := range middle {
		for t, entry := range entries {
			holds[t], gaps[t] = entry[k].Hold, entry[k].Gap
		}
		slices.Sort(holds)
		slices.Sort(gaps)
		middle[k] = rhythm.Key{Hold: holds[len(holds)/2], Gap: gaps[len(gaps)/2]}
	}
	return middle
}
