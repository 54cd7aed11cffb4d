// Package groups looks up which groups a user is in.
package groups

import (
	"errors"
	"os/user"
)

// Of returns the names of a user's groups. A group id that has no name is left out.
func Of(name string) ([]string, error) {
	account, err := user.Lookup(name)
	if err != nil {
		return nil, err
	}
	ids, err := account.GroupIds()
	var names []string
	for _, id := range ids {
		group, err := user.LookupGroupId(id)
		if err == nil {
			names = append(names, group.Name)
		} else if !errors.As(err, new(user.UnknownGroupIdError)) {
			return nil, err
		}
	}
	return names, err
}
