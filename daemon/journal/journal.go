// Package journal writes the daemon's log. No line ever holds keys, timings or scores.
package journal

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/coreos/go-systemd/v22/journal"
)

// Field becomes KEYRHYTHM_<Name> in the journal.
type Field struct{ Name, Value string }

// F returns a field.
func F(name, value string) Field { return Field{name, value} }

// Event is a kind of line. Its id never changes, so that alerts can match MESSAGE_ID.
type Event struct {
	message  string
	id       string
	priority journal.Priority
}

// The events.
var (
	Decision  = Event{"decision", "5b1f0c6e8a7d4e0c9a3f2d61c47b8e15", journal.PriNotice}
	Action    = Event{"action", "c93a7e52d1b04f6a8e27b5f0a6d3149c", journal.PriNotice}
	LockedOut = Event{"account locked", "2e84d9b7f35a4c18b6c0e19d7a52f8e3", journal.PriWarning}
	Recovered = Event{"typing check bypassed", "a70c5f13e6924b8d91d4c82b3e6f05a9", journal.PriWarning}
)

var underSystemd = sync.OnceValue(func() bool {
	connected, _ := journal.StderrIsJournalStream()
	return connected
})

// Log writes one line.
func (e Event) Log(fields ...Field) {
	named := map[string]string{"SYSLOG_IDENTIFIER": "keyrhythmd", "SYSLOG_FACILITY": "10"} // authpriv
	if e.id != "" {
		named["MESSAGE_ID"] = e.id
	}
	message := e.message
	for _, f := range fields {
		named["KEYRHYTHM_"+f.Name] = f.Value
		if f.Value != "" {
			message += " " + strings.ToLower(f.Name) + "=" + strconv.Quote(f.Value)
		}
	}
	if !underSystemd() || journal.Send(message, e.priority, named) != nil {
		fmt.Fprintln(os.Stderr, message)
	}
}

// Fault logs an error, if there is one.
func Fault(err error) {
	if err != nil {
		Event{message: "error: " + err.Error(), priority: journal.PriErr}.Log()
	}
}
