package account

import (
	"slices"
	"time"

	"keyrhythm/policy"
)

// Action is something that a user may want to do to their own profile. Root may do anything.
type Action string

// The actions.
const (
	Replace    Action = "replace"
	Finish     Action = "finish"
	Delete     Action = "delete"
	PauseCheck Action = "pause"
	Resume     Action = "resume"
	IssueCodes Action = "issue codes for"
	AddHistory Action = "add to"
	SetPhrase  Action = "set the phrase of"
	Test       Action = "test"
)

// Permission is what an action takes, or why the user cannot take it.
type Permission uint8

// The permissions. The zero value forbids.
const (
	RootOnly     Permission = iota // self-service is off
	IsRequired                     // the account is required to stay enrolled
	IsOverdue                      // and has no profile to prove its owner by
	NotConfirmed                   // an enrollment that anyone could have made gives no rights
	NeedsLogin                     // all that a login takes
	NeedsNothing
)

// Permit says what the user must show to take an action. The mode makes no difference, or a spell
// of observing would let a thief change what is enforced afterwards.
func (a *Account) Permit(action Action, s Settings, now time.Time) Permission {
	confirmed := a.Stage == StageConfirmed
	leaves := action == Delete || action == PauseCheck || action == Replace && confirmed
	switch {
	case leaves && a.Required(s):
		return IsRequired
	case leaves && !s.SelfService:
		return RootOnly
	case confirmed:
		return NeedsLogin
	case !slices.Contains([]Action{Replace, Finish, Delete, Test}, action):
		return NotConfirmed
	case a.Learned():
		return NeedsLogin
	case a.GuardsPassword(s, now):
		return IsOverdue
	}
	return NeedsNothing // the user must be free to undo a false enrollment
}

// PermitsWith reports whether a login that was accepted for this reason is proof enough for the action.
// Whoever holds the helpdesk's codes can rescue the owner, but not take her place.
func (action Action) PermitsWith(accepted policy.Reason) bool {
	return accepted != policy.EscrowCode || action == AddHistory
}
