package daemon

import (
	"encoding/json"
	"errors"
	"fmt"

	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

// access says who may run a command.
type access uint8

const (
	anyone      access = iota
	self               // on one's own account, or root
	selfService        // the same, unless the configuration reserves it for root
	rootOnly
)

type handler struct {
	access access
	run    func(*session, wire.Command) error
}

var handlers = map[wire.Action]handler{
	wire.ActionHealth:   {anyone, (*session).health},
	wire.ActionList:     {self, (*session).list},
	wire.ActionStatus:   {self, (*session).status},
	wire.ActionLog:      {self, (*session).history},
	wire.ActionEnroll:   {self, (*session).enroll},
	wire.ActionAdd:      {self, (*session).addWay},
	wire.ActionTest:     {self, (*session).test},
	wire.ActionRecovery: {self, (*session).recovery},
	wire.ActionResume:   {self, (*session).pause},
	wire.ActionPause:    {selfService, (*session).pause},
	wire.ActionDelete:   {selfService, (*session).unenroll},
	wire.ActionUnlock:   {rootOnly, (*session).clearStreak},
	wire.ActionGrant:    {rootOnly, (*session).grant},
	wire.ActionSet:      {rootOnly, (*session).set},
	wire.ActionExport:   {rootOnly, (*session).export},
	wire.ActionImport:   {rootOnly, (*session).restore},
}

// command serves the CLI.
func (s *session) command() {
	err := s.runCommand()
	if err == nil {
		s.finish(wire.Pass)
		return
	}
	failure, _ := json.Marshal(hint.Error{Message: err.Error(), Hint: hint.Of(err, `run "sudo keyrhythm doctor"`)})
	_ = wire.Write(s, wire.KindFail, failure) // the CLI may have gone
}

func (s *session) runCommand() error {
	frame, err := s.receive(helloDeadline, wire.MaxFrame)
	if err != nil {
		return err
	}
	command, err := wire.ParseData[wire.Command](frame)
	handler, known := handlers[command.Action]
	if err != nil || !known {
		return hint.New("keyrhythmd does not know this command", `run "sudo systemctl restart keyrhythmd" after an upgrade`)
	}
	const useSudo = "run it with sudo"
	switch {
	case s.caller.root, handler.access == anyone:
	case handler.access == rootOnly:
		return hint.New(fmt.Sprintf("only root can %s", command.Action), useSudo)
	case !s.ownsTarget():
		return hint.New("only root can ask about another account", useSudo)
	case handler.access == selfService && !s.settings.Load().SelfService:
		return hint.New(fmt.Sprintf("on this machine only root can %s a profile", command.Action), "ask an administrator")
	}
	command.Everyone = command.Everyone && s.caller.root
	return handler.run(s, command)
}

func (s *session) notEnrolled() error {
	name := printable(s.target.Name)
	return hint.New(name+" is not enrolled", fmt.Sprintf(`run "sudo keyrhythm enroll %s"`, name))
}

// enrollment finds the target's marker, by name before uid.
func (s *session) enrollment() (profile.Marker, error) {
	if owners := s.owners(s.target); len(owners) > 0 {
		return owners[0], nil
	}
	return profile.Marker{}, s.notEnrolled()
}

// readRecord is Store.Get for an account that has a marker.
func (s *session) readRecord(name string) (*profile.Record, error) {
	record, err := s.store.Get(name)
	if errors.Is(err, profile.ErrNotEnrolled) || errors.Is(err, profile.ErrDamaged) {
		return nil, hint.New("the profile of "+name+" is damaged or missing",
			fmt.Sprintf(`import a backup, or run "sudo keyrhythm enroll %s"`, name))
	}
	return record, err
}

// prove has a user show that the profile is theirs, as a login would.
func (s *session) prove() error {
	a := s.newAttempt(toManage)
	if a == nil {
		return s.notEnrolled()
	}
	defer a.release()
	if a.password = s.hello.Password; s.caller.root || a.record != nil && a.record.OnTrial && a.owner == s.target {
		// Anything running as the user can make a trial, so the user must be free to undo it.
		return s.limitChanges()
	}
	return a.prove()
}

func (a *attempt) prove() error {
	if a.record != nil && a.markerFor(&a.record.Account).Stance == profile.Pause {
		a.stance = profile.Enforce // or a thief could make a pause permanent
	}
	if a.stance != profile.Enforce || a.caller.root {
		return a.provePassword()
	}
	found := a.recognise()
	if !found.reason.passes() {
		return hint.New("you were not recognised, and nothing was changed", "try again, or run it with sudo")
	}
	a.conclude(found)
	return nil
}

// provePassword asks only for the password that opens the seal.
func (a *attempt) provePassword() error {
	if err := a.limitChanges(); err != nil {
		return err
	}
	if len(a.password) == 0 && !a.askPassword() {
		return refusalError(unanswered)
	}
	if obstacle := a.open(); obstacle != "" && obstacle != locked {
		return refusalError(obstacle)
	}
	return nil
}

func refusalError(why reason) error {
	return hint.New(refusals[why].why, "try again, or run it with sudo")
}

// limitChanges keeps a user who needs no proof from wearing out the disk and the journal.
func (s *session) limitChanges() error {
	if s.caller.root {
		return nil
	}
	if allowed, _ := s.attempts.take(s.caller.source(s.target.Name)); !allowed {
		return refusalError(tooFast)
	}
	return nil
}

func (s *session) logAction(action wire.Action, account, detail string) {
	s.log("action", account, field{"ACTION", string(action)}, field{"DETAIL", detail})
}
