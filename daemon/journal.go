package daemon

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/coreos/go-systemd/v22/journal"
)

// field is a journal field. No field ever holds keys, timings or scores.
type field struct{ name, value string }

var underSystemd = sync.OnceValue(func() bool {
	connected, _ := journal.StderrIsJournalStream()
	return connected
})

func send(priority journal.Priority, message string, fields []field) {
	named := map[string]string{"SYSLOG_IDENTIFIER": "keyrhythmd", "SYSLOG_FACILITY": "10"} // authpriv
	for _, f := range fields {
		named["KEYRHYTHM_"+f.name] = f.value
		if f.value != "" {
			message += " " + strings.ToLower(f.name) + "=" + strconv.Quote(f.value)
		}
	}
	if !underSystemd() || journal.Send(message, priority, named) != nil {
		fmt.Fprintln(os.Stderr, message)
	}
}

func logLine(message string, fields ...field) { send(journal.PriNotice, message, fields) }

func logFault(err error) {
	if err != nil {
		send(journal.PriErr, "error: "+err.Error(), nil)
	}
}

// log writes one line about the account, with who asked.
func (s *session) log(message, account string, fields ...field) {
	logLine(message, append([]field{
		{"ACCOUNT", printable(account)}, {"SERVICE", s.caller.service}, {"TTY", s.caller.tty},
		{"RHOST", s.caller.remoteHost}, {"RUSER", s.caller.requester},
		{"REAL_UID", strconv.FormatUint(uint64(s.caller.realUID), 10)},
	}, fields...)...)
}

// panicSite names the calls that led to the panic being recovered.
func panicSite() string {
	var sites []string
	counters := make([]uintptr, 8)
	frames := runtime.CallersFrames(counters[:runtime.Callers(4, counters)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		sites = append(sites, frame.Function+":"+strconv.Itoa(frame.Line))
	}
	return strings.Join(sites, " < ")
}
