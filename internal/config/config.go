// Package config reads /etc/keyrhythm/config.toml and the files in conf.d.
package config

import (
	"maps"
	"slices"
	"strings"
	"time"

	"keyrhythm/account"
	"keyrhythm/detector"
	"keyrhythm/policy"
)

// WithoutPassword says what to do when no earlier module took a password.
type WithoutPassword string

// The choices for a login without a password.
const (
	AskForPassword WithoutPassword = "ask"
	SkipCheck      WithoutPassword = "skip"
)

// Remote says what to do with a remote caller.
type Remote string

// The choices for a remote caller.
const (
	Skip   Remote = "skip"
	Verify Remote = "verify"
	Deny   Remote = "deny"
)

// Config is the machine's settings.
type Config struct {
	Detector        string
	SelfService     bool
	WithoutPassword WithoutPassword

	Mode       Setting[account.Mode]
	Strictness Setting[policy.Strictness]
	Phrase     Setting[account.PhraseUse]
	Remote     Setting[Remote]
	Exempt     []string // services

	AutoEnroll Members
	Require    Members
	Grace      time.Duration

	Acknowledge []string // the doctor's findings
}

// Default returns the settings that hold with no file.
func Default() Config {
	return Config{
		Detector: detector.Default, SelfService: true, WithoutPassword: AskForPassword, Grace: 14 * 24 * time.Hour,
		Mode:       newSetting(account.ModeEnforce, account.Modes),
		Strictness: newSetting(policy.Balanced, policy.Strictnesses),
		Phrase:     newSetting(account.WhenUnsure, account.PhraseUses),
		Remote:     newSetting(Verify, []Remote{Skip, Verify, Deny}),
	}
}

// Members names users, and groups as "@name".
type Members []string

// Has reports whether a user is named, or is in a group that is.
func (m Members) Has(user string, groups []string) bool {
	return slices.ContainsFunc(m, func(member string) bool {
		group, isGroup := strings.CutPrefix(member, "@")
		return isGroup && slices.Contains(groups, group) || !isGroup && member == user
	})
}

// Split returns the users and the groups.
func (m Members) Split() (users, groups []string) {
	for _, member := range m {
		if group, isGroup := strings.CutPrefix(member, "@"); isGroup {
			groups = append(groups, group)
		} else {
			users = append(users, member)
		}
	}
	return users, groups
}

// Users lists every user that the settings name.
func (c *Config) Users() []string {
	users, _ := slices.Concat(c.AutoEnroll, c.Require).Split()
	return sorted(users, names(c.Mode.User), names(c.Strictness.User), names(c.Phrase.User), names(c.Remote.User))
}

// Groups lists every group that the settings name.
func (c *Config) Groups() []string {
	_, groups := slices.Concat(c.AutoEnroll, c.Require).Split()
	return sorted(groups, names(c.Mode.Group), names(c.Strictness.Group), names(c.Phrase.Group), names(c.Remote.Group))
}

func names[T ~string](rules map[string]T) []string { return slices.Sorted(maps.Keys(rules)) }

func sorted(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// For returns what the settings say of one account's life-cycle.
func (c *Config) For(user string, groups []string) account.Settings {
	s := account.Settings{
		Mode: c.Mode.For(user, groups, ""), Exempt: c.Exempt, SelfService: c.SelfService,
		AutoEnroll: c.AutoEnroll.Has(user, groups), Required: c.Require.Has(user, groups), Grace: c.Grace,
	}
	if _, personal := c.Mode.personal(user, groups); !personal {
		s.Services = c.Mode.Service
	}
	return s
}
