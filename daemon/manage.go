package daemon

import (
	"fmt"
	"time"

	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

const (
	longestPause = 90 * 24 * time.Hour
	grantPeriod  = 24 * time.Hour
)

// withEnrollment runs change once the caller has proved their right to, holding the account.
func (s *session) withEnrollment(command wire.Command, change func(profile.Identity) (detail string, err error)) error {
	if err := s.prove(); err != nil {
		return err
	}
	marker, err := s.enrollment()
	if err != nil {
		return err
	}
	defer s.accounts.lock(marker.Name)()
	detail, err := change(marker.Identity)
	if err == nil {
		s.logAction(command.Action, marker.Name, detail)
	}
	return err
}

// edit changes the target's record, and says how the account then stands.
func (s *session) edit(command wire.Command, detail string, change func(*profile.Record) error) error {
	return s.withEnrollment(command, func(id profile.Identity) (string, error) {
		record, err := s.readRecord(id.Name)
		if err == nil {
			record.Changed = time.Now()
			err = change(record)
		}
		if err == nil {
			err = s.commit(record)
		}
		if err == nil {
			s.inform(record.Name + ": " + s.describe(&record.Account))
		}
		return detail, err
	})
}

func (s *session) unenroll(command wire.Command) error {
	defer s.listenIfNeeded()
	return s.withEnrollment(command, func(id profile.Identity) (string, error) {
		s.relearning.end(id.Name)
		err := s.remove(id)
		if err != nil && s.store.OpenErr() != nil && len(s.owners(id)) == 0 {
			s.warn("the account is no longer checked, but its record stays in the damaged store")
			return "store damaged", nil
		}
		if err != nil {
			s.SyncMarkers()
			return "", err
		}
		s.inform(id.Name + " is no longer enrolled")
		return "", nil
	})
}

func (s *session) recovery(command wire.Command) error {
	return s.withEnrollment(command, func(id profile.Identity) (string, error) {
		codes, err := s.codes.Issue(id.Name)
		if err != nil {
			return "", err
		}
		return "", wire.WriteData(s, wire.Codes{User: id.Name, Codes: codes})
	})
}

// pause also serves resume.
func (s *session) pause(command wire.Command) error {
	if command.Action == wire.ActionResume {
		return s.edit(command, "", func(record *profile.Record) error {
			record.PausedUntil = time.Time{}
			return nil
		})
	}
	if command.Duration < time.Second || command.Duration > longestPause {
		return hint.New("a pause lasts from 1s to 90d", `for longer, run "sudo keyrhythm set USER --mode observe"`)
	}
	return s.edit(command, command.Duration.String(), func(record *profile.Record) error {
		record.PausedUntil = time.Now().Add(command.Duration).Truncate(time.Second)
		return nil
	})
}

// clearStreak also ties a profile to its account's present name and uid.
func (s *session) clearStreak(command wire.Command) error {
	return s.edit(command, "", func(record *profile.Record) error {
		record.Streaks = [2]policy.Streak{}
		s.attempts.forgive(record.Name)
		s.codeTries.forgive(record.Name)
		if record.Identity != s.target {
			return s.rebind(record, s.target)
		}
		return nil
	})
}

func (s *session) grant(command wire.Command) error {
	return s.edit(command, "", func(record *profile.Record) error {
		record.GrantedUntil = time.Now().Add(grantPeriod)
		s.attempts.forgive(record.Name)
		return nil
	})
}

func (s *session) set(command wire.Command) error {
	detail := fmt.Sprintf("mode=%s strictness=%s", command.Mode, command.Strictness)
	return s.edit(command, detail, func(record *profile.Record) error {
		mode, err := choose("mode", command.Mode, config.Mode(record.Mode), config.Modes)
		if err != nil {
			return err
		}
		if record.UID == 0 && mode == config.Enforce && command.Mode != "" && !command.EnforceRoot {
			return hint.New("enforcing root can leave nobody able to repair the machine",
				"keep root's recovery codes at hand, and add --enforce-root")
		}
		record.Mode = string(mode)
		record.Strictness, err = choose("strictness", command.Strictness, record.Strictness, config.Strictnesses)
		return err
	})
}

// choose returns a setting's new value: the current one if none is given, and empty for the default.
func choose[T ~string](setting, given string, current T, choices []T) (T, error) {
	if given == "" {
		return current, nil
	}
	chosen, err := config.OneOf(setting, given, append([]T{wire.Default}, choices...))
	if chosen == wire.Default {
		return "", err
	}
	return chosen, err
}
