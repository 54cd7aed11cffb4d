package admin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/login"
	"keyrhythm/internal/config"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

func at(moment time.Time) string { return moment.Local().Format(login.TimeLayout) }

var obstacles = map[account.Obstacle]string{
	account.NotTyped:     "the password is pasted, or never typed at this machine's keyboard",
	account.Shared:       "it looks as if two people type this password",
	account.TooFewLogins: "there have been too few logins at the keyboard",
	account.Unsteady:     "too many of the latest logins would have been rejected",
	account.OneDayOnly:   "it has to pass on another day too",
}

// describe is the state with what it means for the next login.
func (r *request) describe(h *accounts.Held) string {
	text := describeState(h)
	if h.Record != nil {
		if deadline, required := h.Record.Deadline(h.Settings()); required && h.Now.Before(deadline) {
			text += "; it must be enrolled by " + at(deadline)
		}
	}
	if grant := r.accounts.Grants.Get(h.Name); grant.Open(h.Now) && h.Marker.State(h.Now) == account.Enforced {
		login := "one login"
		if !grant.Untouched() {
			login = "a grant has been used with a password that the profile does not know, and one login with another"
		}
		text += fmt.Sprintf(", but %s before %s needs only the password", login, at(time.Unix(grant.Until, 0)))
	}
	for _, service := range slices.Sorted(maps.Keys(h.Marker.Services)) {
		text += fmt.Sprintf("; %s at %s", enforcementWords[h.Marker.Services[service].At(h.Now)], service)
	}
	if h.Record != nil && h.Marker.State(h.Now) == account.Enforced {
		text += r.describeWaivers(h.Record)
	}
	if r.accounts.Disabled() {
		return "disabled, since /etc/keyrhythm/disabled exists; without it: " + text
	}
	return text
}

func (r *request) describeWaivers(record *profile.Record) (text string) {
	settings := r.accounts.Settings()
	words := map[config.Remote]string{config.Skip: "not checked", config.Verify: "checked", config.Deny: "refused"}
	usual := settings.Remote.For(record.Name, record.Groups, "")
	if usual != config.Verify {
		text += "; " + words[usual] + " when remote"
	}
	for _, service := range slices.Sorted(maps.Keys(settings.Remote.Service)) {
		if rule := settings.Remote.For(record.Name, record.Groups, service); rule != usual {
			text += fmt.Sprintf("; %s at %s when remote", words[rule], service)
		}
	}
	if settings.WithoutPassword == config.SkipCheck {
		text += "; not checked where no password is asked for"
	}
	return text
}

var enforcementWords = map[account.Enforcement]string{
	account.Exempt: "not checked", account.Observe: "observed", account.Converse: "observed", account.Enforce: "enforced",
}

func describeState(h *accounts.Held) string {
	record := h.Record
	switch state := h.State(); {
	case state == account.Damaged:
		return "damaged, so typing cannot be checked"
	case h.MarkerIsStale():
		return string(state) + ", since the disk would not take the change that enforces it"
	case state == account.Learning:
		return "learning from logins, and refusing none; not ready, since " + obstacles[record.Progress.Obstacle()]
	case state == account.Ready:
		return "ready, so the next login that matches is asked to finish enrolling"
	case state == account.Overdue:
		return "overdue, so it must finish enrolling to log in"
	case state == account.Trial && record.TrialPath == policy.Terminal:
		return `on trial: nothing is refused until sudo or "keyrhythm ssh" has passed once at a terminal`
	case state == account.Trial:
		return "on trial: nothing is refused until a login or sudo has passed once at the keyboard"
	case state == account.Observed && h.UID == 0 && record.Mode == "":
		return "observed, since enforcing root takes --enforce-root"
	case state == account.Observed:
		return "observed, so logins are scored but never refused"
	case state == account.Paused:
		return "paused until " + at(record.PausedUntil)
	case state == account.Locked:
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
func toDo(s *profile.Summary, state account.State, codesLeft int) (tasks []string) {
	add := func(needed bool, task string) {
		if needed {
			tasks = append(tasks, task)
		}
	}
	confirmed := s.Stage == account.StageConfirmed
	doubtful := strings.Count(s.Lately, string(profile.Refused)) + strings.Count(s.Lately, string(profile.Recovered))
	add(state == account.Overdue, `must finish enrolling at the next login; "keyrhythm grant" gives more time`)
	add(s.Streaks[policy.Keyboard].Locked || s.Streaks[policy.Terminal].Locked, `locked: find out who typed, and run "keyrhythm unlock"`)
	add(s.Stage == account.StageLearning && state != account.Ready && s.Progress.Obstacle() != "", "not ready: "+obstacles[s.Progress.Obstacle()])
	add(state == account.Ready, "finish enrolling at the next login")
	add(s.Stage == account.StageTrial, "log in once, to confirm the enrollment")
	add(confirmed && s.PasswordChanged, "the password has changed: the next login needs the phrase, the previous password or a code")
	add(confirmed && codesLeft <= 2, `few recovery codes: run "keyrhythm recovery"`)
	add(confirmed && !s.HasPhrase, `no phrase: run "keyrhythm phrase"`)
	add(confirmed && len(s.Lately) >= 10 && 5*doubtful > len(s.Lately), `often rejected: look at "keyrhythm status"`)
	return tasks
}
