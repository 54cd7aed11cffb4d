package account

import "time"

// Action is something that a user may want to do to their own profile. Root may do anything.
type Action string

// The actions.
const (
	Replace    Action = "replace"
	Delete     Action = "delete"
	PauseCheck Action = "pause"
	Resume     Action = "resume"
	IssueCodes Action = "issue codes for"
	AddVariant Action = "add to"
	SetPhrase  Action = "set the phrase of"
	Test       Action = "test"
)

// Permission is what an action takes, or why the user cannot take it.
type Permission uint8

// The permissions. The zero value forbids.
const (
	RootOnly     Permission = iota // self-service is off
	IsRequired                     // the account is required to stay enrolled
	NotConfirmed                   // an enrollment that anyone could have made gives no rights
	NeedsLogin                     // all that a login takes
	NeedsPassword
	NeedsNothing
)

// Permit says what the user must show to take an action.
func (a *Account) Permit(action Action, s Settings, now time.Time) Permission {
	confirmed := a.Stage == StageConfirmed
	leaves := action == Delete || action == PauseCheck || action == Replace && confirmed
	switch {
	case leaves && a.Required(s):
		return IsRequired
	case leaves && !s.SelfService:
		return RootOnly
	case !confirmed && (action == Replace || action == Delete):
		return NeedsNothing // the user must be free to undo a false enrollment
	case !confirmed && action != Test:
		return NotConfirmed
	case !confirmed, a.unpaused(s, now) == Observed && action != SetPhrase:
		return NeedsPassword
	}
	return NeedsLogin
}
