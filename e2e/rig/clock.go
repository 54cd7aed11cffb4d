//go:build linux

package rig

import (
	"fmt"
	"time"
)

// offsets are how far the rig's clocks are ahead of the machine's.
type offsets struct{ wall, uptime time.Duration }

// Now is the time as the daemon and the module see it.
func (r *Rig) Now() time.Time {
	if r.clock == nil {
		return time.Now()
	}
	return time.Now().Add(r.clock.wall)
}

// StepClock lets time pass, or sets the clock back. The first call restarts the daemon, as one whose clock can be set.
func (r *Rig) StepClock(by time.Duration) error {
	first := r.clock == nil
	if first {
		r.clock = &offsets{}
	}
	r.clock.wall, r.clock.uptime = r.clock.wall+by, r.clock.uptime+max(by, 0)
	if err := r.Write("/clock", fmt.Sprintf("%d %d\n", r.clock.wall, r.clock.uptime)); err != nil || !first || r.Daemon == nil {
		return err
	}
	return r.Restart()
}

// daemonPath is the product's own daemon, unless the test needs a clock or the race detector in it.
func (r *Rig) daemonPath() (string, error) {
	if r.clock == nil && !raceDetector() {
		return r.Programs.Daemon(), nil
	}
	return r.Programs.clocked()
}
