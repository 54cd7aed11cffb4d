package admin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/internal/config"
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
		frame, err := r.conn.ReceiveBackup()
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
	return wire.WriteData(r.conn, total)
}

func (r *request) decodeBackup(frame wire.Frame) (profile.Backup, error) {
	sent, err := wire.ParseBackup(frame)
	if err != nil {
		return profile.Backup{}, err
	}
	backup, err := profile.DecodeBackup(sent.User, sent.Profile)
	id := account.Identity{Name: sent.User, UID: sent.UID}
	if err == nil {
		err = checkImportable(id, &backup.Record.Account)
	}
	if err != nil {
		return backup, hint.New(fmt.Sprintf("the backup of %q cannot be used: %v", sent.User, err), "export it again")
	}
	record := backup.Record
	if id.UID == 0 && record.Mode == account.ModeEnforce && !r.EnforceRoot {
		return backup, hint.New("the backup enforces root", "keep root's recovery codes at hand, and add --enforce-root")
	}
	// The uid and the groups are this machine's, and a grant serves once.
	record.Identity, record.GrantedUntil, record.CodesIssued = id, time.Time{}, 0
	if groups, err := r.accounts.GroupsOf(id.Name, record.Groups); err == nil {
		record.Groups = groups
	}
	return backup, r.accounts.CheckUnclaimed(id, id)
}

func checkImportable(id account.Identity, a *account.Account) error {
	if !id.Valid() || !slices.Contains([]account.Stage{account.StageLearning, account.StageTrial, account.StageConfirmed}, a.Stage) {
		return errors.New("that account cannot be enrolled")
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
	if err := r.accounts.Store.OpenErr(); err != nil {
		return err
	}
	return r.accounts.WithAll(ids, func(all []*accounts.Held) error {
		var taken []*accounts.Held
		var records []*profile.Record
		for i, h := range all {
			take, note := r.consider(h, batch[i].Record)
			if note != nil {
				total.Accounts = append(total.Accounts, *note)
			}
			sameEnrollment := h.Record != nil && h.Record.Enrolled.Equal(batch[i].Record.Enrolled)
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
		changed, err := r.accounts.Codes.Merge(codes)
		changedEscrow, escrowErr := r.accounts.Escrow.Merge(escrow)
		if err = errors.Join(err, escrowErr); err == nil && len(taken) > 0 {
			err = accounts.InstallAll(taken, records)
		}
		if err != nil {
			return err
		}
		maps.Copy(changed, changedEscrow)
		for _, h := range taken {
			changed[h.Name] = true
			if left := r.accounts.Codes.Get(h.Name); left.Left() == 0 && h.Record != nil && h.Record.Stage != account.StageLearning {
				r.conn.Say(fmt.Sprintf(`%s has no recovery code that still works; run "sudo keyrhythm recovery %[1]s"`, h.Name))
			}
		}
		total.Changed, total.Unchanged = total.Changed+len(changed), total.Unchanged+len(batch)-len(changed)
		// One line for the batch, since journald drops lines past a rate and the next could be a login's.
		r.logAction("", "changed: "+strings.Join(slices.Sorted(maps.Keys(changed)), " "))
		return nil
	})
}

// prepareReplacement has a copy's codes replace those of another enrollment, whose maker may not be the owner.
// They come into force with the record, and not by merging.
func (r *request) prepareReplacement(h *accounts.Held, backup profile.Backup, merging map[string]profile.CodeSet) (err error) {
	if r.accounts.Codes.Get(h.Name).Issued != backup.Codes.Issued {
		delete(merging, h.Name)
		backup.Record.CodesIssued, err = r.accounts.Codes.PrepareImported(h.Name, backup.Codes, h.Now)
	}
	return errors.Join(err, r.accounts.Grants.Delete(h.Name))
}

// consider decides whether a copy replaces what is here, and notes any change in enforcement that it makes or would make.
func (r *request) consider(h *accounts.Held, incoming *profile.Record) (take bool, note *wire.ImportedAccount) {
	local := h.Record
	if local != nil {
		order := cmp.Or(incoming.Enrolled.Compare(local.Enrolled), incoming.Changed.Compare(local.Changed))
		// A finished enrollment beats an unfinished one, whichever is the later.
		completes := incoming.Stage == account.StageConfirmed && local.Stage != account.StageConfirmed
		if order == 0 && !completes || order < 0 && !r.Force && !completes {
			return false, nil
		}
		// What happened on this machine stays.
		incoming.Streaks, incoming.Unreported, incoming.Recent = local.Streaks, local.Unreported, local.Recent
		incoming.LastSeen, incoming.Lately = local.LastSeen, local.Lately
		if incoming.Stage != account.StageConfirmed {
			incoming.RequiredSince, incoming.GraceUntil = local.RequiredSince, local.GraceUntil
		}
	}
	settings := r.accounts.Settings()
	change := wire.ImportedAccount{User: h.Name, Before: string(h.State()), After: string(incoming.State(settings.For(h.Name, incoming.Groups), h.Now))}
	loosens := h.Enrolled && h.Marker.Stricter(incoming.Marker(settings.For(h.Name, incoming.Groups), h.Now), h.Now)
	if local != nil {
		loosens = loosens || local.Stage == account.StageConfirmed && incoming.Stage != account.StageConfirmed
		loosens = compare(&change, &settings.Strictness, h, local.Strictness, incoming.Strictness) || loosens
		loosens = compare(&change, &settings.Phrase, h, local.Phrase, incoming.Phrase) || loosens
		if loosens && change.Before == change.After && h.State() == account.Paused {
			change.After += " for longer"
		}
	}
	if change.Refused = loosens && !r.Loosen; change.Before == change.After && !loosens {
		return true, nil
	}
	return !change.Refused, &change
}

// compare adds a setting to the note if an import changes it, and reports whether it gets laxer.
func compare[T ~string](note *wire.ImportedAccount, setting *config.Setting[T], h *accounts.Held, local, incoming T) (laxer bool) {
	configured := setting.For(h.Name, h.Record.Groups, "")
	before, after := cmp.Or(local, configured), cmp.Or(incoming, configured)
	if before != after {
		note.Before, note.After = note.Before+", "+string(before), note.After+", "+string(after)
	}
	return setting.Strictest(after, before) != after
}
