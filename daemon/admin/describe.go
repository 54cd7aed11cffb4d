package admin

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/login"
	"keyrhythm/internal/config"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

var notReady = map[account.NotReadyReason]string{
	account.NotTyped:     "the password is pasted, or never typed at this machine's keyboard",
	account.Shared:       "it looks as if two people type this password",
	account.TooFewLogins: "there have been too few logins at the keyboard",
	account.Unsteady:     "too many of the latest logins would have been rejected",
	account.OneDayOnly:   "it has to pass on another day too",
}

// describe is the state with what it means for the next login.
func (r *request) describe(h *accounts.LockedAccount) string {
	text := describeState(h)
	if h.Record != nil {
		if deadline, required := h.Record.Deadline(h.Settings()); required && h.Now.Before(deadline) {
			text += "; it must be enrolled by " + login.At(deadline)
		}
	}
	l := r.listingOf(h)
	if l.granted > 0 {
		text += fmt.Sprintf("; root has granted %s, good until %s", login.Plural(l.granted, "code"), login.At(l.grantUntil))
	}
	for _, exception := range l.exceptions {
		text += "; " + exception
	}
	if r.Accounts.Disabled() {
		return "disabled, since /etc/keyrhythm/disabled exists; without it: " + text
	}
	return text
}

// exceptions lists where an account is not treated as its state says.
func (r *request) exceptions(s *profile.Summary, marker account.Marker, now time.Time) (list []string) {
	for _, service := range slices.Sorted(maps.Keys(marker.Services)) {
		list = append(list, enforcementWords[marker.Services[service].At(now)]+" at "+service)
	}
	if marker.Strictest(now).At(now) != account.Enforce {
		return list
	}
	settings := r.Accounts.Settings()
	usual := settings.Remote.For(s.Name, s.Groups, "")
	if usual != config.Verify {
		list = append(list, remoteWords[usual]+" when remote")
	}
	for _, service := range slices.Sorted(maps.Keys(settings.Remote.Service)) {
		if rule := settings.Remote.For(s.Name, s.Groups, service); rule != usual {
			list = append(list, remoteWords[rule]+" at "+service+" when remote")
		}
	}
	if settings.WithoutPassword == config.SkipCheck {
		list = append(list, "not checked where no password is asked for")
	}
	return list
}

var remoteWords = map[config.Remote]string{config.Skip: "not checked", config.Verify: "checked", config.Deny: "refused"}

var enforcementWords = map[account.Enforcement]string{
	account.Exempt: "not checked", account.Observe: "observed", account.Converse: "observed", account.Enforce: "enforced",
}

func describeState(h *accounts.LockedAccount) string {
	record := h.Record
	switch state := h.State(); {
	case state == account.Damaged:
		return "damaged, so typing cannot be checked"
	case h.MarkerIsStale():
		return string(state) + ", since the disk would not take a change to that"
	case state == account.Learning:
		return "learning from logins, and refusing none; not ready, since " + notReady[record.Progress.NotReadyReason()]
	case state == account.Ready:
		return `ready, and refusing no login until "keyrhythm setup" has finished it`
	case state == account.Overdue && record.LastDayIsLeft(h.Settings(), h.Now):
		return "overdue, but its next login starts one last day"
	case state == account.Overdue && record.Stage == account.StageLearning && !record.Learned():
		return `overdue, so it cannot log in until root runs "keyrhythm grant"`
	case state == account.Overdue:
		return "overdue, so its typing is enforced as far as it is known"
	case state == account.Trial && record.TrialPath == policy.Terminal:
		return `on trial: nothing is refused until sudo or "keyrhythm ssh" has passed once at a terminal`
	case state == account.Trial:
		return "on trial: nothing is refused until a login or sudo has passed once at the keyboard"
	case state == account.Observed && h.UID == 0 && record.Mode == "":
		return "observed, since enforcing root takes --enforce-root"
	case state == account.Observed:
		return "observed, so logins are scored but never refused"
	case state == account.Paused:
		return "paused until " + login.At(record.PausedUntil)
	case record.Streaks[policy.Keyboard].Locked && record.Streaks[policy.Terminal].Locked:
		return `locked, until a recovery code or "keyrhythm unlock"`
	case record.Streaks[policy.Keyboard].Locked:
		return `enforced, and locked at the keyboard until a recovery code there or "keyrhythm unlock"`
	case record.Streaks[policy.Terminal].Locked:
		return `enforced, and locked over ssh and at other terminals until a recovery code there or "keyrhythm unlock"`
	case h.Marker.Enforcement == account.Observe:
		return "observed, except at some services"
	}
	return string(account.Enforced)
}

// toDo is what an administrator should do about an account, most pressing first.
func (r *request) toDo(l listed, codesLeft int) (tasks []string) {
	add := func(needed bool, task string) {
		if needed {
			tasks = append(tasks, task)
		}
	}
	add(l.state == account.Overdue, `overdue: "keyrhythm grant" gives more time`)
	add(l.Streaks.Locked(), `locked: find out who typed, and run "keyrhythm unlock"`)
	add(l.Stage == account.StageLearning && !l.Learned(), "not ready: "+notReady[l.Progress.NotReadyReason()])
	for _, task := range r.Accounts.Tasks(l.Summary, codesLeft) {
		add(task != account.EnrollTask, task.Instruction())
	}
	logins := len(l.RecentOutcomes)
	doubtful := l.Stage == account.StageConfirmed && logins >= 10 && 5*(l.Counted(policy.Refused)+l.Counted(policy.Recovered)) > logins
	add(doubtful && l.state == account.Observed, `enforcing would lock the owner out: "keyrhythm setup" learns the typing again`)
	add(doubtful && l.state != account.Observed, `often rejected: look at "keyrhythm status"`)
	return tasks
}
