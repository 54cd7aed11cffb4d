package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"keyrhythm/cli/chart"
	"keyrhythm/cli/terminal"
	"keyrhythm/detector"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

func tryCommand() *cobra.Command {
	var hide bool
	command := &cobra.Command{
		Use:   "try",
		Short: "See it work in this terminal, with no root, daemon or set-up",
		Long: `Type a phrase ten times, then hand the keyboard to a friend. Each further entry
is scored, and drawn beside your usual rhythm. Nothing is saved or sent.`,
		Example: "  keyrhythm try",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !terminal.Available() {
				return terminal.ErrNoTerminal
			}
			standard, _ := detector.ByName(detector.Default)
			t := tryout{
				out:    command.OutOrStdout(),
				colour: chart.Colour(os.Stdout),
				hide:   hide,
				policy: policy.Policy{Detector: standard, Strictness: policy.Lenient},
			}
			if err := t.learn(); err != nil {
				return err
			}
			return t.challenge()
		},
	}
	command.Flags().BoolVar(&hide, "hide", false, "show dots in place of the phrase")
	return command
}

// tryout is one run of "keyrhythm try". It judges as a login at a terminal does,
// but each entry by itself, since two people take turns. With no retries to make
// up for a miss, it is lenient.
type tryout struct {
	out          io.Writer
	colour, hide bool
	policy       policy.Policy
	history      policy.History
	phrase       string
	usual        rhythm.Entry
}

func (t *tryout) say(ink chart.Ink, line string) {
	_, _ = fmt.Fprintln(t.out, ink.Paint(line, t.colour))
}

func (t *tryout) shown(r rune) rune {
	if t.hide {
		return '•'
	}
	return chart.Printable(r)
}

func (t *tryout) learn() error {
	t.say(chart.Bold, "Type a phrase ten times, at your usual pace.")
	t.say(chart.Faint, "Pick one that your fingers know, such as your full name. Longer is better.")
	if !t.hide {
		t.say(chart.Faint, "It will be shown, so do not use a real password.")
	}
	t.say(chart.Faint, "")

	var entries []rhythm.Entry
	for len(entries) < policy.EnrollmentSize {
		progress := strings.Repeat("●", len(entries)) + strings.Repeat("○", policy.EnrollmentSize-len(entries))
		prompt := fmt.Sprintf("%s Entry %2d of %d: ", progress, len(entries)+1, policy.EnrollmentSize)
		text, entry, err := terminal.ReadShown(prompt, t.shown)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			t.phrase = string(text)
		}
		if objection := t.objection(string(text), entry); objection != "" {
			t.say(chart.Yellow, "  "+objection)
			continue
		}
		entries = append(entries, entry)
	}
	t.policy.Learn(&t.history, policy.Terminal, entries...)
	t.usual = chart.Usual(entries)
	return nil
}

// objection says why a line cannot be enrolled, or returns "".
func (t *tryout) objection(text string, entry rhythm.Entry) string {
	if text != t.phrase {
		return tryTypo
	}
	if length := utf8.RuneCountInString(text); length < rhythm.MinLength || length > rhythm.MaxLength {
		return fmt.Sprintf("A phrase takes %d to %d characters; that has %d.", rhythm.MinLength, rhythm.MaxLength, length)
	}
	if reason := policy.Screen(&t.history, entry); reason != policy.Match {
		return tryVerdict(reason) + " Type it again."
	}
	return ""
}

const tryTypo = "That is not the same phrase, so it does not count."

func tryVerdict(reason policy.Reason) string {
	switch reason {
	case policy.Match:
		return "That is your rhythm."
	case policy.TooLittle:
		return "Corrections left too little to time."
	case policy.Paste:
		return "That was pasted, and a paste has no rhythm."
	case policy.Regular:
		return "That was as even as a machine."
	case policy.Replay:
		return "That was an exact copy of an earlier entry."
	default:
		return "That is not your rhythm."
	}
}

func (t *tryout) challenge() error {
	t.say(chart.Bold, "\nLearned. Type it once more, then hand the keyboard to a friend.")
	t.say(chart.Faint, "Each bar is the time from one key to the next. An empty line ends.")
	var points []chart.Point
	for {
		t.say(chart.Faint, "")
		label := fmt.Sprintf("Try %d", len(points)+1)
		text, entry, err := terminal.ReadShown(label+": ", t.shown)
		switch {
		case err != nil && !errors.Is(err, terminal.ErrInterrupted):
			return err
		case len(text) == 0:
			t.sumUp(points)
			return nil
		case string(text) != t.phrase:
			t.say(chart.Yellow, "  "+tryTypo)
			continue
		}
		verdict := t.policy.Judge(&t.history, policy.Streak{}, entry, policy.Terminal)
		if verdict.Accepted() {
			t.policy.Learn(&t.history, policy.Terminal, entry)
		}
		t.draw(entry, verdict)
		points = append(points, chart.Point{
			Label: label, Score: verdict.Score, Threshold: verdict.Threshold, Accepted: verdict.Accepted(),
		})
	}
}

func (t *tryout) draw(entry rhythm.Entry, verdict policy.Verdict) {
	comparison := chart.Comparison{
		Keys:  []rune(strings.ReplaceAll(strings.Map(t.shown, t.phrase), " ", "␣") + "↵"),
		Usual: t.usual,
		This:  entry,
	}
	comparison.Draw(t.out, t.colour)
	ink, outcome := chart.Red, "✗ Rejected."
	if verdict.Accepted() {
		ink, outcome = chart.Green, "✓ Accepted."
	}
	t.say(ink, fmt.Sprintf("  %s %s Score %.2f; the limit is %.2f.",
		outcome, tryVerdict(verdict.Reason), verdict.Score, verdict.Threshold))
	t.say(chart.Faint, "    "+comparison.Summary())
}

func (t *tryout) sumUp(points []chart.Point) {
	chart.Scores(t.out, points, t.colour)
	t.say(chart.Faint, "\nA terminal shows only when keys go down. At a real keyboard keyrhythm also sees\n"+
		"how long each is held, and it learns from every login. Nothing was saved.")
	t.say(chart.Bold, "To protect an account: sudo keyrhythm enroll USER")
}
