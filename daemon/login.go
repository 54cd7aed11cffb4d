package daemon

import (
	"cmp"
	"fmt"
	"time"

	"keyrhythm/internal/config"
	"keyrhythm/internal/groups"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// Up to this many rejections in a row look like a wrong password.
const quietRejections = 2

// finding is how an attempt stands.
type finding struct {
	reason  reason
	typing                  // if any was found
	verdict *policy.Verdict // if it was scored
	answer  []byte          // given in place of a timed password; it may be a recovery code
	echo    bool            // one more of a run of rate-limited attempts, not worth a record
}

// login serves pam_sm_authenticate, and the veto on a password change.
func (s *session) login() {
	a := s.newAttempt(toLogIn)
	switch {
	case a == nil && s.target.UID == ^uint32(0):
		// The module could not look the user up, so there may be a marker under the uid.
		s.warn("this account cannot be looked up")
		s.finish(wire.Refuse)
		return
	case a == nil:
		s.finish(wire.Ignore)
		return
	case s.hello.Operation == wire.OpCheckChange && s.verified():
		s.finish(wire.Pass) // an expired password, straight after a login
		return
	}
	defer a.release()
	s.mute = a.stance == profile.Observe
	a.password, a.forwarded = s.hello.Password, len(s.hello.Password) > 0

	found := a.recognise()
	if found.reason.passes() {
		a.tellUntold()
	}
	s.finish(a.resultOf(found.reason))
	// The person is not kept waiting for learning or for the disk.
	if found.reason.passes() || found.reason.skips() {
		a.conclude(found)
	}
}

func (s *session) verified() bool { return s.caller.trusted && s.hello.Flags&wire.Verified != 0 }

func (a *attempt) resultOf(why reason) wire.Result {
	switch {
	case a.stance != profile.Enforce, why.skips():
		return wire.Ignore
	case why.passes():
		return wire.Pass
	case why == unanswered:
		return wire.Abort
	}
	return wire.Refuse
}

// recognise decides whether the caller is the owner. A refusal is on disk when
// it returns; a pass is left for conclude.
func (a *attempt) recognise() finding {
	from := a.caller.source(a.owner.Name)
	allowed, news := a.attempts.take(from)
	var found finding
	switch rule := a.remoteRule(); {
	case rule == config.Deny: // before the rate limit, which would offer a code
		found = finding{reason: remoteDenied, echo: !news}
	case !allowed:
		found = finding{reason: tooFast, echo: !news}
	case rule == config.Skip:
		found = finding{reason: remoteSkipped}
	default:
		found = a.examine()
	}
	if found.reason.passes() || found.reason.skips() && a.caller.trusted {
		a.attempts.refund(from)
	}
	if found.reason.passes() || found.reason.skips() {
		return found
	}
	a.recordRefusal(found)
	if a.stance != profile.Enforce || a.purpose == toTest {
		return found
	}
	return a.wayOut(found)
}

// remoteRule applies only to a caller known to be remote, or looking less than local would be a way to be skipped.
func (a *attempt) remoteRule() config.Remote {
	if !a.caller.remote || a.purpose != toLogIn {
		return config.Verify
	}
	return a.RemoteRule(a.target.Name, a.caller.service, func() ([]string, error) { return groups.Of(a.target.Name) })
}

// examine gets the password, if no module has, and checks its typing.
func (a *attempt) examine() finding {
	if len(a.password) == 0 {
		if a.hello.Operation == wire.OpAuthenticate && a.WithoutPassword == config.SkipCheck {
			return finding{reason: noPasswordSkipped}
		}
		if !a.askPassword() {
			return finding{reason: unanswered}
		}
	}
	found := a.check()
	// A locker may be unable to ask for a code, so one given on another console lets it pass.
	locker := a.purpose == toLogIn && a.caller.local && !a.caller.trusted
	if locker && (found.reason == noTyping || found.reason == damaged) && a.relearning.spend(a.relearnKey(policy.Keyboard)) {
		found.reason = relearned
	}
	return found
}

func (a *attempt) askPassword() bool {
	var err error
	switch {
	case a.purpose != toLogIn:
		a.typed, err = a.askTimed("Password for "+a.target.Name+": ", attentive)
	case a.stance == profile.Enforce:
		a.typed, err = a.ask("Password: ")
	default:
		return false
	}
	a.usePassword(a.typed.text)
	return err == nil
}

// check finds the typing of the password and judges it.
func (a *attempt) check() finding {
	if obstacle := a.open(); obstacle != "" {
		return finding{reason: obstacle}
	}
	// Keyboard typing, once found, is final: a rejection never falls back to the terminal.
	if typed, ok := a.fromKeyboard(); ok {
		return a.judge(typed)
	}
	found := a.fromTerminal()
	// Other attempts may have lengthened the streak while the prompt was up.
	if obstacle := a.open(); obstacle != "" {
		return finding{reason: obstacle}
	}
	if found.reason != "" {
		return found
	}
	return a.judge(found.typing)
}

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
