package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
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
	impostors, route, blank, subject              string
	from, phrase, name, scores, logins, report    string
	features                                      []string
	enroll, every, keys, divisions                int
	pressesOnly, relearn, poison, oneFactor, json bool
	alwaysPhrase, intervals                       bool
}

func evaluateCommand() *cobra.Command {
	var e evaluation
	command := &cobra.Command{
		Use:   "evaluate FILE...",
		Short: "Measure a detector's error rates on recorded typing",
		Long: `Measure a detector's error rates on recorded typing. It needs no root and no daemon.

Each FILE is a CSV file of up to 256 MiB in the layout of the CMU benchmark:
subject,sessionIndex,rep,H.a,DD.a.b,UD.a.b,...,H.z, in seconds, in typing order.
An empty cell is a timing that was not observed. In the files of --phrase and
--name, a subject's nth row was typed at the same moment as in FILE.

Protocols:
  classic  enroll the first 200 rows, freeze the profile, and score the rest
  daily    keep every 5th row, enroll 10, then play whole logins and keep learning
  split    train pnn on 70% of the owner's last 200 rows and of the impostors'`,
		Example: `  keyrhythm evaluate cmu.csv
  keyrhythm evaluate cmu.csv --protocol daily --report daily.html
  keyrhythm evaluate password.csv --phrase phrase.csv --protocol daily --logins logins.csv
  keyrhythm evaluate cmu.csv --detector mahalanobis --features H,DD --keys 10`,
		Args: cobra.MinimumNArgs(1),
		RunE: e.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&e.protocol, "protocol", string(evaluate.Classic), "classic, daily or split")
	flags.StringVar(&e.detector, "detector", detector.Default, strings.Join(detector.Names(), ", "))
	flags.StringVar(&e.strictness, "strictness", string(policy.Balanced), "lenient, balanced or strict")
	flags.StringVar(&e.phrase, "phrase", "", "read the same people's phrase from `FILE`")
	flags.StringVar(&e.name, "name", "", "read the same people's login name from `FILE`")
	flags.BoolVar(&e.alwaysPhrase, "always-phrase", false, "daily: ask for the phrase at every login")
	flags.IntVar(&e.enroll, "enroll", 0, "enroll `N` entries of each text (default 200; in daily 10, and 5 of the other texts)")
	flags.IntVar(&e.every, "every", 0, "keep one in every `K` of an owner's rows (default 1, or 5 in daily)")
	flags.StringVar(&e.impostors, "impostors", "first:5", "first:N, last:N or all of the others' rows, or a script: average, sweep, synthetic or mixed")
	flags.StringVar(&e.subject, "subject", "", "make only this `ID` an owner")
	flags.StringSliceVar(&e.features, "features", []string{"H", "DD", "UD"}, "kinds of timing to use")
	flags.IntVar(&e.keys, "keys", 0, "keep only the first `N` keys of the password")
	flags.BoolVar(&e.pressesOnly, "presses-only", false, "time the entries as a terminal over ssh would")
	flags.BoolVar(&e.relearn, "relearn", true, "daily: an owner who needs a recovery code then retrains with setup")
	flags.StringVar(&e.route, "route", string(evaluate.Plain), "daily: how impostors log in: plain, paste, hide-name, cannot-ask, phrase-first, before-owner or terminal")
	flags.BoolVar(&e.poison, "poison", false, "short for --route before-owner")
	flags.StringVar(&e.blank, "blank", "", "hide N timings of each impostor's entry: random:N, slowest:N or worst:N")
	flags.StringVar(&e.from, "from", "", "carry statistics over from the same people's old password in `OLD.csv`")
	flags.IntVar(&e.divisions, "divisions", detector.DefaultDivisions, "pnn: search `N` values of each smoothing factor")
	flags.BoolVar(&e.oneFactor, "one-factor", false, "pnn: use one smoothing factor for both classes")
	flags.StringVar(&e.scores, "scores", "", "write every score to `OUT.csv`")
	flags.StringVar(&e.logins, "logins", "", "daily: write every login to `OUT.csv`")
	flags.BoolVar(&e.intervals, "intervals", false, "give 95% intervals, by resampling people")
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
		saveOutput(e.logins, func(w io.Writer) error { return evaluate.WriteLogins(w, results) }),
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
		options.Enroll, options.EnrollOthers = e.enroll, e.enroll
	}
	if given("relearn") {
		options.Relearn = e.relearn
	}
	if given("every") {
		options.Every = e.every
	}
	if given("keys") && e.keys < 1 {
		return options, hint.New(fmt.Sprintf("cannot keep %d keys", e.keys), "give --keys 1 or more")
	}
	options.Subject, options.Keys = e.subject, e.keys
	options.PressesOnly, options.AlwaysPhrase, options.Intervals = e.pressesOnly, e.alwaysPhrase, e.intervals
	if e.logins != "" && options.Protocol != evaluate.Daily {
		return options, hint.New("only the daily protocol plays logins for --logins to write", "add --protocol daily")
	}
	if options.Route, err = e.chooseRoute(given); err != nil {
		return options, err
	}
	if options.Impostors, err = evaluate.ParseImpostors(e.impostors); err != nil {
		return options, err
	}
	if options.Blank, err = evaluate.ParseBlanking(e.blank); err != nil {
		return options, err
	}
	load := func(path string) (data *evaluate.Data) {
		if path != "" && err == nil {
			data, err = evaluate.Load(path)
		}
		return data
	}
	options.From, options.Phrase, options.Name = load(e.from), load(e.phrase), load(e.name)
	return options, err
}

func (e *evaluation) chooseRoute(given func(flag string) bool) (evaluate.Route, error) {
	switch {
	case e.poison && given("route"):
		return "", hint.New("--poison and --route both choose the impostors' route", "leave out one")
	case e.poison:
		return evaluate.BeforeOwner, nil
	}
	return config.OneOf("--route", e.route, evaluate.Routes)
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
	outputs := []string{e.scores, e.logins, e.report}
	for i, output := range outputs {
		if output != "" && slices.ContainsFunc(outputs[:i], func(other string) bool { return filepath.Clean(other) == filepath.Clean(output) }) {
			return hint.New(output+" is named for two of --scores, --logins and --report", "give each its own file")
		}
		target, err := os.Stat(output)
		if err == nil && slices.ContainsFunc(append([]string{e.from, e.phrase, e.name}, files...), func(file string) bool {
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
