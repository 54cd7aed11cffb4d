package train

import (
	"fmt"
	"io"

	"keyrhythm/detector"
	"keyrhythm/evaluate"
	"keyrhythm/policy"
)

// Validate plays daily logins on held-out people with every detector, at every
// strictness, on both paths. The thresholds are chosen from these tables.
func Validate(w io.Writer, learned detector.Learned, heldOut Corpus) error {
	for _, name := range detector.Names() {
		d, _ := detector.ByName(name)
		if name == detector.Default {
			d = learned
		}
		for _, pressesOnly := range []bool{false, true} {
			for _, strictness := range []policy.Strictness{policy.Lenient, policy.Balanced, policy.Strict} {
				results, err := playDaily(policy.Policy{Detector: d, Strictness: strictness}, pressesOnly, heldOut)
				if err != nil {
					return err
				}
				for _, result := range results {
					result.Detector = name
				}
				fmt.Fprintf(w, "\n== %s, %s, presses only: %t\n", name, strictness, pressesOnly)
				if err := evaluate.WriteTable(w, results); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func playDaily(p policy.Policy, pressesOnly bool, corpus Corpus) ([]*evaluate.Result, error) {
	var results []*evaluate.Result
	for _, data := range corpus {
		options, err := evaluate.Preset(evaluate.Daily, p)
		if err != nil {
			return nil, err
		}
		options.PressesOnly, options.Relearn = pressesOnly, true
		if data.Name == iiitbh {
			options.Every = 2 // its days have half as many rows
		}
		result, err := evaluate.Run(data, options)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}
