package config

import (
	"cmp"
	"maps"
	"slices"
)

// RemoteRule returns the rule for a remote caller: the user's, else the
// strictest of their groups', else the service's, else the machine's. groups
// is called only if there is a rule for some group.
func (c *Config) RemoteRule(user, service string, groups func() ([]string, error)) Remote {
	if rule, ok := c.RemoteFor.User[user]; ok {
		return rule
	}
	otherwise := cmp.Or(c.RemoteFor.Service[service], c.Remote)
	if len(c.RemoteFor.Group) == 0 {
		return otherwise
	}
	names, err := groups()
	var rules []Remote
	if err != nil {
		// The user may be in any group, or in none.
		names, rules = slices.Collect(maps.Keys(c.RemoteFor.Group)), []Remote{otherwise}
	}
	for _, name := range names {
		rules = append(rules, c.RemoteFor.Group[name])
	}
	for _, rule := range slices.Backward(remotes) {
		if slices.Contains(rules, rule) {
			return rule
		}
	}
	return otherwise
}
