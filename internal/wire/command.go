package wire

import (
	"time"

	"keyrhythm/internal/hint"
)

// Data lists what a Data frame can hold.
type Data interface {
	Command | Health | Status | []Summary | []Decision | Codes | Verdict | Imported | Changed | []ReportRow
}

// Row lists what is sent in batches, as slices.
type Row interface{ Summary | ReportRow }

// Action names a CLI command.
type Action string

// The actions, each with what the daemon sends back.
const (
	ActionHealth   Action = "health"   // Health
	ActionList     Action = "list"     // []Summary, in batches
	ActionStatus   Action = "status"   // Status
	ActionLog      Action = "log"      // []Decision
	ActionEnroll   Action = "enroll"   // Codes, which the CLI answers once it has written them out
	ActionSetup    Action = "setup"    // Codes likewise, if any are issued
	ActionAdd      Action = "add"      // nothing
	ActionTest     Action = "test"     // Verdict
	ActionDelete   Action = "delete"   // nothing
	ActionRecovery Action = "recovery" // likewise Codes
	ActionEscrow   Action = "escrow"   // likewise Codes
	ActionPhrase   Action = "phrase"   // nothing
	ActionReport   Action = "report"   // []ReportRow, in batches
	ActionPause    Action = "pause"    // nothing
	ActionResume   Action = "resume"   // nothing
	ActionUnlock   Action = "unlock"   // nothing
	ActionGrant    Action = "grant"    // Codes likewise, if any are issued
	ActionRevoke   Action = "revoke"   // nothing
	ActionSet      Action = "set"      // Changed
	ActionExport   Action = "export"   // a Backup for each account
	ActionImport   Action = "import"   // Imported, after the CLI has sent Count Backups
)

// Command is the CLI's request, about the account in its Hello.
type Command struct {
	Action      Action        `json:"action"`
	Everyone    bool          `json:"everyone,omitzero"`
	EnforceRoot bool          `json:"enforce_root,omitzero"`
	Mode        string        `json:"mode,omitzero"`
	Strictness  string        `json:"strictness,omitzero"`
	Phrase      string        `json:"phrase,omitzero"`
	NoPhrase    bool          `json:"no_phrase,omitzero"`
	Force       bool          `json:"force,omitzero"`
	Loosen      bool          `json:"loosen,omitzero"`
	Duration    time.Duration `json:"duration,omitzero"`
	Count       int           `json:"count,omitzero"`
}

// LongestLog is the most decisions that one Command can ask for.
const LongestLog = 10_000

// Default, as a Command's Mode, Strictness or Phrase, follows the configuration again.
const Default = "default"

// Health is the daemon's account of itself. Only root learns of Damaged and what follows it.
type Health struct {
	Version     string            `json:"version"`
	Capturing   bool              `json:"capturing"`
	Keyboards   []string          `json:"keyboards"`
	ConfigError string            `json:"config_error"`
	StoreError  string            `json:"store_error"`
	Damaged     []string          `json:"damaged"`
	Enrolled    int               `json:"enrolled"`
	Problems    []hint.Error      `json:"problems"`
	Loosened    []string          `json:"loosened,omitzero"` // by the latest reload
	Voided      []string          `json:"voided_grants,omitzero"`
	UIDs        map[string]uint32 `json:"uids,omitzero"` // of the profiles, by name
}

// Summary is an account's line in a list.
type Summary struct {
	User       string    `json:"user"`
	UID        uint32    `json:"uid"`
	State      string    `json:"state"`
	Entries    int       `json:"entries"`
	Rejections int       `json:"rejections"`
	LastSeen   time.Time `json:"last_seen,omitzero"`
	Exceptions []string  `json:"exceptions,omitzero"` // services where the state does not hold
	GrantCodes int       `json:"grant_codes,omitzero"`
	GrantUntil time.Time `json:"grant_until,omitzero"`
}

