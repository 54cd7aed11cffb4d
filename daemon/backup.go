package daemon

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

// An import is written in batches of about this many bytes, to bound its memory.
const importBatch = 8 << 20

func (s *session) export(command wire.Command) error {
	accounts, unreadable, err := s.accountsFor(command)
	if err != nil {
		return err
	}
	if len(accounts)+len(unreadable) == 0 && !command.Everyone {
		return s.notEnrolled()
	}
	out := bufio.NewWriterSize(s, 1<<16)
	for _, account := range accounts {
		record, err := s.settledRecord(account.Name)
		if err != nil {
			unreadable = append(unreadable, account.Name)
			continue
		}
		encoded := profile.EncodeBackup(record, s.codes.Get(record.Name))
		if err := wire.WriteBackup(out, wire.Backup{User: record.Name, UID: record.UID, Profile: encoded}); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if command.Everyone {
		s.target.Name = ""
	}
	s.logAction(command.Action, s.target.Name, count(len(accounts), "account"))
	if len(unreadable) > 0 {
		// One damaged record must not cost everyone else their backup.
		s.warn("these profiles are damaged and were left out: " + strings.Join(unreadable, ", "))
	}
	return nil
}

type arrival struct {
	record *profile.Record
	codes  profile.CodeSet
}

// restore serves import.
func (s *session) restore(command wire.Command) error {
	defer s.listenIfNeeded()
	var batch []arrival
	var total wire.Imported
	for size, left := 0, command.Count; left > 0; left-- {
		frame, err := s.receive(sendDeadline, wire.MaxData)
		if err != nil {
			return err
		}
		next, err := s.decodeArrival(frame, command.EnforceRoot)
		if err != nil {
			return err
		}
		if batch, size = append(batch, next), size+len(frame.Body); size < importBatch && left > 1 {
			continue
		}
		changed, err := s.merge(batch)
		if err != nil {
			return err
		}
		total.Changed, total.Unchanged = total.Changed+changed, total.Unchanged+len(batch)-changed
		batch, size = nil, 0
	}
	return wire.WriteData(s, total)
}

func (s *session) decodeArrival(frame wire.Frame, enforceRoot bool) (arrival, error) {
	backup, err := wire.ParseBackup(frame)
	if err != nil {
		return arrival{}, err
	}
	record, codes, err := profile.DecodeBackup(backup.User, backup.Profile)
	id := profile.Identity{Name: backup.User, UID: backup.UID}
	if err == nil && !id.Valid() {
		err = errors.New("that account cannot be enrolled")
	}
	if err == nil {
		_, modeErr := choose("mode", record.Mode, "", config.Modes)
		_, strictnessErr := choose("strictness", string(record.Strictness), "", config.Strictnesses)
		err = errors.Join(modeErr, strictnessErr)
	}
	if err != nil {
		return arrival{}, hint.New(fmt.Sprintf("the backup of %q cannot be used: %v", backup.User, err), "export it again")
	}
	record.Identity, record.GrantedUntil = id, time.Time{} // the uid is this machine's, and a grant serves once
	if id.UID == 0 && record.Mode == string(config.Enforce) && !enforceRoot {
		return arrival{}, hint.New("the backup enforces root", "keep root's recovery codes at hand, and add --enforce-root")
	}
	return arrival{record, codes}, s.checkUnclaimed(id, id)
}

// merge keeps the later of two copies of each account, and returns how many accounts changed.
func (s *session) merge(batch []arrival) (int, error) {
	slices.SortFunc(batch, func(a, b arrival) int { return strings.Compare(a.record.Name, b.record.Name) })
	codes := map[string]profile.CodeSet{}
	var newer []*profile.Record
	for _, next := range batch {
		record := next.record
		if _, twice := codes[record.Name]; twice {
			return 0, hint.New(record.Name+" is in the backup twice", "remove one of the two")
		}
		defer s.accounts.lock(record.Name)()
		codes[record.Name] = next.codes
		local, _ := s.store.Get(record.Name)
		if local != nil && !record.Changed.After(local.Changed) {
			continue
		}
		if local != nil { // what happened on this machine stays
			record.Streaks, record.Untold, record.Recent, record.LastSeen = local.Streaks, local.Untold, local.Recent, local.LastSeen
		}
		newer = append(newer, record)
	}
	if err := s.store.OpenErr(); err != nil {
		return 0, err
	}
	changed, err := s.codes.Merge(codes)
	if err == nil && len(newer) > 0 {
		err = s.commit(newer...)
	}
	if err != nil {
		return 0, err
	}
	for _, record := range newer {
		changed[record.Name] = true
	}
	// One line for the batch, since journald drops lines past a rate and the next could be a login's.
	s.logAction(wire.ActionImport, "", "changed: "+strings.Join(slices.Sorted(maps.Keys(changed)), " "))
	return len(changed), nil
}
