//go:build !cgo || !linux

package groups

import "errors"

func members([]string) ([]string, error) {
	return nil, errors.New("this build cannot list a group's members")
}
