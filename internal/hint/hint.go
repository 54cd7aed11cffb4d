// Package hint pairs an error with what to do about it.
package hint

import "errors"

// Error is a failure and its remedy, both worded for the person who sees them.
type Error struct {
	Message string `json:"message"`
	Hint    string `json:"hint"`

	cause error
}

func (e *Error) Error() string { return e.Message }

// New returns an error that carries a hint.
func New(message, hint string) error { return &Error{Message: message, Hint: hint} }

// Wrap adds a hint to an error.
func Wrap(err error, hint string) error { return &Error{Message: err.Error(), Hint: hint, cause: err} }

func (e *Error) Unwrap() error { return e.cause }

// Of returns the hint that err carries, or otherwise.
func Of(err error, otherwise string) string {
	if hinted, ok := errors.AsType[*Error](err); ok {
		return hinted.Hint
	}
	return otherwise
}
