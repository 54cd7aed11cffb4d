package policy

import (
	"cmp"
	"slices"
)

// maxUnusable is how many answers with nothing to score end a conversation.
const maxUnusable = 3

// Decide takes one step of a login. It holds the four ways to be accepted, and changes nothing.
func (l Login) Decide(sofar Progress, f Facts, e Evidence) Decision {
	d := Decision{Path: e.Path, Streaks: f.Streaks, Progress: sofar}
	switch {
	case l.Denied:
		d.Reason = RemoteDenied
	case l.Waiver != "":
		d.Action, d.Reason = Waive, l.Waiver
	case f.Blocker == Replaced:
		d.Reason = Replaced
	case e.OtherProof == AlreadyPassed:
		d.Action, d.Reason = Accept, AlreadyPassed
	case !f.SealOpened && !f.PasswordClaimed:
		d.Reason = cmp.Or(f.Blocker, WrongPassword)
	case e.OtherProof == OtherFactor, e.OtherProof.IsCode():
		d.Action, d.Reason = Accept, e.OtherProof
	default:
		if l.judge(&d, f, e); d.Verdict != nil && d.Verdict.Accepted() {
			d.Action = Accept
		} else {
			l.escalate(&d, f)
		}
	}
	d.Cause = d.cause(sofar)
	l.addEffects(&d, f)
	return d
}

// judge scores the evidence together with the streak. The reason is Match only if that passes.
func (l Login) judge(d *Decision, f Facts, e Evidence) {
	sofar, streak := &d.Progress, f.Streaks[e.Path]
	if l.Observed {
		streak = Streak{}
	}
	if d.Reason = f.Blocker; streak.Locked {
		d.Reason = cmp.Or(d.Reason, Locked)
	}
	// An unprivileged caller's word that its factor passed clears nothing, so its tries stop short of a lock.
	if l.Fallback && !l.Privileged && !l.Observed && f.Streaks.TriesLeft(e.Path) <= reservedTries {
		d.Reason = cmp.Or(d.Reason, FactorNeeded)
	}
	if d.Reason != "" {
		if e.Missing == WrongCode || e.Missing == TooManyCodes {
			d.Reason = e.Missing
		}
		return
	}

	hasPhrase, first, before := f.Profile.CanJudge(Phrase, e.Path), len(sofar.asked) == 0, sofar.valid
	var scores []score
	for _, sample := range e.Samples {
		// A history of a few entries is weak, so it serves only where there is no phrase to ask for.
		if scored, ok := l.scoreSample(f.Profile, sample, !hasPhrase || l.Observed); ok {
			if scores = append(scores, scored); scored.valid() {
				sofar.valid[scored.text]++
			}
		}
	}
	sofar.typed = append(slices.Clip(sofar.typed), typedAt{e, f.Uptime})
	if first && e.Missing != NotYetTimed || slices.ContainsFunc(e.Samples, func(s Sample) bool { return s.Text == Password }) {
		sofar.passwordUseless = sofar.valid[Password] == before[Password]
	}
	if !slices.ContainsFunc(scores, func(s score) bool { return s.text != Name }) {
		d.Reason = cmp.Or(e.Missing, NoHistory)
		// An ssh client's timing costs the person nothing, and is how a new password is learned there.
		fetch := e.Missing == NotYetTimed && l.PasswordTimed && hasPhrase && f.NoPassword != Uncheckable
		if first && !fetch || len(e.Samples) > 0 {
			d.Reason = cmp.Or(f.NoPassword, d.Reason)
		}
		return
	}

	scores, sofar.deferred = slices.Concat(sofar.deferred, scores), nil
	verdict := weigh(streak, scores...)
	if needed := l.stillNeeded(sofar.valid, f, e.Path); verdict.Accepted() && needed != "" {
		d.Reason, sofar.deferred = needed, scores // they are no rejection if nothing more comes
		return
	}
	d.Reason, d.Verdict = verdict.Reason, &verdict
	sofar.failed = sofar.failed || slices.Contains([]Reason{Mismatch, Regular, Replay}, verdict.Reason)
	if verdict.Reason == Mismatch && f.Profile.isNewKeyboard(e.Samples[len(e.Samples)-1]) {
		d.Reason = NewKeyboard
	}
	if !verdict.Accepted() && !l.Observed {
		d.Streaks.reject(e.Path, verdict.Streak)
	}
}

