package accounts

import (
	"fmt"
	"slices"

	"keyrhythm/account"
	"keyrhythm/daemon/journal"
	"keyrhythm/detector"
	"keyrhythm/internal/config"
	"keyrhythm/internal/groups"
	"keyrhythm/internal/hint"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// lastGood holds the settings that the markers were last written under.
const lastGood = "last-good.toml"

// Settings is the configuration in force.
type Settings struct {
	config.Config
	Err error // why it is not that of the files, if it is not
}

// Policy is the configured detector, at the machine's strictness.
func (s *Settings) Policy() policy.Policy {
	chosen, _ := detector.ByName(s.Detector) // config has checked the name
	return policy.Policy{Detector: chosen, Strictness: s.Strictness.Default}
}

// Settings returns the configuration in force.
func (a *Accounts) Settings() *Settings { return a.settings.Load() }

func (a *Accounts) loadLastGood() {
	saved, err := config.LoadSaved(a.path(lastGood))
	if err != nil {
		saved = config.Default()
	}
	a.applied.Store(&saved)
	a.settings.Store(&Settings{Config: saved})
}

// loadSettings reads the configuration. A bad file leaves the last good one in
// force, even across a restart: the defaults could be laxer or stricter than the admin chose.
func (a *Accounts) loadSettings() {
	loaded, err := config.Load(a.root)
	if err != nil {
		journal.Fault(fmt.Errorf("%w (%s); keeping the last good configuration", err, hint.Of(err, "")))
		loaded = a.Settings().Config
	}
	a.settings.Store(&Settings{loaded, err})
}

func (a *Accounts) markApplied(settings *Settings) {
	a.applied.Store(&settings.Config)
	journal.Fault(profile.ReplaceFile(a.path(lastGood), settings.Format()))
}

// Reload applies the configuration files anew.
func (a *Accounts) Reload() {
	a.loadSettings()
	a.Sync()
	if a.Settings().Err == nil {
		journal.Action.Log(journal.F("ACTION", "reload"), journal.F("DETAIL", "configuration reloaded"))
	}
}

// GroupsOf looks up which of the configuration's groups a user is in.
func (a *Accounts) GroupsOf(name string, before []string) ([]string, error) {
	return groups.Among(name, a.Settings().Groups(), before)
}

// RefreshGroups follows a change of membership. While the directory does not answer, the old groups stand.
func (a *Accounts) RefreshGroups(id account.Identity, before []string) {
	if member, err := a.GroupsOf(id.Name, before); err == nil && !slices.Equal(member, before) {
		_ = a.With(id, func(h *LockedAccount) error {
			h.Update(func(record *profile.Record) bool { return setGroups(record, member) })
			return nil
		})
	}
}

func setGroups(record *profile.Record, member []string) (changed bool) {
	changed, record.Groups = !slices.Equal(record.Groups, member), member
	return changed
}
