package policy

import (
	"slices"
	"time"
)

// shortlyBefore is how long before a pass an entry may have been typed, and still be learned.
// Whoever typed an earlier one may have left the prompt to the owner.
const shortlyBefore = 45 * time.Second

// Effects is all that a decision changes. A code that it accepts is spent first, or it is a refusal.
type Effects struct {
	Streaks Streaks  // as they now stand
	Learn   []Sample // for Teach
	Seal    SealChange
	Outcome Outcome // of the whole login, once that is known
	Warn    bool    // the owner is to hear that her password was typed in another rhythm
}

// SealChange is what becomes of the seal.
type SealChange uint8

// The changes to a seal.
const (
	KeepSeal     SealChange = iota
	DropOldSeal             // this password has passed, so the one before it is dead
	AddEmptySeal            // under this password, for setup to fill
)

// Outcome is how a whole login went, or would have.
type Outcome string

// The outcomes.
const (
	PassedAtOnce Outcome = "p"
	AskedForMore Outcome = "a"
	Recovered    Outcome = "c"
	Refused      Outcome = "r"
)

type typedAt struct {
	Evidence
	uptime time.Duration
}

func (l Login) addEffects(d *Decision, f Facts) {
	confirmed := l.Privileged && f.PasswordClaimed
	// A wrong stack may pass on a wrong password, and any program can claim a right one.
	if d.Action == Ask || d.Action == Waive || d.Reason == AlreadyPassed || !f.SealOpened && !confirmed && d.Action != Accept {
		return
	}
	d.Outcome = l.outcome(d, f)
	d.Warn = d.Action != Accept && d.Progress.failed && !l.Observed
	if d.Action == Accept && !l.Observed && (d.Reason != OtherFactor || l.Privileged) {
		d.Streaks.pass(d.Path)
	}
	switch {
	case d.Reason == Match && f.Learns && (f.SealOpened || confirmed):
		d.Learn = d.Progress.recentSamples(d.Path, f)
		if confirmed && !f.PasswordChanged && f.NoPassword == "" {
			d.Seal = DropOldSeal
		}
	case confirmed && !f.SealOpened && f.PasswordChanged && (d.Action == Accept || l.Observed):
		d.Seal = AddEmptySeal
	}
}

func (l Login) outcome(d *Decision, f Facts) Outcome {
	asked := slices.ContainsFunc(d.Progress.asked, func(why Reason) bool { return why != NotYetTimed }) || len(d.Progress.asked) > 1
	switch {
	case d.Reason.IsRecovery():
		return Recovered
	case d.Action == Accept && asked:
		return AskedForMore
	case d.Action == Accept:
		return PassedAtOnce
	case !l.Observed:
		return Refused
	case d.Verdict == nil && d.Path == Terminal:
		return "" // it was not timed
	// The phrase makes up for one bad entry, but not for a rhythm that has gone.
	case f.Profile.CanJudge(Phrase, d.Path) && (d.Verdict == nil || !f.Doubted):
		return AskedForMore
	}
	return Refused
}

// recentSamples is what a match teaches. Only the phrase can speak for an earlier try that did not pass.
func (p Progress) recentSamples(path Path, f Facts) (samples []Sample) {
	for i, typed := range p.typed {
		if f.Uptime-typed.uptime > shortlyBefore || p.valid[Phrase] == 0 && i < len(p.typed)-1 {
			continue
		}
		if path == Keyboard {
			samples = append(samples, typed.Unjudged...)
		}
		samples = append(samples, typed.Samples...)
	}
	// A history would make a password count that cannot be checked.
	return slices.DeleteFunc(samples, func(s Sample) bool { return s.Text == Password && f.NoPassword == Uncheckable })
}
