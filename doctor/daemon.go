package doctor

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyrhythm/internal/groups"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/passwd"
	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

const daemonDown = "daemon-down"

// checkDaemon covers what only the daemon can see: itself, the keyboards and the store.
func checkDaemon(root paths.Root, health wire.Health, unreachable error) []Check {
	daemon := Check{Name: "daemon"}
	if unreachable != nil {
		daemon.add(Error, daemonDown, unreachable.Error()+"; enforced accounts are refused, and keyboards and store were not checked",
			hint.Of(unreachable, `run "sudo systemctl enable --now keyrhythmd", and see "journalctl -u keyrhythmd"`))
		return []Check{daemon}
	}
	daemon.Summary = "version " + health.Version + " is answering"
	const unit, link = "/systemd/system/keyrhythmd.service", "/systemd/system/multi-user.target.wants/keyrhythmd.service"
	_, installed := locate(root, "/usr/lib"+unit, "/lib"+unit, "/usr/local/lib"+unit, "/etc"+unit)
	if _, enabled := locate(root, "/etc"+link, "/usr/lib"+link); installed && !enabled {
		daemon.add(Warning, "daemon-not-enabled", "keyrhythmd is not started at boot, so it will miss the first password that is typed",
			`run "sudo systemctl enable keyrhythmd"`)
	}
	return []Check{daemon, checkKeyboards(root, health), checkStore(root, health)}
}

func checkKeyboards(root paths.Root, health wire.Health) Check {
	check := Check{Name: "keyboards", Summary: strings.Join(health.Keyboards, ", ")}
	if len(health.Keyboards) > 0 {
		return check
	}
	devices, _ := filepath.Glob(filepath.Join(root.Input(), "event*"))
	switch {
	case len(devices) == 0:
		check.Summary = "none, so terminals are timed instead"
	case !health.Capturing:
		check.Summary = "none is opened until someone enrolls"
	default:
		check.add(Warning, "no-keyboard", "the daemon reads no keyboard in "+root.Input()+", so consoles and lockers cannot be verified",
			`if one is plugged in, its device must be readable by the group input; see "journalctl -u keyrhythmd"`)
	}
	return check
}

func checkStore(root paths.Root, health wire.Health) Check {
	check := Check{Name: "store"}
	for _, problem := range health.Problems {
		check.add(Error, "state", problem.Message, problem.Hint)
	}
	for _, user := range health.Voided {
		check.add(Warning, "old-grant:"+user, fmt.Sprintf("the grant for %q is from an earlier release, and admits nobody", user),
			fmt.Sprintf(`run "sudo keyrhythm grant %s" again, or with --revoke`, user))
	}
	if health.StoreError != "" {
		check.add(Error, "store-unusable", "the profile store cannot be used, so enforced accounts need a recovery code: "+health.StoreError,
			fmt.Sprintf(`stop keyrhythmd, move %s aside, start it, and run "sudo keyrhythm import" on a backup or enroll again`,
				filepath.Join(root.State(), "profiles.db")))
		return check
	}
	check.Summary = "open; run as root to check each profile"
	if os.Geteuid() == 0 {
		check.Summary = fmt.Sprintf("%d enrolled", health.Enrolled)
	}
	for _, user := range health.Damaged {
		check.add(Error, "profile-damaged:"+user, fmt.Sprintf("the profile of %q is damaged", user),
			`run "sudo keyrhythm import" on a backup, or "sudo keyrhythm delete" and enroll them again`)
	}
	if len(health.Loosened) > 0 {
		check.add(Warning, "loosened", "the latest reload left these accounts less enforced: "+strings.Join(health.Loosened, ", "),
			`if that was not meant, put the setting back; run "sudo systemctl reload keyrhythmd" either way`)
	}
	for _, user := range orphans(root, health.UIDs) {
		check.add(Warning, "orphan:"+user, fmt.Sprintf("%q (uid %d) has a profile, but is no longer an account of this machine", user, health.UIDs[user]),
			fmt.Sprintf(`if it was renamed, its next login moves the profile; if it is gone, run "sudo keyrhythm delete %s"`, user))
	}
	return check
}

// orphans lists the profiles whose name and uid are no account's. It stops at a directory that does not answer.
func orphans(root paths.Root, uids map[string]uint32) (names []string) {
	local := passwd.UIDs(root)
	for _, name := range slices.Sorted(maps.Keys(uids)) {
		uid, found := local[name]
		if !found {
			var err error
			if _, uid, err = groups.User(name); errors.Is(err, groups.ErrTimeout) {
				break
			}
			found = err == nil
		}
		if !found || uid != uids[name] {
			names = append(names, name)
		}
	}
	return names
}
