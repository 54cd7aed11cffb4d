package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"keyrhythm/cli/chart"
	"keyrhythm/cli/terminal"
	"keyrhythm/detector"
	"keyrhythm/phrase"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

func tryCommand() *cobra.Command {
	var hide bool
	command := &cobra.Command{
		Use:   "try",
		Short: "See it work in this terminal, with no root, daemon or set-up",
		Long: `Type a made-up password ten times and, if you like, a phrase five times. Then log
in, and hand the keyboard to a friend. Each entry is drawn beside your usual rhythm,
and one that leaves doubt brings up the phrase. Nothing is saved or sent.`,
		Example: "  keyrhythm try",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !terminal.Available() {
				return terminal.ErrNoTerminal
			}
			t := tryout{out: command.OutOrStdout(), colour: chart.Colour(os.Stdout), hide: hide, readLine: terminal.ReadShown}
			return t.run()
		},
	}
	command.Flags().BoolVar(&hide, "hide", false, "show dots in place of what is typed")
	return command
}

// tryout is one run of "keyrhythm try": an enrollment and logins at a terminal, all in memory.
type tryout struct {
	out          io.Writer
	colour, hide bool
	readLine     func(prompt string, show func(rune) rune) ([]byte, rhythm.Entry, error)

	policy           policy.Policy
	profile          policy.Profile
	password, phrase string
	usual            map[policy.Text]rhythm.Entry
	points           []chart.Point
}

func (t *tryout) run() error {
	standard, _ := detector.ByName(detector.Default)
	// With no phrase, a login here has no second chance, so it is lenient.
	t.policy = policy.Policy{Detector: standard, Strictness: policy.Lenient}
	t.usual = map[policy.Text]rhythm.Entry{}

	t.say(chart.Bold, "Make up a password, and type it ten times at your usual pace.")
	t.say(chart.Faint, "Pick one that your fingers know, such as your full name. Longer is better.")
	if !t.hide {
		t.say(chart.Faint, "It will be shown, so do not use a real password.")
	}
	if err := t.enroll(policy.Password); err != nil {
		return err
	}

	t.phrase = phrase.Suggest([]byte(t.password))
	t.say(chart.Bold, "\nWhen a password's rhythm leaves doubt, a login asks for a phrase. It is no secret.")
	t.say(chart.Faint, "Type this one five times, or press Enter to go without. A few typos do not matter.")
	t.say(chart.Bold, "\n    "+t.phrase)
	if err := t.enroll(policy.Phrase); err != nil {
		return err
	}
	if t.phrase != "" {
		t.policy.Strictness = policy.Balanced
	}

	t.say(chart.Bold, "\nLearned. Log in with the password, then hand the keyboard to a friend.")
	t.say(chart.Faint, "Each bar is the time from one key to the next. An empty line ends.")
	if err := t.logins(); err != nil && !errors.Is(err, terminal.ErrInterrupted) {
		return err
	}

	chart.Scores(t.out, t.points, t.colour)
	t.say(chart.Faint, "\nA terminal shows only when keys go down. At a real keyboard keyrhythm also sees\n"+
		"how long each is held, and it learns from every login. Nothing was saved.")
	t.say(chart.Bold, "To protect an account: sudo keyrhythm enroll USER")
	return nil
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

// identifyText says which text a line is, and times it.
func (t *tryout) identifyText(line []byte, entry rhythm.Entry) (policy.Sample, bool) {
	if string(line) == t.password {
		return policy.Sample{Text: policy.Password, Path: policy.Terminal, Entry: entry, Characters: []rune(t.password)}, true
	}
	aligned, ok := rhythm.Align([]rune(string(line)), entry, []rune(t.phrase))
	return policy.Sample{Text: policy.Phrase, Path: policy.Terminal, Entry: aligned, Characters: []rune(t.phrase)}, ok
}

// enroll learns a text. The first entry chooses the password, and an empty one drops the phrase.
func (t *tryout) enroll(text policy.Text) error {
	t.say(chart.Faint, "")
	var samples []policy.Sample
	var entries []rhythm.Entry
	for size := text.EnrollmentSize(); len(samples) < size; {
		progress := strings.Repeat("●", len(samples)) + strings.Repeat("○", size-len(samples))
		line, entry, err := t.readLine(fmt.Sprintf("%s Entry %2d of %d: ", progress, len(samples)+1, size), t.shown)
		switch {
		case err != nil:
			return err
		case text == policy.Password && len(samples) == 0:
			t.password = string(line)
		case text == policy.Phrase && len(line) == 0:
			t.phrase = ""
			return nil
		}
		sample, ok := t.identifyText(line, entry)
		if !ok || sample.Text != text {
			t.say(chart.Yellow, "  "+notTheSame(text))
		} else if length := len(sample.Entry) - 1; length < rhythm.MinLength || length > rhythm.MaxLength {
			t.say(chart.Yellow, fmt.Sprintf("  A password takes %d to %d characters; that has %d.", rhythm.MinLength, rhythm.MaxLength, length))
		} else if reason := policy.Screen(nil, sample.Entry); reason != policy.Match {
			t.say(chart.Yellow, "  "+tryVerdict(reason)+" Type it again.")
		} else {
			samples, entries = append(samples, sample), append(entries, sample.Entry)
		}
	}
	t.policy.Enroll(&t.profile, samples...)
	t.usual[text] = chart.Usual(entries)
	return nil
}

func textName(text policy.Text) string {
	if text == policy.Phrase {
		return "phrase"
	}
	return "password"
}

func notTheSame(text policy.Text) string {
	return "That is not the same " + textName(text) + ", so it does not count."
}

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
		return "That is not your usual rhythm."
	}
}

