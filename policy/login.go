package policy

import (
	"cmp"
	"slices"
)

const (
	// quietRejections is how many rejections look like a wrong password, where there is no phrase to ask for.
	quietRejections = 2
	// maxUnusable is how many answers with nothing to score end a conversation.
	maxUnusable = 3
)

// Login is one conversation with someone who has given a password.
type Login struct {
	Policy
	Waiver        Reason // why the settings leave this login to the other modules, if they do
	Denied        bool   // the settings allow this caller no password login
	Observed      bool   // the outcome refuses nobody, so one try is judged by itself
	CanAsk        bool   // the caller can put a further question to the person
	CanTime       bool   // and the answer's typing can be timed
	PasswordTimed bool   // an ssh client has timed the password already, and sends that when asked
	Candid        bool   // even a first rejection says why
	NoCodes       bool   // the account has none yet
	MustEnroll    bool   // and has no typing to be judged by either
	AlwaysPhrase  bool
	Fallback      bool // another PAM module takes over where there is doubt

	asked, unusable int
	askedForCode    bool
	gavePhrase      bool
	passwordUseless bool // it was pasted, say, so typing it again would not help
	samples         []Sample
	deferred        []score
}

// Standing is what is known of the account. Other logins may change it between steps.
type Standing struct {
	Profile *Profile // as much of it as could be decrypted
	Streaks *Streaks

	RightPassword bool   // it decrypts the profile, or an earlier module has checked it
	Obstacle      Reason // why no typing can be judged, if none can
	NoPassword    Reason // why the password's typing cannot be, though the phrase's can
	Grant         bool   // root has granted one login
	ScreenUnlock  bool   // the owner has asked at a console for one unlock
}

// Evidence is what the person has just given.
type Evidence struct {
	Path    Path
	Samples []Sample // in the order typed
	Missing Reason   // why there is none
	Voucher Reason   // RecoveryCode, EscrowCode, OtherFactor, JustEnrolled or AlreadyPassed, once verified
}

// Action is what to do next.
type Action uint8

// The actions. The zero value refuses.
const (
	Refuse Action = iota
	Accept
	Waive    // the other modules decide
	HandOver // refuse, unless the next module's factor passes
	Ask
)

// Request is what to ask for. Whatever it is, the answer may be the phrase, the password or a code.
type Request uint8

// The requests.
const (
	ForPassword Request = iota + 1
	ForPhrase
	ForOldPassword
	ForCode
)

// Step is one decision in a login.
type Step struct {
	Action  Action
	Reason  Reason
	Request Request
	Path    Path
	Verdict *Verdict // if typing was scored
	Quiet   bool     // a refusal that is to look like a wrong password
}

// Conversation is the world outside a login.
type Conversation interface {
	// Consider calls decide with the account and the latest evidence, and records the step.
	// It returns that step, or a refusal if a code or grant that it accepts cannot be spent.
	Consider(decide func(Standing, Evidence) Step) Step
	// Ask puts the step's request to the person.
	Ask(Step)
}

// Run holds the conversation to its last step.
func (l *Login) Run(c Conversation) Step {
	for {
		step := c.Consider(l.decide)
		if step.Action != Ask {
			return step
		}
		c.Ask(step)
	}
}

// decide holds every way to be accepted.
func (l *Login) decide(s Standing, e Evidence) Step {
	end := func(action Action, reason Reason) Step { return Step{Action: action, Reason: reason, Path: e.Path} }
	switch {
	case l.Denied:
		return end(Refuse, RemoteDenied)
	case l.Waiver != "":
		return end(Waive, l.Waiver)
	case e.Voucher == AlreadyPassed:
		return end(Accept, AlreadyPassed)
	case !s.RightPassword:
		return end(Refuse, cmp.Or(s.Obstacle, WrongPassword))
	case e.Voucher != "":
		return end(Accept, e.Voucher)
	case l.MustEnroll:
		return end(Refuse, cmp.Or(s.Obstacle, MustEnroll))
	}

	step := l.judge(s, e)
	switch {
	case step.Reason == Match:
		step.Action = Accept
	case s.Grant:
		return end(Accept, Granted)
	case s.ScreenUnlock:
		return end(Accept, ScreenUnlock)
	default:
		if step.Verdict != nil && !l.Observed {
			s.Streaks.Set(e.Path, step.Verdict.Streak)
		}
		step = l.escalate(s, step)
	}
	return step
}

