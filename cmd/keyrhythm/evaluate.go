package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"keyrhythm/detector"
	"keyrhythm/evaluate"
	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/policy"
)

const mostDivisions = 1000

type evaluation struct {
	protocol, detector, strictness                string
	impostors, blank, subject                     string
	from, scores, report                          string
	features                                      []string
	enroll, every, keys, divisions                int
	pressesOnly, relearn, poison, oneFactor, json bool
}

func evaluateCommand() *cobra.Command {
	var e evaluation
	command := &cobra.Command{
		Use:   "evaluate FILE...",
		Short: "Measure a detector's error rates on recorded typing",
		Long: `Measure a detector's error rates on recorded typing. It needs no root and no daemon.

Each FILE is a CSV file of up to 256 MiB in the layout of the CMU benchmark:
subject,sessionIndex,rep,H.a,DD.a.b,UD.a.b,...,H.z, in seconds, in typing order.

Protocols:
  classic  enroll the first 200 rows, freeze the profile, and score the rest
  daily    keep every 5th row, enroll 10, then log in with retries and keep learning
  split    train pnn on 70% of the owner's last 200 rows and of the impostors'`,
		Example: `  keyrhythm evaluate cmu.csv
  keyrhythm evaluate cmu.csv --protocol daily --report daily.html
  keyrhythm evaluate cmu.csv --detector mahalanobis --features H,DD --keys 10`,
		Args: cobra.MinimumNArgs(1),
		RunE: e.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&e.protocol, "protocol", string(evaluate.Classic), "classic, daily or split")
	flags.StringVar(&e.detector, "detector", detector.Default, strings.Join(detector.Names(), ", "))
	flags.StringVar(&e.strictness, "strictness", string(policy.Balanced), "lenient, balanced or strict")
	flags.IntVar(&e.enroll, "enroll", 0, "enroll `N` entries (default 200, or 10 in daily)")
	flags.IntVar(&e.every, "every", 0, "keep one in every `K` of an owner's rows (default 1, or 5 in daily)")
	flags.StringVar(&e.impostors, "impostors", "first:5", "first:N, last:N or all of the others' rows, or a script: average, sweep or synthetic")
	flags.StringVar(&e.subject, "subject", "", "make only this `ID` an owner")
	flags.StringSliceVar(&e.features, "features", []string{"H", "DD", "UD"}, "kinds of timing to use")
	flags.IntVar(&e.keys, "keys", 0, "keep only the first `N` keys")
	flags.BoolVar(&e.pressesOnly, "presses-only", false, "time the entries as a terminal over ssh would")
	flags.BoolVar(&e.relearn, "relearn", false, "daily: an owner who fails ten tries gives a recovery code, and one try is learned")
	flags.BoolVar(&e.poison, "poison", false, "daily: each impostor first makes one try just before a login of the owner's")
	flags.StringVar(&e.blank, "blank", "", "hide N timings of each impostor's entry: random:N, slowest:N or worst:N")
	flags.StringVar(&e.from, "from", "", "carry statistics over from the same people's old password in `OLD.csv`")
	flags.IntVar(&e.divisions, "divisions", detector.DefaultDivisions, "pnn: search `N` values of each smoothing factor")
	flags.BoolVar(&e.oneFactor, "one-factor", false, "pnn: use one smoothing factor for both classes")
	flags.StringVar(&e.scores, "scores", "", "write every score to `OUT.csv`")
	flags.BoolVar(&e.json, "json", false, "print JSON: an array with an object for each file")
	flags.StringVar(&e.report, "report", "", "write charts to `OUT.html`")
	return command
}

func (e *evaluation) run(command *cobra.Command, files []string) error {
	options, err := e.options(command.Flags().Changed)
	if err != nil {
		return err
	}
	if err := e.checkOutputs(files); err != nil {
		return err
	}
	var results []*evaluate.Result
	for _, file := range files {
		data, err := evaluate.Load(file)
		if err != nil {
			return err
		}
		options.Progress = evaluationProgress(len(results)+1, len(files))
		result, err := evaluate.Run(data, options)
		if err != nil {
			return err
		}
		result.Detector = e.detector
		results = append(results, result)
	}
	commandLine := "keyrhythm " + strings.Join(os.Args[1:], " ")
	return errors.Join(
		e.print(command.OutOrStdout(), results),
		saveOutput(e.scores, func(w io.Writer) error { return evaluate.WriteScores(w, results) }),
		saveOutput(e.report, func(w io.Writer) error { return evaluate.WriteReport(w, commandLine, results) }),
	)
}