// logins holds one login after another. Two people take turns, so no rejection carries over to the next.
func (t *tryout) logins() error {
	for number := 1; ; number++ {
		t.say(chart.Faint, "")
		c := tryConversation{tryout: t, label: fmt.Sprintf("Login %d", number)}
		if c.read(c.label+": ", policy.Password); len(c.evidence.Samples) == 0 {
			return c.err
		}
		d := policy.Login{Policy: t.policy, CanAsk: true}.Run(&c)
		switch {
		case c.err != nil:
			return c.err
		case d.Action == policy.Accept:
			t.policy.Teach(&t.profile, d.Learn)
			t.say(chart.Green, "  ✓ Accepted.")
		default:
			t.say(chart.Red, "  ✗ Rejected.")
		}
	}
}

// tryConversation is the policy.Conversation of one login.
type tryConversation struct {
	*tryout
	label    string
	streaks  policy.Streaks
	evidence policy.Evidence
	err      error
}

func (c *tryConversation) Consider(decide func(policy.Facts, policy.Evidence) policy.Decision) policy.Decision {
	d := decide(policy.Facts{Profile: &c.profile, Streaks: c.streaks, SealOpened: true, CanTime: true, Learns: true}, c.evidence)
	if c.streaks = d.Streaks; d.Verdict != nil {
		c.draw(c.evidence.Samples[0], *d.Verdict)
	}
	return d
}

func (c *tryConversation) Ask(d policy.Decision) {
	switch d.Request {
	case policy.ForPhrase:
		c.say(chart.Bold, "  To confirm that it is you, type: "+c.phrase)
		c.read("  Phrase (Enter gives up): ", policy.Phrase)
	case policy.ForPassword, policy.ForPasswordOrCode:
		c.read("  Password again (Enter gives up): ", policy.Password)
	default:
		c.say(chart.Faint, "  A real login would now take only a recovery code.")
		c.decline()
	}
}

func (c *tryConversation) decline() {
	c.evidence = policy.Evidence{Path: policy.Terminal, Missing: policy.Declined}
}

// read prompts until it has evidence or the person gives up. As at a real
// login, the password may be given where the phrase was asked for.
func (c *tryConversation) read(prompt string, asked policy.Text) {
	for {
		line, entry, err := c.readLine(prompt, c.shown)
		if len(line) == 0 {
			c.err = err
			c.decline()
			return
		}
		if sample, ok := c.identifyText(line, entry); ok && (sample.Text == asked || sample.Text == policy.Password) {
			c.evidence = policy.Evidence{Path: policy.Terminal, Samples: []policy.Sample{sample}}
			return
		}
		c.say(chart.Yellow, "  "+notTheSame(asked))
	}
}

func (c *tryConversation) draw(sample policy.Sample, verdict policy.Verdict) {
	keys := c.phrase
	if sample.Text == policy.Password {
		keys = strings.Map(c.shown, c.password)
	}
	comparison := chart.Comparison{
		Keys:  []rune(strings.ReplaceAll(keys, " ", "␣") + "↵"),
		Usual: c.usual[sample.Text],
		This:  sample.Entry,
	}
	comparison.Draw(c.out, c.colour)
	c.say(chart.Faint, "  "+comparison.Summary())

	ink, words := chart.Yellow, tryVerdict(verdict.Reason)
	if verdict.Accepted() {
		ink = chart.Green
	} else if verdict.Reason == policy.Mismatch && verdict.Score <= verdict.Threshold {
		words = "That is close, but doubt remains."
	}
	c.say(ink, fmt.Sprintf("  %s Score so far %.2f; the limit is %.2f.", words, verdict.Combined, verdict.Threshold))
	c.points = append(c.points, chart.Point{
		Label: c.label + ", " + textName(sample.Text),
		Score: verdict.Combined, Threshold: verdict.Threshold, Accepted: verdict.Accepted(),
	})
}
