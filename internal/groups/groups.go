// Package groups looks up users and their groups. A directory server that has
// died can block the C library for minutes, so every look-up has a deadline.
package groups

import (
	"errors"
	"os/user"
	"slices"
	"strconv"
	"time"
)

const deadline = time.Second

// ErrTimeout reports a look-up that the directory did not answer.
var ErrTimeout = errors.New("the user directory is not answering")

// stuck bounds the threads that a dead directory can hold.
var stuck = make(chan struct{}, 16)

func within[T []string | *user.User](lookUp func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	timeout, done := time.NewTimer(deadline), make(chan result, 1)
	defer timeout.Stop()
	select {
	case stuck <- struct{}{}:
	case <-timeout.C:
		return nil, ErrTimeout
	}
	go func() {
		value, err := lookUp()
		<-stuck
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-timeout.C:
		return nil, ErrTimeout
	}
}

// User returns the system's spelling of a user's name, and their uid.
func User(name string) (spelled string, uid uint32, err error) {
	found, err := within(func() (*user.User, error) { return user.Lookup(name) })
	if err != nil {
		return "", 0, err
	}
	number, err := strconv.ParseUint(found.Uid, 10, 32)
	return found.Username, uint32(number), err
}

// Of returns the names of all a user's groups. A group id that has no name is left out.
func Of(name string) ([]string, error) {
	return within(func() (names []string, err error) {
		account, err := user.Lookup(name)
		if err != nil {
			return nil, err
		}
		ids, err := account.GroupIds()
		for _, id := range ids {
			if group, err := user.LookupGroupId(id); err == nil {
				names = append(names, group.Name)
			}
		}
		return names, err
	})
}

// Among returns those of the groups that the user is in. A group that cannot be
// looked up counts as it did before: the C library reports an outage as no such group.
func Among(name string, groups, before []string) ([]string, error) {
	if len(groups) == 0 {
		return nil, nil
	}
	return within(func() (member []string, err error) {
		account, err := user.Lookup(name)
		if err != nil {
			return nil, err
		}
		ids, err := account.GroupIds()
		for _, candidate := range groups {
			group, err := user.LookupGroup(candidate)
			if err == nil && slices.Contains(ids, group.Gid) || err != nil && slices.Contains(before, candidate) {
				member = append(member, candidate)
			}
		}
		return member, err
	})
}

// Members returns the users who are in any of the groups, as far as the directory will list them.
func Members(groups []string) ([]string, error) {
	return within(func() ([]string, error) { return members(groups) })
}

// Find fails unless a group exists.
func Find(group string) error {
	_, err := within(func() ([]string, error) {
		_, err := user.LookupGroup(group)
		return nil, err
	})
	return err
}
