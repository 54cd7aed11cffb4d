package daemon

import (
	"errors"
	"fmt"
	"time"

	"keyrhythm/policy"
	"keyrhythm/profile"
)

// wayOut follows a refusal of an enforced account: it says why, and takes
// root's grant, a recovery code or, for a stale seal, the old password.
func (a *attempt) wayOut(found finding) finding {
	refusal := refusals[found.reason]
	// The CLI's password has passed no stack, so it must at least have opened the seal.
	offered := refusal.wayOut && (a.purpose == toLogIn || a.secret != nil)
	if offered && a.hasGrant() && found.reason != tooFast {
		return a.letIn(found, granted)
	}
	if code, ok := profile.ParseCode(found.answer); ok && !samePassword(found.answer, a.password) {
		return a.tryCode(found, code)
	}
	if a.purpose == toLogIn && found.verdict != nil && a.record.Rejections() <= quietRejections {
		return found
	}
	a.release()
	a.warn(refusal.why)
	if !offered || found.reason == noTiming || a.caller.scripted() && !a.caller.terminal {
		return found
	}

	answer, err := a.askWayOut(found.reason)
	code, isCode := profile.ParseCode(answer.text)
	switch {
	case err != nil, len(answer.text) == 0, samePassword(answer.text, a.password):
		// Some clients answer every prompt with the password. That is no try at a code.
		return found
	case found.reason == staleSeal && (!isCode || !a.codes.Has(a.owner.Name, code)):
		return a.tryOldPassword(answer)
	}
	return a.tryCode(found, code)
}

func (a *attempt) askWayOut(why reason) (line, error) {
	const prompt = "Recovery code (Enter to skip): "
	switch {
	case why == staleSeal:
		if a.caller.local {
			a.capture.Forget() // or the new password's keys could pass for the old one's
		}
		return a.askTimed("Old password or recovery code: ", unhurried)
	case a.caller.scripted():
		return a.askTimed(prompt, unhurried)
	}
	return a.ask(prompt)
}

// hasGrant is true only for a password that a privileged stack has checked.
func (a *attempt) hasGrant() bool {
	return a.unlock != nil && a.record != nil && time.Now().Before(a.record.GrantedUntil) && a.caller.trusted && a.forwarded
}

func (a *attempt) refuse(found finding) finding {
	a.recordRefusal(found)
	a.release()
	a.warn(refusals[found.reason].why)
	return found
}

func (a *attempt) tryCode(found finding, code profile.Digest) finding {
	from := a.caller.source(a.owner.Name)
	if allowed, news := a.codeTries.take(from); !allowed {
		return a.refuse(finding{reason: tooManyCodes, echo: !news})
	}
	a.hold()
	left, err := a.codes.Spend(a.owner.Name, code)
	switch {
	case errors.Is(err, profile.ErrNoSuchCode):
		return a.refuse(finding{reason: wrongCode})
	case err != nil:
		logFault(err)
		return a.refuse(finding{reason: codeNotSaved})
	}
	a.codeTries.refund(from)
	a.inform(fmt.Sprintf(`recovery code accepted, %d left; "keyrhythm recovery" issues new ones`, left))
	return a.letIn(found, recoveryCode)
}

// letIn passes a caller for whom a code or root vouches, and repairs what refused them.
func (a *attempt) letIn(found finding, by reason) finding {
	found.reason = by
	if a.secret == nil {
		a.open()
	}
	if a.record != nil {
		a.record.Streaks, a.record.GrantedUntil = [2]policy.Streak{}, time.Time{}
		a.save()
		if a.record.Identity != a.target {
			logFault(a.rebind(a.record, a.target))
			a.owner = a.record.Identity
			a.open()
		}
	}
	if a.purpose != toLogIn {
		return found
	}
	path := policy.Terminal
	if a.caller.keyboardOnly() || a.caller.local && found.path == policy.Keyboard {
		path = policy.Keyboard
	}
	a.relearning.start(a.relearnKey(path))
	if a.record != nil {
		a.inform(fmt.Sprintf("for an hour, up to %d logins from here will pass and teach your profile your typing", relearnEntries))
	}
	if a.record != nil && a.secret == nil && a.forwarded {
		// Nothing can be carried over from a seal that will not open.
		a.adopt(&profile.Secret{}, lesson{})
	}
	return found
}

// tryOldPassword reseals the profile if the password that sealed it is typed in the owner's rhythm.
func (a *attempt) tryOldPassword(old line) finding {
	current := a.password
	a.usePassword(old.text)
	a.typed, a.forwarded = old, false
	found := a.check()
	if !found.reason.passes() {
		return a.refuse(found)
	}
	a.attempts.refund(a.caller.source(a.owner.Name))
	a.record.Streaks[found.path] = policy.Streak{}
	a.changeTo(current, lesson{})
	// The entry was of the old password, so it teaches nothing.
	return finding{reason: found.reason, typing: typing{keyboard: found.keyboard}}
}
