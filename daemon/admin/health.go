package admin

import (
	"fmt"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

func (r *request) health() error {
	store := r.Accounts.Store
	health := wire.Health{Version: r.version, Capturing: r.Accounts.Capture.Running(), Keyboards: r.Accounts.Capture.Keyboards()}
	if err := r.Accounts.Settings().Err; err != nil {
		health.ConfigError = err.Error()
	}
	if err := store.Err(); err != nil {
		health.StoreError = err.Error()
	}
	if r.Caller.Root {
		summaries, _ := store.Summaries() // the failure is reported as the store's
		health.Enrolled, health.Damaged, health.Problems = len(r.Accounts.Markers.Names()), r.Accounts.Damaged(), r.problems(summaries)
		health.UIDs = map[string]uint32{}
		for i := range summaries {
			s := &summaries[i]
			if health.UIDs[s.Name] = s.UID; !s.VoidedGrant.IsZero() {
				health.Voided = append(health.Voided, s.Name)
			}
		}
		for _, id := range r.Accounts.Loosened() {
			health.Loosened = append(health.Loosened, id.Name)
		}
	}
	return wire.WriteData(r.Conn, health)
}

// problems looks at every account's marker and codes.
func (r *request) problems(summaries []profile.Summary) (problems []hint.Error) {
	const most = 20
	add := func(message, fix string) {
		if len(problems) < most {
			problems = append(problems, hint.Error{Message: message, Hint: fix})
		}
	}
	if r.Accounts.Store.LostWrite() {
		add("the store had a damaged meta page, so its last write may have been undone; no account was left less enforced",
			`check the disk, and run "sudo systemctl restart keyrhythmd" after the next login`)
	}
	for i := range summaries {
		s := &summaries[i]
		if byName := r.Accounts.Markers.ByName(s.Name); !byName.Sound || !byName.Equal(r.Accounts.Markers.ByUID(s.UID).Marker) {
			_ = r.Accounts.With(s.Identity, func(*accounts.LockedAccount) error { return nil }) // which reconciles it
		}
		if s.Stage != account.StageLearning && !r.Accounts.Codes.Whole(s.Name) {
			add("the recovery codes of "+s.Name+" are damaged or missing", fmt.Sprintf(`run "sudo keyrhythm recovery %s"`, s.Name))
		}
	}
	for _, id := range r.Accounts.Stale() {
		add("the marker of "+id.Name+" cannot be written, so the module goes by the old one", "make /var/lib/keyrhythm writable, and free some space there")
	}
	for _, id := range r.Accounts.Rewritten() {
		add("the marker of "+id.Name+" was damaged, and has been written again", `check the disk, and run "sudo systemctl restart keyrhythmd"`)
	}
	return problems
}