func (e *evaluation) options(given func(flag string) bool) (options evaluate.Options, err error) {
	var p policy.Policy
	if p.Detector, err = e.chooseDetector(given); err != nil {
		return options, err
	}
	if p.Strictness, err = config.OneOf("--strictness", e.strictness, policy.Strictnesses); err != nil {
		return options, err
	}
	if options, err = evaluate.Preset(evaluate.Protocol(e.protocol), p); err != nil {
		return options, err
	}
	if given("enroll") {
		options.Enroll = e.enroll
	}
	if given("every") {
		options.Every = e.every
	}
	if given("keys") && e.keys < 1 {
		return options, hint.New(fmt.Sprintf("cannot keep %d keys", e.keys), "give --keys 1 or more")
	}
	options.Subject, options.Keys = e.subject, e.keys
	options.PressesOnly, options.Relearn, options.Poison = e.pressesOnly, e.relearn, e.poison
	if options.Impostors, err = evaluate.ParseImpostors(e.impostors); err != nil {
		return options, err
	}
	if options.Blank, err = evaluate.ParseBlanking(e.blank); err == nil && e.from != "" {
		options.From, err = evaluate.Load(e.from)
	}
	return options, err
}

func (e *evaluation) chooseDetector(given func(flag string) bool) (detector.Detector, error) {
	features, err := evaluate.ParseFeatures(e.features)
	if err != nil {
		return nil, err
	}
	if e.detector, err = config.OneOf("--detector", e.detector, detector.Names()); err != nil {
		return nil, err
	}
	chosen, _ := detector.WithFeatures(e.detector, features)
	pnn, isPNN := chosen.(detector.PNN)
	_, isLearned := chosen.(detector.Learned)
	switch {
	case e.pressesOnly && features&detector.DD == 0:
		return nil, hint.New("--presses-only leaves only DD, which --features leaves out", "add DD to --features")
	case isLearned && features == detector.UD:
		return nil, hint.New("the learned detector cannot work from UD alone", "add H or DD to --features")
	case !isPNN && (e.oneFactor || given("divisions")):
		return nil, hint.New("--divisions and --one-factor apply only to pnn", "add --detector pnn")
	case e.divisions < 1 || e.divisions > mostDivisions:
		return nil, hint.New(fmt.Sprintf("cannot search %d divisions", e.divisions), fmt.Sprintf("give --divisions 1 to %d", mostDivisions))
	case isPNN:
		pnn.Divisions, pnn.OneFactor = e.divisions, e.oneFactor
		return pnn, nil
	}
	return chosen, nil
}

// checkOutputs keeps a slip on the command line from overwriting a recording.
func (e *evaluation) checkOutputs(files []string) error {
	if e.scores != "" && e.scores == e.report {
		return hint.New("--scores and --report name the same file", "give each its own")
	}
	for _, output := range []string{e.scores, e.report} {
		target, err := os.Stat(output)
		if err == nil && slices.ContainsFunc(append([]string{e.from}, files...), func(file string) bool {
			source, err := os.Stat(file)
			return err == nil && os.SameFile(source, target)
		}) {
			return hint.New(output+" is one of the files to read", "write to another file")
		}
	}
	return nil
}

func (e *evaluation) print(w io.Writer, results []*evaluate.Result) error {
	if !e.json {
		return evaluate.WriteTable(w, results)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(results)
}

func evaluationProgress(file, files int) func(done, total int) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return func(done, total int) {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		if done < total {
			fmt.Fprintf(os.Stderr, "file %d of %d: scored %d of %d subjects", file, files, done, total)
		}
	}
}

func saveOutput(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return hint.New(err.Error(), "name a file in a folder that you can write to")
	}
	return errors.Join(write(file), file.Close())
}
