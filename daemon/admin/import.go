package admin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

// An import is written in batches of about this many bytes, to bound its memory.
const importBatch = 8 << 20

func (r *request) importBackups() error {
	var batch []profile.Backup
	total := wire.Imported{Accounts: []wire.ImportedAccount{}}
	for size, left := 0, r.Count; left > 0; left-- {
		frame, err := r.ReceiveBackup()
		if err != nil {
			return err
		}
		next, err := r.decodeBackup(frame)
		if err != nil {
			return err
		}
		if batch, size = append(batch, next), size+len(frame.Body); size < importBatch && left > 1 {
			continue
		}
		if err := r.merge(batch, &total); err != nil {
			return err
		}
		batch, size = nil, 0
	}
	return wire.WriteData(r.Conn, total)
}

func (r *request) decodeBackup(frame wire.Frame) (profile.Backup, error) {
	sent, err := wire.ParseBackup(frame)
	if err != nil {
		return profile.Backup{}, err
	}
	backup, err := profile.DecodeBackup(sent.User, sent.Profile)
	id := account.Identity{Name: sent.User, UID: sent.UID}
	if err == nil {
		err = checkImportable(id, &backup.Record.Summary)
	}
	if err != nil {
		return backup, hint.New(fmt.Sprintf("the backup of %q cannot be used: %v", sent.User, err), "export it again")
	}
	record := backup.Record
	if id.UID == 0 && record.Mode == account.ModeEnforce && !r.EnforceRoot {
		return backup, hint.New("the backup enforces root", "keep root's recovery codes at hand, and add --enforce-root")
	}
	// The uid and the groups are this machine's, and so is a grant.
	record.Identity, record.GrantedUntil, record.VoidedGrant = id, time.Time{}, time.Time{}
	if groups, err := r.Accounts.GroupsOf(id.Name, record.Groups); err == nil {
		record.Groups = groups
	}
	return backup, r.Accounts.CheckUnclaimed(id, id)
}

func checkImportable(id account.Identity, a *profile.Summary) error {
	if !id.Valid() || !slices.Contains([]account.Stage{account.StageLearning, account.StageTrial, account.StageConfirmed}, a.Stage) {
		return errors.New("that account cannot be enrolled")
	}
	texts := slices.Concat(a.Keyboards, a.Groups, []string{a.Unreported.Service, a.RecentOutcomes})
	for _, change := range a.Untold {
		texts = append(texts, change.What)
	}
	if strings.ContainsFunc(strings.Join(texts, ""), unicode.IsControl) {
		return errors.New("it holds a control character")
	}
	_, err := override(account.Overrides{}, string(a.Mode), string(a.Strictness), string(a.Phrase))
	return err
}

func (r *request) merge(batch []profile.Backup, total *wire.Imported) error {
	ids := make([]account.Identity, len(batch))
	codes, escrow := map[string]profile.CodeSet{}, map[string]profile.CodeSet{}
	for i, backup := range batch {
		if _, twice := codes[backup.Record.Name]; twice {
			return hint.New(backup.Record.Name+" is in the backup twice", "remove one of the two")
		}
		ids[i], codes[backup.Record.Name], escrow[backup.Record.Name] = backup.Record.Identity, backup.Codes, backup.Escrow
	}
	if err := r.Accounts.Store.OpenErr(); err != nil {
		return err
	}
	return r.Accounts.WithAll(ids, func(all []*accounts.LockedAccount) error {
		var taken []*accounts.LockedAccount
		var records []*profile.Record
		for i, h := range all {
			take, note := r.consider(h, batch[i])
			if note != nil {
				total.Accounts = append(total.Accounts, *note)
			}
			sameEnrollment := h.Record.Enrollment() == batch[i].Record.Enrollment()
			if take && h.Record != nil && !sameEnrollment {
				if err := r.prepareReplacement(h, batch[i], codes); err != nil {
					return err
				}
			}
			if take {
				taken, records = append(taken, h), append(records, batch[i].Record)
			} else if !sameEnrollment || note != nil {
				// Another enrollment's codes may be anyone's, and would push out the owner's.
				delete(codes, h.Name)
				delete(escrow, h.Name)
			}
		}
		changed, err := r.Accounts.Codes.Merge(codes)
		changedEscrow, escrowErr := r.Accounts.Escrow.Merge(escrow)
		if err = errors.Join(err, escrowErr); err == nil && len(taken) > 0 {
			err = accounts.InstallAll(taken, records)
		}
		if err != nil {
			return err
		}
		maps.Copy(changed, changedEscrow)
		for _, h := range taken {
			changed[h.Name] = true
			if left := r.Accounts.Codes.Get(h.Name); left.Left() == 0 && h.Record != nil && h.Record.Stage != account.StageLearning {
				r.Say(fmt.Sprintf(`%s has no recovery code that still works; run "sudo keyrhythm recovery %[1]s"`, h.Name))
			}
		}
		total.Changed, total.Unchanged = total.Changed+len(changed), total.Unchanged+len(batch)-len(changed)
		// One line for the batch, since journald drops lines past a rate and the next could be a login's.
		r.Log("", "changed: "+strings.Join(slices.Sorted(maps.Keys(changed)), " "))
		return nil
	})
}

// prepareReplacement has a copy's codes replace those of another enrollment, whose maker may not be the owner.
// They come into force with the record, and not by merging.
func (r *request) prepareReplacement(h *accounts.LockedAccount, backup profile.Backup, merging map[string]profile.CodeSet) (err error) {
	if r.Accounts.Codes.Get(h.Name).Issued != backup.Codes.Issued {
		delete(merging, h.Name)
		backup.Record.CodesIssued, err = r.Accounts.Codes.PrepareImported(h.Name, backup.Codes, h.Now)
	}
	return errors.Join(err, r.Accounts.Grants.Delete(h.Name))
}
