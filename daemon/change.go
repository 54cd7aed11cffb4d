package daemon

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
	"keyrhythm/rhythm"
)

// changePassword serves the update phase of pam_sm_chauthtok. The veto is past
// and the new password is written, so all that is left is to follow it.
func (s *session) changePassword() {
	defer s.finish(wire.Ignore)
	a := s.newAttempt(toLogIn)
	if a == nil || !s.caller.trusted || len(s.hello.NewPassword) == 0 {
		return
	}
	defer a.release()
	s.mute = a.stance == profile.Observe

	if s.hello.Flags&wire.ByRoot == 0 && (a.stance != profile.Enforce || s.verified()) {
		gathered := s.typedTwice(s.hello.NewPassword)
		if a.usePassword(s.hello.Password); a.open() != damaged && a.secret != nil {
			if !samePassword(s.hello.Password, s.hello.NewPassword) {
				a.changeTo(s.hello.NewPassword, gathered)
			}
			return
		}
	}
	// Configuration management often sets the password that is already there.
	if a.usePassword(s.hello.NewPassword); a.open() == damaged || a.secret != nil {
		return
	}
	s.log("password changed without resealing", a.owner.Name, field{"ACTION", "passwd"})
	a.record.Note(profile.Decision{At: time.Now(), Service: s.caller.service, Verdict: verdictSkipped, Reason: string(staleSeal)})
	a.save()
	s.warn(fmt.Sprintf(`the profile is sealed with the old password, so the next login needs that password, `+
		`a recovery code, or "keyrhythm grant %s"`, a.owner.Name))
}

// typedTwice finds the entries of a new password at passwd's own two prompts.
func (s *session) typedTwice(password []byte) lesson {
	if !s.caller.local || !usable(password) {
		return lesson{}
	}
	// Two lines of the same keys are no chance typing by someone else.
	typed, ok := s.capture.Take(s.asked, wholeLine(password))
	if !ok || typed.Before == nil {
		return lesson{}
	}
	return lesson{typing: keyboardTyping(typed), entries: slices.DeleteFunc(
		[]rhythm.Entry{typed.Before, typed.Entry},
		func(entry rhythm.Entry) bool { return policy.Screen(&policy.History{}, entry) != policy.Match })}
}

// changeTo seals the open secret under a new password, with the statistics of the characters that the two share.
func (a *attempt) changeTo(password []byte, gathered lesson) {
	from, to := bytes.Runes(a.password), bytes.Runes(password)
	defer clear(from)
	defer clear(to)
	carried := &profile.Secret{}
	if usable(a.password) && usable(password) {
		carried = carryOver(a.secret, from, to, gathered.keyboard)
	}
	if len(a.secret.Ways) > 1 {
		a.inform(`your other layouts and keyboards need "keyrhythm enroll --add" again`)
	}
	a.record.Seal.Settle(a.key)
	a.usePassword(password)
	a.deriveKey()
	a.adopt(carried, gathered)
}

// carryOver keeps one way only. Another would stay weak until its keyboard was next used.
func carryOver(secret *profile.Secret, from, to []rune, keyboard string) *profile.Secret {
	carried := &profile.Secret{Terminal: secret.Terminal.CarryOver(from, to)}
	if len(secret.Ways) == 0 {
		return carried
	}
	way := secret.Ways[max(0, slices.IndexFunc(secret.Ways, func(w profile.Way) bool { return slices.Contains(w.Keyboards, keyboard) }))]
	history := &way.History
	if len(way.Keys) > len(from) {
		history = &secret.Terminal // with dead keys, only this one is by character
	}
	carried.Ways = []profile.Way{{Keyboards: way.Keyboards, History: history.CarryOver(from, to)}}
	return carried
}

// adopt makes secret the profile under the attempt's password, and tops it up
// with entries typed on the spot. It saves before it asks, since login may time out.
func (a *attempt) adopt(secret *profile.Secret, gathered lesson) {
	if a.secret != nil {
		a.secret.Wipe()
	}
	a.secret = secret
	a.teachMainWay(gathered)
	a.log("profile sealed anew", a.owner.Name, field{"ACTION", "reseal"})
	if !usable(a.password) {
		a.suspendChecks()
		return
	}
	if a.mute || !a.caller.terminal && !a.caller.sshd {
		return
	}
	a.release()
	have := len(gathered.entries)
	gathered.entries = nil
	a.inform("type the new password a few more times, so that its rhythm is known; an empty line stops")
	limit := 5 * time.Minute
	if a.caller.root {
		limit = 25 * time.Second // login allows 60 s for everything
	}
	_ = a.gather(&gathered, a.password, have, limit) // stopping early is the person's right
	if a.open(); a.secret != nil {
		a.teachMainWay(gathered)
	}
}

func (a *attempt) teachMainWay(gathered lesson) {
	if gathered.way = noWay; len(a.secret.Ways) > 0 {
		gathered.way = 0
	}
	if len(gathered.entries) > 0 {
		gathered.teach(a.secret, a.policyFor(&a.record.Account), a.password)
	}
	a.reseal()
	a.save()
}

// suspendChecks deals with a new password whose length leaves nothing to judge.
func (a *attempt) suspendChecks() {
	problem := fmt.Sprintf("only passwords of %d to %d characters can be checked", rhythm.MinLength, rhythm.MaxLength)
	if !a.SelfService {
		a.warn(problem + "; until you change it again, you need a recovery code to log in")
		return
	}
	a.record.OnTrial, a.record.TrialPath = true, policy.Keyboard
	logFault(a.commit(a.record))
	a.log("checks suspended", a.owner.Name, field{"ACTION", "suspend"})
	a.warn(problem + `; your typing is NOT checked until you choose another and run "keyrhythm enroll"`)
}
