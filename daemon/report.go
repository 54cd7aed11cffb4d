package daemon

import (
	"cmp"
	"slices"
	"time"

	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

const timeLayout = "2006-01-02 15:04 MST"

// stateOf is an account's state in one word.
func (d *Daemon) stateOf(account *profile.Account) string {
	established := *account
	established.OnTrial = false
	switch stance := d.settings.Load().markerFor(&established).Stance; {
	case stance == profile.Observe:
		return "observed"
	case account.OnTrial:
		return "trial"
	case stance == profile.Pause:
		return "paused"
	case account.Rejections() >= policy.MaxRejections:
		return "locked"
	}
	return "enforced"
}

// describe is the state with what it means for the next login.
func (d *Daemon) describe(account *profile.Account) string {
	state := d.stateOf(account)
	switch {
	case state == "observed" && account.UID == 0 && account.Mode == "":
		return "observed, since enforcing root takes --enforce-root"
	case state == "observed":
		return "observed, so logins are scored but never refused"
	case state == "trial" && account.TrialPath == policy.Terminal:
		return `on trial, and enforced once sudo or "keyrhythm ssh" passes at a terminal`
	case state == "trial":
		return "on trial, and enforced once a login or sudo passes at the keyboard"
	case state == "paused":
		return "paused until " + account.PausedUntil.Local().Format(timeLayout)
	case time.Now().Before(account.GrantedUntil):
		return state + ", but one login before " + account.GrantedUntil.Local().Format(timeLayout) + " needs only the password"
	case state == "locked":
		return `locked, until a recovery code or "keyrhythm unlock"`
	}
	return state
}

func (d *Daemon) summaryOf(account *profile.Account) wire.Summary {
	return wire.Summary{
		User: account.Name, UID: account.UID, State: d.stateOf(account),
		Entries: account.Entries, Rejections: account.Rejections(), LastSeen: account.LastSeen,
	}
}

func (s *session) health(wire.Command) error {
	health := wire.Health{Version: s.version, Capturing: s.capture.Running(), Keyboards: s.capture.Keyboards()}
	if err := s.settings.Load().err; err != nil {
		health.ConfigError = err.Error()
	}
	if err := s.store.Err(); err != nil {
		health.StoreError = err.Error()
	}
	if s.caller.root {
		names := s.markers.Names()
		health.Enrolled, health.Damaged = len(names), s.damaged(names)
	}
	return wire.WriteData(s, health)
}

// accountsFor returns the accounts that a command is about, and the names of those that cannot be read.
func (s *session) accountsFor(command wire.Command) (accounts []profile.Account, unreadable []string, err error) {
	if !command.Everyone {
		owners := s.owners(s.target)
		if len(owners) == 0 {
			return nil, nil, nil
		}
		if record, err := s.store.Get(owners[0].Name); err == nil {
			return []profile.Account{record.Account}, nil, nil
		}
		return nil, []string{owners[0].Name}, nil
	}
	accounts, err = s.store.Accounts()
	unreadable = slices.DeleteFunc(s.markers.Names(), func(name string) bool {
		_, found := slices.BinarySearchFunc(accounts, name, func(a profile.Account, name string) int { return cmp.Compare(a.Name, name) })
		return found
	})
	slices.Sort(unreadable)
	return accounts, unreadable, err
}

func (s *session) list(command wire.Command) error {
	const batch = 1000
	accounts, unreadable, err := s.accountsFor(command)
	if err != nil {
		return err
	}
	var summaries []wire.Summary
	for _, name := range unreadable {
		marker, _ := s.markers.ByName(profile.Identity{Name: name})
		summaries = append(summaries, wire.Summary{User: name, UID: marker.UID, State: "damaged"})
	}
	for i := range accounts {
		summaries = append(summaries, s.summaryOf(&accounts[i]))
	}
	for some := range slices.Chunk(summaries, batch) {
		if err := wire.WriteData(s, some); err != nil {
			return err
		}
	}
	return nil
}

// settledRecord reads a record after any login in progress has saved it.
func (s *session) settledRecord(name string) (*profile.Record, error) {
	defer s.accounts.lock(name)()
	return s.readRecord(name)
}

func (s *session) status(wire.Command) error {
	marker, err := s.enrollment()
	if err != nil {
		return err
	}
	record, err := s.settledRecord(marker.Name)
	if err != nil {
		return err
	}
	current, codes := s.settings.Load(), s.codes.Get(record.Name)
	status := wire.Status{
		Summary: s.summaryOf(&record.Account), Description: s.describe(&record.Account),
		Detector: current.Detector, Strictness: string(current.policyFor(&record.Account).Strictness),
		Keyboards: append([]string{}, record.Keyboards...), CodesLeft: codes.Left(),
		Enrolled: record.Enrolled.Truncate(time.Second), Recent: decisionsOf(record),
	}
	if status.State == "paused" {
		status.PausedUntil = record.PausedUntil
	}
	for _, decision := range status.Recent {
		if decision.Score != nil {
			status.Judged++
		}
		if decision.Score != nil && (decision.Verdict == verdictRejected || decision.Verdict == verdictWouldReject) {
			status.Rejected++
		}
	}
	if last := len(status.Recent) - 1; record.Identity != s.target {
		status.Problem = refusals[renamed].why
	} else if last >= 0 && status.Recent[last].Reason == string(staleSeal) {
		status.Problem = refusals[staleSeal].why
	}
	return wire.WriteData(s, status)
}
