package caller

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"keyrhythm/capture"
	"keyrhythm/internal/clock"
	"keyrhythm/internal/paths"
)

// controlGroup is a process's cgroup file, as far as root or systemd wrote it.
type controlGroup string

var (
	sessionScope = regexp.MustCompile(`/session-([0-9A-Za-z]+)\.scope(/|\n)`)
	// systemd ends the name with the pid of whoever connected, perhaps its pidfd's inode, and its uid.
	polkitHelper = regexp.MustCompile(`/polkit-agent-helper@[0-9-]+-([0-9]+)(?:_[0-9]+)?-([0-9]+)\.service\n`)
)

func controlGroupOf(root paths.Root, pid int32) controlGroup {
	// Users name the groups under their own manager as they like.
	outside, _, _ := strings.Cut(processFile(root, pid, "cgroup"), "/user@")
	return controlGroup(outside)
}

// session is the id of the process's logind session, if it has one.
func (g controlGroup) session() string {
	if found := sessionScope.FindStringSubmatch(string(g)); found != nil {
		return found[1]
	}
	return ""
}

// polkitAgent is who asks, where polkit's helper is not setuid but started as root for each connection.
func (g controlGroup) polkitAgent() (agent unix.Ucred, ok bool) {
	found := polkitHelper.FindStringSubmatch(string(g))
	if found == nil {
		return agent, false
	}
	_, err := fmt.Sscan(found[1]+" "+found[2], &agent.Pid, &agent.Uid)
	return agent, err == nil
}

// processFile is empty for a process that has gone.
func processFile(root paths.Root, pid int32, name string) string {
	text, _ := os.ReadFile(root.Join(fmt.Sprintf("/proc/%d/%s", pid, name)))
	return string(text)
}

// startTime is when a process began, on the clock of key events, or zero if that is unknown.
func startTime(root paths.Root, pid int32) time.Duration {
	const (
		startField = 19 // of those after the command's name; see proc_pid_stat(5)
		tick       = 10 * time.Millisecond
	)
	stat := processFile(root, pid, "stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startField {
		return 0
	}
	ticks, _ := strconv.ParseInt(fields[startField], 10, 64)
	age := clock.System.Uptime() - time.Duration(ticks+1)*tick
	return max(capture.Now()-age, 1)
}