// stillNeeded names the entry that a pass has to wait for, if there is one. One lucky pass at a terminal
// could be made permanent by a command, so that takes both texts, or the only one twice.
func (l Login) stillNeeded(valid [textCount]int, f Facts, path Path) Reason {
	hasPhrase, both := f.Profile.CanJudge(Phrase, path), l.Authorizes && path == Terminal
	switch {
	case l.Observed:
	case hasPhrase && valid[Phrase] == 0 && (l.AlwaysPhrase || both):
		return PhraseNeeded
	case both && valid[Password] == 0 && f.Profile.CanJudge(Password, path), both && !hasPhrase && valid[Password] < 2:
		return PasswordNeeded
	case both && valid[Password]+valid[Phrase] < 2:
		return PhraseNeeded
	}
	return ""
}

// escalate turns doubt into a request, or into the end of the conversation.
func (l Login) escalate(d *Decision, f Facts) {
	sofar := &d.Progress
	if d.Verdict == nil && len(sofar.asked) > 0 {
		sofar.unusable++
	}
	if d.Request = l.request(d, f); d.Request != 0 {
		d.Action, sofar.asked = Ask, append(slices.Clip(sofar.asked), d.Reason)
		sofar.askedForCode = d.Request != ForPassword && d.Request != ForPhrase
	} else if l.Fallback && !l.Observed && d.Reason != TooFast {
		d.Action = HandOver
	}
}

// request is what to ask for next, or zero.
func (l Login) request(d *Decision, f Facts) Request {
	sofar, streak, asked := &d.Progress, d.Streaks[d.Path], len(d.Progress.asked) > 0
	gaveUp := slices.Contains([]Reason{Declined, Unanswered, NoTiming, BadTiming, WrongCode, TooManyCodes, FactorNeeded}, d.Reason)
	exhausted := sofar.askedForCode && d.Reason != PhraseNeeded && d.Reason != PasswordNeeded || sofar.unusable == maxUnusable
	if !l.CanAsk || gaveUp || exhausted || l.Observed && d.Reason != NotYetTimed {
		return 0
	}
	if f.Blocker != "" || streak.Locked || !f.CanTime {
		return ForCode
	}
	hasPhrase := f.Profile.CanJudge(Phrase, d.Path)
	passwordServes := f.NoPassword == "" && !sofar.passwordUseless && f.Profile.has(Password, d.Path, !hasPhrase)
	switch {
	case d.Reason == PasswordNeeded, d.Reason == NotYetTimed && (hasPhrase && l.PasswordTimed || !hasPhrase && passwordServes):
		return ForPassword
	case d.Reason == PhraseNeeded:
		return ForPhrase
	case hasPhrase && l.Fallback && streak.Texts[Phrase].Count > 0 && asked:
		return 0 // the other factor is quicker than more typing
	case hasPhrase && passwordServes && d.Reason != NotYetTimed && nextText(streak) == Password:
		return ForPassword
	case hasPhrase:
		return ForPhrase
	case l.Observed, asked && d.Verdict == nil:
		return 0
	case f.NoPassword == PasswordChanged:
		return ForOldPassword
	case d.Verdict != nil, d.Reason == NoTyping:
		return ForPasswordOrCode
	}
	return ForCode
}

func (d *Decision) cause(before Progress) Reason {
	switch {
	case d.Streaks[d.Path].Locked && (d.Verdict != nil || d.Reason == Declined) && d.Action != Accept:
		return Locked
	case d.Reason != Declined || len(before.asked) == 0:
		return d.Reason
	case before.asked[len(before.asked)-1] == NotYetTimed:
		return Unanswered
	}
	return before.asked[len(before.asked)-1]
}