// Status is all that may be told about an account.
type Status struct {
	Summary
	Description string     `json:"description"`
	Problem     string     `json:"problem,omitzero"`
	ToDo        []string   `json:"to_do,omitzero"`
	Changes     []string   `json:"changes,omitzero"`    // that no login has told the owner of
	Enrollment  string     `json:"enrollment,omitzero"` // its id
	Detector    string     `json:"detector"`
	Strictness  string     `json:"strictness"`
	Keyboards   []string   `json:"keyboards"`
	CodesLeft   int        `json:"codes_left"`
	EscrowLeft  int        `json:"escrow_codes_left"`
	HasPhrase   bool       `json:"has_phrase"`
	PhraseUse   string     `json:"phrase"`
	Enrolled    time.Time  `json:"enrolled,omitzero"`
	PausedUntil time.Time  `json:"paused_until,omitzero"`
	Judged      int        `json:"recently_judged"`
	Rejected    int        `json:"recently_rejected"`
	Recent      []Decision `json:"recent"`
}

// VerdictName is what came of a try.
type VerdictName string

// The verdicts.
const (
	Accepted    VerdictName = "accepted"
	Rejected    VerdictName = "rejected" // by the typing
	Refused     VerdictName = "refused"  // for any other reason
	Asked       VerdictName = "asked"    // for more, with nothing scored yet
	Skipped     VerdictName = "skipped"
	WouldAccept VerdictName = "would-accept"
	WouldReject VerdictName = "would-reject"
)

// Passed reports whether the try was accepted, or would have been.
func (v VerdictName) Passed() bool { return v == Accepted || v == WouldAccept }

// Decision is one line of an account's log.
type Decision struct {
	At         time.Time   `json:"at"`
	User       string      `json:"user"`
	Service    string      `json:"service"`
	TTY        string      `json:"tty"`
	RemoteHost string      `json:"remote_host"`
	Keyboard   string      `json:"keyboard"`
	Verdict    VerdictName `json:"verdict"`
	Reason     string      `json:"reason"`
	Score      *float64    `json:"score,omitempty"`
	Combined   *float64    `json:"combined,omitempty"` // with the rejections before it
	Threshold  *float64    `json:"threshold,omitempty"`
}

// Codes are fresh recovery codes, which nothing can show a second time.
type Codes struct {
	User  string   `json:"user"`
	Codes []string `json:"codes"`
}

// Verdict is the outcome of typing once to see the verdict.
type Verdict struct {
	Accepted  bool    `json:"accepted"`
	Reason    string  `json:"reason"`
	Score     float64 `json:"score"`
	Threshold float64 `json:"threshold"`
	Warning   string  `json:"warning,omitzero"`
}

// Imported counts what an import did.
type Imported struct {
	Changed   int               `json:"changed"`
	Unchanged int               `json:"unchanged"`
	Accounts  []ImportedAccount `json:"accounts"` // whose enforcement changed, or would have
}

// ImportedAccount is a change in one account's enforcement.
type ImportedAccount struct {
	User    string   `json:"user"`
	Before  string   `json:"before"`
	After   string   `json:"after"`
	Refused bool     `json:"refused"`
	Needs   []string `json:"needs,omitzero"` // the flags that would allow it
}

// Changed says whether a command changed anything.
type Changed struct {
	Changed bool `json:"changed"`
}

// ReportRow says whether an account is safe to enforce. The counts are of its last 50 logins at most.
type ReportRow struct {
	User       string    `json:"user"`
	State      string    `json:"state"`
	Exceptions []string  `json:"exceptions,omitzero"`
	Required   bool      `json:"required"`
	Deadline   time.Time `json:"deadline,omitzero"`
	HasPhrase  bool      `json:"has_phrase"`
	Logins     int       `json:"logins"`
	Asked      int       `json:"asked"`
	Refused    int       `json:"refused"`
	Recovered  int       `json:"recovered"`
	CodesLeft  int       `json:"codes_left"`
	ToDo       []string  `json:"to_do,omitzero"`
}
