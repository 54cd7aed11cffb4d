package daemon

import (
	"cmp"
	"fmt"
	"time"

	"keyrhythm/policy"
	"keyrhythm/profile"
)

func (a *attempt) recordRefusal(found finding) {
	if found.echo {
		return
	}
	a.hold()
	a.note(found)
	if a.record == nil {
		return
	}
	if a.counts() && found.verdict != nil {
		a.record.Streaks[found.path] = found.verdict.Streak
	}
	rightPassword := a.secret != nil || a.forwarded && a.caller.trusted
	if a.counts() && rightPassword {
		a.untold = cmp.Or(a.untold, new(a.record.Untold))
		a.record.Untold = profile.Untold{Count: a.record.Untold.Count + 1, Last: time.Now(), Service: a.caller.service}
	}
	// An observed try was let in, so whatever follows it is no retry.
	if a.counts() && a.purpose == toLogIn && found.verdict != nil && found.verdict.Reason == policy.Mismatch {
		a.tries.add(a.prompt(), found.typing)
	}
	a.save()
}

func (a *attempt) tellUntold() {
	if a.hold(); a.record == nil || a.stance != profile.Enforce {
		return
	}
	if untold := cmp.Or(a.untold, &a.record.Untold); untold.Count > 0 {
		a.inform(fmt.Sprintf("your correct password was rejected %s, most recently at %s (%s)",
			count(untold.Count, "time"), untold.Last.Local().Format(timeLayout), untold.Service))
	}
	if a.caller.trusted { // a locker may not have shown it
		a.record.Untold = profile.Untold{}
	}
}

// conclude records a pass or a skip, and learns from it.
func (a *attempt) conclude(found finding) {
	defer found.wipe()
	a.hold()
	a.note(found)
	if a.record == nil || found.reason.skips() || a.secret == nil {
		a.save()
		return
	}
	if found.verdict != nil && a.counts() {
		a.record.Streaks[found.path] = policy.Streak{}
	}
	if found.verdict != nil && a.purpose == toLogIn {
		a.learn(found)
	}
	realLogin := a.purpose == toLogIn && a.caller.trusted
	if realLogin {
		a.record.GrantedUntil = time.Time{}
	}
	settled := realLogin && a.forwarded && a.record.Seal.Settle(a.key)
	confirmed := realLogin && a.record.OnTrial && found.reason == matched && found.path == a.record.TrialPath
	// A pause that has run out is forgotten, so that setting the clock back cannot bring it back.
	resumed := !a.record.PausedUntil.IsZero() && time.Now().After(a.record.PausedUntil)
	if confirmed {
		a.record.OnTrial = false
		a.log("enrollment confirmed", a.owner.Name, field{"ACTION", "confirm"})
	}
	if resumed {
		a.record.PausedUntil = time.Time{}
	}
	if confirmed || resumed {
		logFault(a.commit(a.record))
	} else {
		a.save()
	}
	if settled {
		logFault(a.store.Scrub()) // the old password may be known to others
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// note writes a decision to the journal and adds it to the record.
func (a *attempt) note(found finding) {
	decision := profile.Decision{
		At: time.Now().Truncate(time.Second), Service: a.caller.service, TTY: a.caller.tty, RemoteHost: a.caller.remoteHost,
		Keyboard: found.keyboard, Verdict: a.verdictOf(found), Reason: string(found.reason),
	}
	if found.verdict != nil {
		decision.Score, decision.Threshold = &found.verdict.Score, &found.verdict.Threshold
	}
	a.log("decision", a.target.Name,
		field{"VERDICT", decision.Verdict}, field{"REASON", decision.Reason}, field{"KEYBOARD", found.keyboard})
	if a.record != nil && a.unlock != nil {
		a.record.Note(decision)
	}
}

// The verdicts.
const (
	verdictAccepted    = "accepted"
	verdictRejected    = "rejected" // by the rhythm
	verdictRefused     = "refused"  // for any other reason
	verdictSkipped     = "skipped"
	verdictWouldAccept = "would-accept"
	verdictWouldReject = "would-reject"
)

func (a *attempt) verdictOf(found finding) string {
	switch {
	case found.reason.skips():
		return verdictSkipped
	case a.stance != profile.Enforce && found.reason.passes():
		return verdictWouldAccept
	case a.stance != profile.Enforce:
		return verdictWouldReject
	case found.reason.passes():
		return verdictAccepted
	case found.verdict != nil:
		return verdictRejected
	}
	return verdictRefused
}
