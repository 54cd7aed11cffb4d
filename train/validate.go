package train

import (
	"fmt"
	"io"
	"slices"

	"keyrhythm/detector"
	"keyrhythm/evaluate"
	"keyrhythm/policy"
)

// passwordKeys is how much of a longer text stands for a password.
const passwordKeys = 10

// trial is a variation of the daily protocol.
type trial struct {
	title  string
	change func(o *evaluate.Options, other *evaluate.Data)
}

// Validate plays daily logins on held-out people. The settings are chosen from these tables.
// Where people typed two texts, each is in turn the password and the other the phrase or the name.
func Validate(w io.Writer, learned detector.Learned, heldOut []*evaluate.Data) error {
	for _, t := range trials() {
		results, err := t.play(learned, heldOut)
		if err != nil {
			return err
		}
		if len(results) == 0 {
			continue
		}
		fmt.Fprintf(w, "\n== %s\n", t.title)
		if err := evaluate.WriteTable(w, results); err != nil {
			return err
		}
	}
	return crossValidate(w, learned, heldOut)
}

func trials() []trial {
	type options = *evaluate.Options
	with := func(t trial, title string, change func(options)) trial {
		return trial{t.title + ", " + title, func(o options, other *evaluate.Data) { t.change(o, other); change(o) }}
	}
	by := func(t trial, route evaluate.Route) trial {
		return with(t, string(route), func(o options) { o.Route = route })
	}
	alone := trial{"password", func(options, *evaluate.Data) {}}
	both := trial{"password and phrase", func(o options, other *evaluate.Data) { o.Phrase = other }}
	named := trial{"password and name", func(o options, other *evaluate.Data) { o.Name = other }}
	presses := func(o options) { o.PressesOnly = true }

	all := []trial{named, by(named, evaluate.WithoutName), by(alone, evaluate.ByTerminal), by(both, evaluate.ByTerminal)}
	for _, t := range []trial{alone, both, with(alone, "presses only", presses), with(both, "presses only", presses)} {
		all = append(all,
			with(t, "balanced", func(o options) { o.Intervals = true }),
			with(t, "lenient", func(o options) { o.Policy.Strictness = policy.Lenient }),
			with(t, "strict", func(o options) { o.Policy.Strictness = policy.Strict }),
			with(t, "an average rhythm", func(o options) { o.Impostors.Source, o.Intervals = evaluate.Average, true }),
			with(t, "worst timing hidden", func(o options) { o.Blank = evaluate.Blanking{Choice: evaluate.Worst, Count: 1} }),
			with(t, "3 worst timings hidden", func(o options) { o.Blank = evaluate.Blanking{Choice: evaluate.Worst, Count: 3} }),
			by(t, evaluate.BeforeOwner))
	}
	for _, t := range []trial{both, with(both, "presses only", presses)} {
		all = append(all, by(t, evaluate.ByPaste), by(t, evaluate.ByLocker), by(t, evaluate.PhraseFirst),
			with(t, "a script on the password only", func(o options) { o.Impostors.Source = evaluate.Mixed }),
			with(t, "always the phrase", func(o options) { o.AlwaysPhrase = true }))
	}
	return all
}

// play leaves out the files that have no second text, if the trial needs one.
func (t trial) play(d detector.Detector, heldOut []*evaluate.Data) (results []*evaluate.Result, err error) {
	for i, data := range heldOut {
		o, err := evaluate.Preset(evaluate.Daily, policy.Policy{Detector: d, Strictness: policy.Balanced})
		if err != nil {
			return nil, err
		}
		other := data
		if i < 2 { // BKSD's two languages
			other = heldOut[1-i]
		}
		if t.change(&o, other); o.Phrase == data || o.Name == data {
			continue
		}
		o.Keys = min(passwordKeys, len(data.Keys))
		if data.Name == iiitbh {
			o.Every = 2 // its days have half as many rows
		}
		result, err := evaluate.Run(data, o)
		if err != nil {
			return nil, err
		}
		result.Detector = detector.Default
		results = append(results, result)
	}
	return results, nil
}

// shifted is the learned detector with another threshold.
type shifted struct {
	detector.Learned
	by float64
}

func (d shifted) Scale(pressesOnly bool) detector.Scale {
	scale := d.Learned.Scale(pressesOnly)
	scale.Threshold += d.by
	return scale
}

// crossValidate reports the ladder's rates with a threshold that was not chosen on the same owners. Each
// third of them gets the highest threshold that lets in at most mostImpostors of the other two thirds' impostors.
func crossValidate(w io.Writer, learned detector.Learned, heldOut []*evaluate.Data) error {
	const mostImpostors = 0.016
	for _, pressesOnly := range []bool{false, true} {
		ladder := trial{change: func(o *evaluate.Options, other *evaluate.Data) { o.Phrase, o.PressesOnly = other, pressesOnly }}
		var chosen [3][]evaluate.SubjectResult
		for step := -4; step <= 4; step++ {
			results, err := ladder.play(shifted{learned, 0.1 * float64(step)}, heldOut)
			if err != nil {
				return err
			}
			var byThird [3][]evaluate.SubjectResult
			for _, s := range slices.Concat(results[0].Subjects, results[1].Subjects) {
				byThird[third(s.ID)-1] = append(byThird[third(s.ID)-1], s)
			}
			for i, own := range byThird {
				if chosen[i] == nil || pool(slices.Concat(byThird[(i+1)%3], byThird[(i+2)%3])).WithinTen <= mostImpostors {
					chosen[i] = own
				}
			}
		}
		l := pool(slices.Concat(chosen[:]...))
		fmt.Fprintf(w, "\n== threshold cross-validated by person, presses only: %t\nowner needs >1 try %.2f%%, a code %.2f%%; impostor passes %.2f%%\n",
			pressesOnly, 100*l.OverOne, 100*l.OverTen, 100*l.WithinTen)
	}
	return nil
}

// pool averages the owners' rates, by their numbers of logins.
func pool(subjects []evaluate.SubjectResult) (all evaluate.Logins) {
	for _, s := range subjects {
		all.Owner, all.Impostor = all.Owner+s.Logins.Owner, all.Impostor+s.Logins.Impostor
	}
	for _, s := range subjects {
		owner, impostor := float64(s.Logins.Owner)/float64(all.Owner), float64(s.Logins.Impostor)/float64(all.Impostor)
		all.OverOne += owner * s.Logins.OverOne
		all.OverTen += owner * s.Logins.OverTen
		all.WithinTen += impostor * s.Logins.WithinTen
	}
	return all
}
