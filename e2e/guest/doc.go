// Package guest tests the installed .deb in a Debian guest under qemu: a real
// kernel, systemd, PAM stack and sshd, with simulated typists at an emulated
// keyboard. Its files are behind the build tag "vm"; run "make test-vm".
//
// The guest boots once. The package is installed, alice enrolls, and the
// running machine is saved. Every test starts from that snapshot, so each may
// break what it likes and may be run alone.
package guest
