package evaluate

import (
	"slices"

	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// visit is one person at a prompt, who types their moments in turn until they
// are let in, the account locks or they have none left. It is a policy.Conversation.
type visit struct {
	*experiment
	login   policy.Login // as each conversation starts
	facts   policy.Facts
	path    policy.Path
	moments []moment

	pastes      bool
	hidesName   bool
	withPresses bool // the keyboard also teaches the terminal's history
	phraseFirst bool // the phrase is typed unasked, before each password

	evidence policy.Evidence
	typed    [len(texts)]int // entries of each text
	ranOut   bool
	learn    []policy.Sample // of the conversation that passed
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
		before := v.facts.Streaks.Rejections()
		passed, locked = v.converse(), v.facts.Streaks[v.path].Locked
		progress = v.facts.Streaks.Rejections() > before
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
	d := login.Run(v)
	v.learn = d.Learn
	return d.Action == policy.Accept
}

// Consider implements policy.Conversation.
func (v *visit) Consider(decide func(policy.Facts, policy.Evidence) policy.Decision) policy.Decision {
	d := decide(v.facts, v.evidence)
	v.facts.Streaks = d.Streaks
	return d
}

// Ask implements policy.Conversation. Nobody gives a code here: the game counts a locked account as needing one.
func (v *visit) Ask(d policy.Decision) {
	switch d.Request {
	case policy.ForPassword, policy.ForPasswordOrCode:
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
			evidence.Samples = append(evidence.Samples, v.sampleOf(text, v.path, entry, v.withPresses))
			v.typed[text]++
		}
	}
	return evidence
}

func (e *experiment) sampleOf(text policy.Text, path policy.Path, entry rhythm.Entry, withPresses bool) policy.Sample {
	sample := policy.Sample{Text: text, Path: path, Entry: entry, Characters: e.characters[text]}
	if withPresses {
		sample.Presses = entry.PressesOnly()
	}
	return sample
}

// teach has the profile learn from a visit that passed, but only from so many of its first moments.
func (v *visit) teach(most int) {
	first := v.moments[:min(most, len(v.moments))]
	v.login.Teach(v.facts.Profile, slices.DeleteFunc(v.learn, func(s policy.Sample) bool {
		return !slices.ContainsFunc(first, func(m moment) bool { return m.entries[s.Text] != nil && &m.entries[s.Text][0] == &s.Entry[0] })
	}))
}
