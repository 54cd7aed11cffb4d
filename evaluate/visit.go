package evaluate

import (
	"slices"

	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// visit is one person at a prompt, who types their moments in turn until they
// are let in, the account locks or they have none left. It is a policy.Conversation.
type visit struct {
	login    policy.Login // as each conversation starts
	standing policy.Standing
	path     policy.Path
	moments  []moment

	pastes      bool
	hidesName   bool
	withPresses bool // the keyboard also teaches the terminal's history
	phraseFirst bool // the phrase is typed unasked, before each password

	evidence policy.Evidence
	typed    [len(texts)]int // entries of each text
	ranOut   bool

	earlier, last []policy.Sample // of the conversations that were refused, and of the latest
}

// outcome is how a visit ended.
type outcome struct {
	typist             int32 // in Result.typists
	passwords, phrases uint8
	passed, locked     bool // if neither, the rows ran out
}

func (o outcome) entries() int { return int(o.passwords + o.phrases) }

// logIn starts the login again after each refusal, as a person would.
func (v *visit) logIn(typist int) outcome {
	passed, locked := false, false
	for progress := true; progress && !passed && !locked && !v.ranOut; {
		before := v.standing.Streaks.Rejections()
		passed, locked = v.converse(), v.standing.Streaks[v.path].Locked
		progress = v.standing.Streaks.Rejections() > before
	}
	return outcome{int32(typist), uint8(v.typed[policy.Password]), uint8(v.typed[policy.Phrase]), passed, locked}
}

// converse holds one conversation, and reports whether the typing passed.
func (v *visit) converse() bool {
	login := v.login
	switch {
	case v.pastes:
		v.evidence = policy.Evidence{Path: v.path, Missing: policy.NoTyping}
	case v.path == policy.Terminal && login.CanAsk: // as with "keyrhythm ssh"
		login.PasswordTimed, v.evidence = true, policy.Evidence{Path: v.path, Missing: policy.NotYetTimed}
	case v.phraseFirst:
		v.evidence = v.enter(policy.Name, policy.Phrase, policy.Password)
	default:
		v.evidence = v.enter(policy.Name, policy.Password)
	}
	step := login.Run(v)
	v.earlier, v.last = append(v.earlier, v.last...), login.Samples()
	return step.Action == policy.Accept
}

// Consider implements policy.Conversation.
func (v *visit) Consider(decide func(policy.Standing, policy.Evidence) policy.Step) policy.Step {
	return decide(v.standing, v.evidence)
}

// Ask implements policy.Conversation. Nobody gives a code here: the game counts a locked account as needing one.
func (v *visit) Ask(step policy.Step) {
	switch step.Request {
	case policy.ForPassword:
		v.evidence = v.enter(policy.Password)
	case policy.ForPhrase:
		v.evidence = v.enter(policy.Phrase)
	case policy.ForCode, policy.ForOldPassword:
		v.evidence = policy.Evidence{Path: v.path, Missing: policy.Declined}
	}
}

// enter types the next entry of each text. Only a keyboard sees the name.
func (v *visit) enter(wanted ...policy.Text) policy.Evidence {
	evidence := policy.Evidence{Path: v.path}
	for _, text := range wanted {
		if v.typed[text] == len(v.moments) {
			v.ranOut = true
			return policy.Evidence{Path: v.path, Missing: policy.Declined}
		}
		entry := v.moments[v.typed[text]].entries[text]
		if entry != nil && (text != policy.Name || !v.hidesName && v.path == policy.Keyboard) {
			evidence.Samples = append(evidence.Samples, sampleOf(text, v.path, entry, v.withPresses))
			v.typed[text]++
		}
	}
	return evidence
}

func sampleOf(text policy.Text, path policy.Path, entry rhythm.Entry, withPresses bool) policy.Sample {
	sample := policy.Sample{Text: text, Path: path, Entry: entry}
	if withPresses {
		sample.Presses = entry.PressesOnly()
	}
	return sample
}

// teach has the profile learn from a visit that passed, but from no more than so many entries of each text.
func (v *visit) teach(most int) {
	var seen [len(texts)]int
	within := func(samples []policy.Sample) []policy.Sample {
		return slices.DeleteFunc(slices.Clone(samples), func(s policy.Sample) bool {
			seen[s.Text]++
			return seen[s.Text] > most
		})
	}
	earlier := within(v.earlier)
	v.login.Teach(v.standing.Profile, earlier, within(v.last))
}
