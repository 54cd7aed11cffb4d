package doctor

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"keyrhythm/internal/groups"
)

// person is who is logging in.
type person struct {
	name   string
	groups func() ([]string, error)
}

func lookUp(name string) *person {
	return &person{name: name, groups: sync.OnceValues(func() ([]string, error) { return groups.Of(name) })}
}

// chance is whether a Match line applies.
type chance int

const (
	never     chance = iota
	sometimes        // it depends on the connection, or on who is not known
	always
)

// applies weighs the Match lines that a setting depends on. who may be nil.
func (s setting) applies(who *person) chance {
	result := always
	for _, match := range s.under {
		criteria := strings.FieldsFunc(strings.Join(match.values, "="), func(r rune) bool { return r == '=' })
		for pair := range slices.Chunk(criteria, 2) {
			result = min(result, meets(who, strings.ToLower(pair[0]), pair[len(pair)-1]))
		}
	}
	return result
}

func meets(who *person, criterion, patterns string) chance {
	switch {
	case criterion == "all":
		return always
	case criterion == "invalid-user":
		return never
	case criterion == "user" && who != nil:
		return matchesList([]string{who.name}, patterns)
	case criterion == "group" && who != nil:
		if groups, err := who.groups(); err == nil {
			return matchesList(groups, patterns)
		}
	}
	return sometimes
}

// matchesList follows PATTERNS in ssh_config(5): one negated match outweighs all others.
func matchesList(names []string, patterns string) chance {
	result := never
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		wildcard, err := regexp.Compile("^" + expression + "$")
		if err != nil || !slices.ContainsFunc(names, wildcard.MatchString) {
			continue
		}
		if negated {
			return never
		}
		result = always
	}
	return result
}

// connection is one way in which sshd can come to its settings.
type connection struct {
	settings []setting
	who      *person
	assumed  []*setting // Match lines that are taken to apply
}

// connections returns the plain case, and one for each Match block that may apply.
func connections(settings []setting, who *person) []connection {
	all := []connection{{settings, who, nil}}
	for _, s := range settings {
		if s.applies(who) == sometimes && !slices.Equal(all[len(all)-1].assumed, s.under) {
			all = append(all, connection{settings, who, s.under})
		}
	}
	return all
}

// get returns the setting in force: the first in a Match block that applies,
// else the first outside any, else the default.
func (c connection) get(keyword, otherwise string) setting {
	found := setting{keyword: keyword, values: []string{otherwise}}
	for _, s := range c.settings {
		switch {
		case s.keyword != keyword:
		case len(s.under) == 0:
			if found.file == "" {
				found = s
			}
		case s.applies(c.who) == always || len(s.under) <= len(c.assumed) && slices.Equal(s.under, c.assumed[:len(s.under)]):
			return s
		}
	}
	return found
}
