package daemon

import (
	"fmt"
	"time"

	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
	"keyrhythm/rhythm"
)

const enrollmentLimit = 15 * time.Minute

// enroll makes a new profile. Nothing is stored until the last entry is in.
func (s *session) enroll(command wire.Command) error {
	password := s.hello.Password
	if err := s.checkEnrollable(password); err != nil {
		return err
	}
	before, _ := s.store.Get(s.target.Name)
	// A user's new enrollment starts on trial, so replacing a profile is as good as deleting it.
	if before != nil && !before.OnTrial && !s.caller.root && !s.settings.Load().SelfService {
		return hint.New("on this machine only root can replace a profile", `ask an administrator, or run "keyrhythm enroll --add"`)
	}
	authorise := s.prove
	if len(s.owners(s.target)) == 0 {
		authorise = s.limitChanges
	}
	if err := authorise(); err != nil {
		return err
	}
	s.enrolling.Add(1)
	defer s.listenIfNeeded()
	defer s.enrolling.Add(-1)
	s.listenIfNeeded()

	var gathered lesson
	if err := s.gather(&gathered, password, 0, enrollmentLimit); err != nil {
		return err
	}
	now := time.Now()
	record := &profile.Record{
		Account: profile.Account{Identity: s.target, Enrolled: now, Changed: now, TrialPath: gathered.path},
		Seal:    profile.NewSeal(),
	}
	secret := &profile.Secret{}
	defer secret.Wipe()
	gathered.teach(secret, s.settings.Load().policyFor(&record.Account), password)
	if err := record.Put(s.derive(&record.Seal, password), secret); err != nil {
		return err
	}
	codes, err := s.install(record, before, command)
	if err != nil {
		return err
	}
	s.logAction(wire.ActionEnroll, s.target.Name, s.stateOf(&record.Account))
	if gathered.path == policy.Terminal {
		s.inform("no local keyboard typed these entries, so the profile holds key presses only, which is less accurate")
	}
	s.inform(fmt.Sprintf("%s is enrolled: %s", s.target.Name, s.describe(&record.Account)))
	return wire.WriteData(s, wire.Codes{User: s.target.Name, Codes: codes})
}

func (s *session) checkEnrollable(password []byte) error {
	switch {
	case !s.target.Valid():
		return hint.New(fmt.Sprintf("%q cannot be enrolled", s.target.Name), "name an existing account, of at most 200 bytes")
	case !usable(password):
		return hint.New(fmt.Sprintf("only passwords of %d to %d characters can be checked", rhythm.MinLength, rhythm.MaxLength),
			`choose another with "passwd"; 10 characters or more work best`)
	}
	if err := s.store.OpenErr(); err != nil {
		return err
	}
	return s.checkUnclaimed(s.target, s.target)
}

// install stores a new record in place of the one that was there before, and issues its codes.
func (s *session) install(record, before *profile.Record, command wire.Command) ([]string, error) {
	defer s.accounts.lock(record.Name)()
	old, _ := s.store.Get(record.Name)
	established := old != nil && !old.OnTrial
	// A user's right to replace the profile was settled on the one that they started from.
	if !s.caller.root && established && (before == nil || before.OnTrial || !before.Enrolled.Equal(old.Enrolled)) {
		return nil, hint.New("the profile changed while you typed", "run the command again")
	}
	if err := s.checkUnclaimed(s.target, s.target); err != nil {
		return nil, err
	}
	if old != nil {
		record.Mode, record.Strictness, record.Recent = old.Mode, old.Strictness, old.Recent
	}
	if command.EnforceRoot && s.caller.root && record.UID == 0 {
		record.Mode = string(config.Enforce)
	}
	record.OnTrial = !s.caller.root || record.TrialPath == policy.Terminal
	// The codes come first, so that no enforced account is ever without any.
	codes, err := s.codes.Issue(record.Name)
	if err == nil {
		err = s.commit(record)
	}
	if err == nil && old != nil {
		s.relearning.end(record.Name)
		logFault(s.store.Scrub())
	}
	return codes, err
}

// addWay adds a layout or keyboard or, typed at a terminal, renews the terminal history.
func (s *session) addWay(wire.Command) error {
	a := s.newAttempt(toManage)
	if a == nil {
		return s.notEnrolled()
	}
	defer a.release()
	if err := a.prove(); err != nil {
		return err
	}
	a.release()
	s.inform("now switch to the layout or keyboard that you are adding")
	var gathered lesson
	if err := s.gather(&gathered, a.password, 0, enrollmentLimit); err != nil {
		return err
	}
	if gathered.path == policy.Terminal && !s.caller.trusted {
		return refusalError(notBelieved) // no trial follows, so false timings could lock the owner out
	}
	if obstacle := a.open(); a.secret == nil {
		return refusalError(obstacle)
	}
	if gathered.path == policy.Terminal {
		a.secret.Terminal = policy.History{}
	} else if len(a.secret.Ways) == profile.MaxWays {
		s.inform(fmt.Sprintf("a profile holds %d ways of typing, so this one replaces the last", profile.MaxWays))
	}
	gathered.teach(a.secret, a.policyFor(&a.record.Account), a.password)
	a.reseal()
	if err := s.store.Put(a.record); err != nil {
		return err
	}
	s.logAction(wire.ActionAdd, a.owner.Name, gathered.keyboard)
	return nil
}

// test judges one entry and shows its score. A user's rejections count, or it would be a place to practise.
func (s *session) test(wire.Command) error {
	a := s.newAttempt(toTest)
	if a == nil {
		return s.notEnrolled()
	}
	defer a.release()
	found := a.recognise()
	if found.verdict == nil {
		return refusalError(found.reason)
	}
	verdict := wire.Verdict{
		Accepted: found.reason.passes(), Reason: refusals[found.reason].why,
		Score: found.verdict.Score, Threshold: found.verdict.Threshold,
	}
	if verdict.Accepted {
		a.conclude(found)
	}
	return wire.WriteData(s, verdict)
}
