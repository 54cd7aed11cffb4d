package evaluate

import (
	"cmp"
	"slices"

	"keyrhythm/detector"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// cached is the learned detector with a memory of its latest scores. A row that is
// judged alone is then typed in a login, and would otherwise be scored twice.
type cached struct{ detector.Learned }

func (d cached) FitScript(past detector.Past) detector.ScriptScorer {
	type result struct {
		entry          rhythm.Entry
		person, script float64
	}
	var latest [policy.MaxRejections]result
	score, count := d.Learned.FitScript(past), 0
	return func(entry rhythm.Entry, characters []rune) (person, script float64) {
		for _, r := range latest {
			if slices.EqualFunc(r.entry, entry, sameKey) {
				return r.person, r.script
			}
		}
		person, script = score(entry, characters)
		latest[count%len(latest)] = result{entry, person, script}
		count++
		return person, script
	}
}

// sameKey takes two missing times for equal.
func sameKey(a, b rhythm.Key) bool {
	return cmp.Compare(a.Hold, b.Hold) == 0 && cmp.Compare(a.Gap, b.Gap) == 0
}
