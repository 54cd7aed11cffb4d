//go:build vm

package agent

import (
	"fmt"
	"os"
	"time"
)

// Idle returns the share of the coming period in which the one processor has nothing to do.
func (*Agent) Idle(period time.Duration, share *float64) error {
	upBefore, idleBefore, err := uptime()
	if err != nil {
		return err
	}
	time.Sleep(period)
	up, idle, err := uptime()
	*share = (idle - idleBefore) / (up - upBefore)
	return err
}

func uptime() (up, idle float64, err error) {
	text, err := os.ReadFile("/proc/uptime")
	if err == nil {
		_, err = fmt.Sscan(string(text), &up, &idle)
	}
	return up, idle, err
}
