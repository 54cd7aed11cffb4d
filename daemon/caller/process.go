package caller

import (
	"os"
	"strconv"
	"strings"
	"time"

	"keyrhythm/capture"
	"keyrhythm/internal/clock"
	"keyrhythm/internal/paths"
)

// startTime is when a process began, on the clock of key events, or zero if that is unknown.
func startTime(root paths.Root, pid int32) time.Duration {
	const (
		startField = 19 // of those after the command's name; see proc_pid_stat(5)
		tick       = 10 * time.Millisecond
	)
	stat, _ := os.ReadFile(root.Join("/proc/" + strconv.Itoa(int(pid)) + "/stat"))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startField {
		return 0
	}
	ticks, _ := strconv.ParseInt(fields[startField], 10, 64)
	age := clock.System.Uptime() - time.Duration(ticks+1)*tick
	return max(capture.Now()-age, 1)
}
