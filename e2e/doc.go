// Package e2e tests the whole product through libpam: the real module, daemon
// and CLI, on a machine that e2e/rig lays out in a temporary folder. The tests
// that need a kernel, systemd and sshd are in e2e/guest.
package e2e
