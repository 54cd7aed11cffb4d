//go:build linux

// Package pam holds pam_keyrhythm.so. The module is C and is built by the C
// compiler, because a Go runtime does not survive the fork that sshd makes
// between loading a module and calling it. This file only lets go build and
// go test reach it.
//
// The module is a pipe. It finds out from the marker files whether an account
// is enrolled (markers.c), tells the daemon who is asking (module.c), and then
// does as the daemon says until it has a result (converse.c).
package pam

// #cgo CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
// #cgo LDFLAGS: -lpam
import "C"
