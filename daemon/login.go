package daemon

import (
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
	// The person is not kept waiting for learning or for the disk, except
	// by the pass that ends a trial, so that the very next login is enforced.
	if result := a.resultOf(found.reason); a.stance == profile.Trial {
		defer s.finish(result)
	} else {
		s.finish(result)
	}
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