// judge scores the evidence together with the streak. The step's reason is Match only if that passes.
func (l *Login) judge(s Standing, e Evidence) Step {
	step := Step{Path: e.Path, Reason: s.Obstacle}
	streak := s.Streaks[e.Path]
	if l.Observed {
		streak = Streak{}
	}
	if streak.Locked {
		step.Reason = cmp.Or(step.Reason, Locked)
	}
	if step.Reason != "" {
		if e.Missing == WrongCode || e.Missing == TooManyCodes {
			step.Reason = e.Missing
		}
		return step
	}

	hasPhrase := s.Profile.CanJudge(Phrase, e.Path)
	var scores []score
	for _, sample := range e.Samples {
		// A history of a few entries is weak, so it serves only where there is no phrase to ask for.
		if scored, ok := l.scoreSample(s.Profile, sample, !hasPhrase || l.Observed); ok {
			scores = append(scores, scored)
		}
	}
	l.samples = append(l.samples, e.Samples...)
	scoredText := func(text Text) bool {
		return slices.ContainsFunc(scores, func(s score) bool { return s.text == text && s.screened == Match })
	}
	l.gavePhrase = l.gavePhrase || scoredText(Phrase)
	if l.asked == 0 && e.Missing != NotYetTimed || slices.ContainsFunc(e.Samples, func(s Sample) bool { return s.Text == Password }) {
		l.passwordUseless = !scoredText(Password)
	}
	if !slices.ContainsFunc(scores, func(s score) bool { return s.text != Name }) {
		step.Reason = cmp.Or(e.Missing, NoHistory)
		// An ssh client's timing costs the person nothing, and is how a new password is learned there.
		fetch := e.Missing == NotYetTimed && l.PasswordTimed && hasPhrase && s.NoPassword != Uncheckable
		if l.asked == 0 && !fetch || len(e.Samples) > 0 {
			step.Reason = cmp.Or(s.NoPassword, step.Reason)
		}
		return step
	}

	scores, l.deferred = append(l.deferred, scores...), nil
	verdict := l.weigh(streak, scores...)
	step.Reason, step.Verdict = verdict.Reason, &verdict
	switch {
	case verdict.Accepted() && l.AlwaysPhrase && hasPhrase && !l.Observed && !l.gavePhrase:
		l.deferred = scores // they are weighed with the phrase's, and are no rejection if none comes
		return Step{Path: e.Path, Reason: PhraseNeeded}
	case verdict.Reason == Mismatch && s.Profile.isNewKeyboard(e.Samples[len(e.Samples)-1]):
		step.Reason = NewKeyboard
	}
	return step
}

// escalate turns doubt into a request, or into the end of the conversation.
func (l *Login) escalate(s Standing, step Step) Step {
	if step.Verdict == nil && l.asked > 0 {
		l.unusable++
	}
	if step.Request = l.request(s, step); step.Request != 0 && (step.Request != ForCode || !l.NoCodes) {
		step.Action = Ask
		l.asked++
		l.askedForCode = l.askedForCode || step.Request == ForCode || step.Request == ForOldPassword
		return step
	}
	if l.Fallback && !l.Observed && step.Reason != TooFast {
		step.Action = HandOver
	}
	step.Quiet = l.isQuiet(s, step)
	return step
}

func (l *Login) isQuiet(s Standing, step Step) bool {
	return !l.Candid && step.Verdict != nil && s.Streaks.Rejections() <= quietRejections && !s.Profile.CanJudge(Phrase, step.Path)
}

// request is what to ask for next, or zero.
func (l *Login) request(s Standing, step Step) Request {
	gaveUp := slices.Contains([]Reason{Declined, Unanswered, NoTiming, BadTiming, WrongCode, TooManyCodes}, step.Reason)
	if !l.CanAsk || gaveUp || l.askedForCode || l.unusable == maxUnusable || l.Observed && step.Reason != NotYetTimed {
		return 0
	}
	streak := s.Streaks[step.Path]
	if s.Obstacle != "" || streak.Locked || !l.CanTime {
		return ForCode
	}
	hasPhrase := s.Profile.CanJudge(Phrase, step.Path)
	passwordServes := s.NoPassword == "" && !l.passwordUseless && s.Profile.has(Password, step.Path, !hasPhrase)
	switch {
	case step.Reason == NotYetTimed && (hasPhrase && l.PasswordTimed || !hasPhrase && passwordServes):
		return ForPassword
	case hasPhrase && l.Fallback && streak.Texts[Phrase].Count > 0 && l.asked > 0:
		return 0 // the other factor is quicker than more typing
	case hasPhrase && passwordServes && step.Reason != NotYetTimed && nextText(streak) == Password:
		return ForPassword
	case hasPhrase:
		return ForPhrase
	case l.Observed, l.isQuiet(s, step), l.asked > 0 && step.Verdict == nil:
		return 0
	case s.NoPassword == PasswordChanged:
		return ForOldPassword
	}
	return ForCode
}

// Samples returns all the typing that the login has been given.
func (l *Login) Samples() []Sample { return l.samples }
