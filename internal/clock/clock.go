//go:build linux

// Package clock lets a test pass the daemon a time of its own.
package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

// Clock tells the time.
type Clock struct {
	Now    func() time.Time
	Uptime func() time.Duration // cannot be set, and runs on through a suspend
}

// System is the machine's clock.
var System = Clock{Now: time.Now, Uptime: uptime}

func uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // fails only for an unknown clock
	return time.Duration(now.Nano())
}
