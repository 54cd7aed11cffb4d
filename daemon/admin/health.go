package admin

import (
	"fmt"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
)

func (r *request) health() error {
	store := r.accounts.Store
	health := wire.Health{Version: r.version, Capturing: r.accounts.Capture.Running(), Keyboards: r.accounts.Capture.Keyboards()}
	if err := r.accounts.Settings().Err; err != nil {
		health.ConfigError = err.Error()
	}
	if err := store.Err(); err != nil {
		health.StoreError = err.Error()
	}
	if r.caller.Root {
		health.Enrolled, health.Damaged, health.Problems = len(r.accounts.Markers.Names()), r.accounts.Damaged(), r.problems()
	}
	return wire.WriteData(r.conn, health)
}

// problems looks at every account's marker and codes.
func (r *request) problems() (problems []hint.Error) {
	const most = 20
	add := func(message, fix string) {
		if len(problems) < most {
			problems = append(problems, hint.Error{Message: message, Hint: fix})
		}
	}
	if r.accounts.Store.LostWrite() {
		add("the store had a damaged meta page, so its last write may have been undone; no account was left less enforced",
			`check the disk, and run "sudo systemctl restart keyrhythmd" after the next login`)
	}
	summaries, _ := r.accounts.Store.Summaries() // the failure is reported as the store's
	for i := range summaries {
		s := &summaries[i]
		if byName := r.accounts.Markers.ByName(s.Name); !byName.Sound || !byName.Equal(r.accounts.Markers.ByUID(s.UID).Marker) {
			_ = r.accounts.With(s.Identity, func(*accounts.Held) error { return nil }) // which mends it
		}
		if s.Stage != account.StageLearning && !r.accounts.Codes.Whole(s.Name) {
			add("the recovery codes of "+s.Name+" are damaged or missing", fmt.Sprintf(`run "sudo keyrhythm recovery %s"`, s.Name))
		}
	}
	for _, id := range r.accounts.Stale() {
		add("the marker of "+id.Name+" cannot be written, so the module may not enforce the account", "make /var/lib/keyrhythm writable, and free some space there")
	}
	for _, name := range r.accounts.Mended() {
		add("the marker of "+name+" was damaged, and has been written again", `check the disk, and run "sudo systemctl restart keyrhythmd"`)
	}
	return problems
}
