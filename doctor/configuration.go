package doctor

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"regexp"
	"slices"

	"keyrhythm/internal/config"
	"keyrhythm/internal/groups"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

// loadSettings returns the defaults if the settings cannot be read.
func loadSettings(root paths.Root) (config.Config, error) {
	settings, err := config.Load(root)
	if err != nil {
		return config.Default(), err
	}
	return settings, nil
}

// checkConfiguration also returns the settings.
func checkConfiguration(root paths.Root, health wire.Health) (config.Config, Check) {
	check := Check{Name: "configuration"}
	settings, err := loadSettings(root)
	switch {
	case err != nil:
		check.add(Error, "config-invalid", err.Error(), hint.Of(err, "see keyrhythm.toml(5)"))
	case health.ConfigError != "":
		check.add(Error, "config-stale", "the daemon refused its configuration: "+health.ConfigError,
			`the files are valid now; run "sudo systemctl reload keyrhythmd"`)
	default:
		check.Summary = fmt.Sprintf("mode %s, detector %s, strictness %s, remote %s",
			settings.Mode.Default, settings.Detector, settings.Strictness.Default, settings.Remote.Default)
	}
	if status, err := os.Lstat(root.Disabled()); err == nil {
		fix := fmt.Sprintf(`run "sudo rm %s" when it is no longer needed`, root.Disabled())
		if owner(status) == 0 {
			check.add(Error, "disabled", root.Disabled()+" exists, so no account's rhythm is checked", fix)
		} else {
			check.add(Warning, "disabled-ignored", root.Disabled()+" does not belong to root, so it has no effect", fix)
		}
	}
	check.Findings = slices.Concat(check.Findings, checkAccounts(settings), checkServiceNames(root, settings))
	return settings, check
}

// checkAccounts finds the users and groups that the settings name and the machine does not know.
func checkAccounts(settings config.Config) []Finding {
	var check Check
	findUser := func(name string) error {
		_, _, err := groups.User(name)
		return err
	}
	for _, kind := range []struct {
		noun  string
		names []string
		find  func(string) error
	}{{"user", settings.Users(), findUser}, {"group", settings.Groups(), groups.Find}} {
		for _, name := range kind.names {
			switch err := kind.find(name); {
			case errors.As(err, new(user.UnknownUserError)), errors.As(err, new(user.UnknownGroupError)):
				fix := "correct the name or remove it, in /etc/keyrhythm"
				if kind.noun == "user" && groups.Find(name) == nil {
					fix = fmt.Sprintf(`to mean the group, write "@%s" in a list, or put its rule in a table such as [mode_for.group]`, name)
				}
				check.add(Warning, "unknown-"+kind.noun+":"+name,
					fmt.Sprintf("there is no %s %q, so the settings that name it have no effect", kind.noun, name), fix)
			case err != nil:
				check.add(Warning, "directory", fmt.Sprintf("the %s %q could not be looked up: %v", kind.noun, name, err),
					"start the services that /etc/nsswitch.conf names, such as SSSD, and check that they reach their server")
				return check.Findings // each further name would wait as long
			}
		}
	}
	return check.Findings
}

// checkServiceNames gives only notes, since one file of settings may serve machines with different programs.
func checkServiceNames(root paths.Root, settings config.Config) []Finding {
	var check Check
	for _, name := range slices.Concat(settings.Exempt, keys(settings.Mode.Service), keys(settings.Strictness.Service),
		keys(settings.Phrase.Service), keys(settings.Remote.Service)) {
		if _, found := locateService(root, name); !found {
			check.add(Note, "unknown-service:"+name, fmt.Sprintf("the settings name the service %q, which has no PAM file here", name), "")
		}
	}
	return check.Findings
}

func keys[T ~string](rules map[string]T) []string { return slices.Sorted(maps.Keys(rules)) }

// fileFor returns the file in which a setting takes effect: the last that has it, or else config.toml.
func fileFor(root paths.Root, key string) string {
	files, _ := config.Files(root) // checkConfiguration reports the error
	assignment := regexp.MustCompile(`(?mi)^\s*` + regexp.QuoteMeta(key) + `\s*=`)
	for _, file := range slices.Backward(files) {
		if text, _ := readText(file); assignment.MatchString(text) {
			return file
		}
	}
	return root.Config()
}

func setSetting(root paths.Root, key, value string) string {
	return fmt.Sprintf("set %s = %q in %s, above any [table]", key, value, fileFor(root, key))
}

func addSetting(root paths.Root, key, value string) string {
	return fmt.Sprintf("add %s = [%q] to %s, above any [table], or extend the list there", key, value, fileFor(root, key))
}
