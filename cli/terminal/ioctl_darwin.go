package terminal

import "golang.org/x/sys/unix"

const (
	get         = unix.TIOCGETA
	set         = unix.TIOCSETA
	setAndFlush = unix.TIOCSETAF
)
