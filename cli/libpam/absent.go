//go:build !linux || !cgo

package libpam

import "errors"

// Authenticate fails in a build made for the client commands alone.
func Authenticate(_, _, _ string, _ Conversation) error {
	return errors.New("this build has no PAM library; it needs Linux and cgo")
}
