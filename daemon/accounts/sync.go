package accounts

import (
	"errors"
	"fmt"
	"slices"

	"keyrhythm/account"
	"keyrhythm/daemon/journal"
	"keyrhythm/internal/groups"
	"keyrhythm/profile"
)

// syncBatch is how many accounts share one write.
const syncBatch = 500

// Sync makes every marker agree with its record and the configuration, and names those that this
// loosens. It never removes one: a marker without a record is damage, not an unenrollment.
func (a *Accounts) Sync() {
	settings := a.Settings()
	err := a.Markers.SetAutoEnroll(len(settings.AutoEnroll)+len(settings.Require) > 0)
	a.listenIfNeeded()
	summaries, storeErr := a.Store.Summaries()
	members, oldGrants := a.groupsOfAll(summaries), profile.TakeOldGrants(a.path("grants"))
	for batch := range slices.Chunk(summaries, syncBatch) {
		ids := make([]account.Identity, len(batch))
		for i := range batch {
			ids[i] = batch[i].Identity
		}
		err = errors.Join(err, a.withAll(ids, a.read, func(all []*LockedAccount) error {
			defer a.noteLoosened(all)
			return a.reconcile(all, func(record *profile.Record) bool {
				member, known := members[record.Name]
				voided := record.VoidOldGrant(oldGrants[record.Name], a.Clock.Now())
				if voided {
					journal.Fault(fmt.Errorf(`the grant for %s is from an earlier release, and admits nobody; run "keyrhythm grant" again`, record.Name))
				}
				return known && setGroups(record, member) || voided
			})
		}))
	}
	a.listenIfNeeded()
	if journal.Fault(err); err == nil && storeErr == nil {
		a.markApplied(settings)
	}
	if damaged := a.Damaged(); storeErr == nil && len(damaged) > 0 {
		journal.Fault(fmt.Errorf("the profiles of these accounts are damaged or missing: %q", damaged))
	}
}

func (a *Accounts) groupsOfAll(summaries []profile.Summary) map[string][]string {
	members := map[string][]string{}
	for i := range summaries {
		member, err := a.GroupsOf(summaries[i].Name, summaries[i].Groups)
		if errors.Is(err, groups.ErrTimeout) {
			journal.Fault(err)
			break // each account's next login tries again
		}
		if err == nil {
			members[summaries[i].Name] = member
		}
	}
	return members
}

func (a *Accounts) noteLoosened(all []*LockedAccount) {
	var names []string
	for _, h := range all {
		loosened := h.Found.Stricter(h.Marker, h.Now) || h.Found.State(h.Now) == account.Overdue && h.Marker.State(h.Now) != account.Overdue
		if a.loosened.set(h.Identity, loosened); loosened {
			names = append(names, h.Name)
		}
	}
	if len(names) > 0 { // one line for the batch, since journald drops lines past a rate
		journal.Action.Log(journal.F("ACTION", "loosen"), journal.F("DETAIL", fmt.Sprint("the settings enforce these less than before: ", names)))
	}
}

// Loosened lists the accounts that the latest reload left less enforced.
func (a *Accounts) Loosened() []account.Identity { return a.loosened.list() }

// Damaged lists the accounts that have a marker, but no record that can be read.
func (a *Accounts) Damaged() []string {
	intact, _ := a.Store.Intact() // what a failure hides counts as damaged
	names := slices.DeleteFunc(a.Markers.Names(), func(name string) bool { return intact[name] })
	slices.Sort(names)
	return names
}
