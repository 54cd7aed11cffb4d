package daemon

import "keyrhythm/policy"

// reason says why an attempt ended as it did. The policy's reasons are among them.
type reason string

// Reasons for a pass.
const (
	matched      = reason(policy.Match)
	relearned    = reason("relearning")
	recoveryCode = reason("recovery-code")
	granted      = reason("root-grant")
)

// Reasons for leaving the decision to the other modules.
const (
	remoteSkipped     = reason("remote-skip")
	noPasswordSkipped = reason("without-password-skip")
)

// Reasons for a refusal.
const (
	newKeyboard   = reason("mismatch-on-new-keyboard")
	noTyping      = reason("no-typing-found")
	noTerminal    = reason("no-terminal")
	noTiming      = reason("no-timing-from-client")
	badTiming     = reason("stale-timing-from-client")
	notBelieved   = reason("unprivileged-timing")
	noHistory     = reason("nothing-to-compare-with")
	retypedWrong  = reason("retyped-differently")
	unanswered    = reason("no-answer")
	locked        = reason("locked")
	tooFast       = reason("rate-limited")
	remoteDenied  = reason("remote-deny")
	renamed       = reason("name-or-uid-changed")
	damaged       = reason("profile-damaged")
	staleSeal     = reason("password-changed-elsewhere")
	wrongPassword = reason("wrong-password")
	wrongCode     = reason("wrong-code")
	tooManyCodes  = reason("codes-rate-limited")
	codeNotSaved  = reason("code-not-saved")
)

func (r reason) passes() bool {
	return r == matched || r == relearned || r == recoveryCode || r == granted
}

func (r reason) skips() bool { return r == remoteSkipped || r == noPasswordSkipped }

// refusal is what a person is told, and whether a recovery code is offered next.
type refusal struct {
	why    string
	wayOut bool
}

var refusals = map[reason]refusal{
	reason(policy.Mismatch):  {"the password is right, but not the way it was typed", true},
	reason(policy.TooLittle): {"too little of the typing could be timed; type the password without corrections", true},
	reason(policy.Paste):     {"the password came too fast to have been typed", true},
	reason(policy.Regular):   {"the typing was too regular for a person", true},
	reason(policy.Replay):    {"the typing was a copy of an earlier entry", true},

	newKeyboard: {`the typing did not match, and it came from a new keyboard; "keyrhythm enroll --add" adds one`, true},
	noTyping: {"no typing of this password was found; try again, typing it on this machine's keyboard " +
		"in the layout that you enrolled", true},
	noTerminal:    {"your typing cannot be timed from here: there is no local keyboard and no foreground terminal", true},
	noTiming:      {`this account needs "keyrhythm ssh" and the keyboard-interactive method, or a recovery code`, true},
	badTiming:     {"the timing that your ssh client sent does not belong to this login", false},
	notBelieved:   {"no typing was found at this machine's keyboard; from elsewhere, use sudo", true},
	noHistory:     {`your profile has no typing of this kind to compare with; "keyrhythm enroll --add" adds some`, true},
	retypedWrong:  {"that was not the same password", false},
	unanswered:    {"no answer was typed", false},
	locked:        {`too many rejections: only a recovery code, or root's "keyrhythm unlock", lets you in now`, true},
	tooFast:       {"too many attempts; wait a few seconds", true},
	remoteDenied:  {"this account may not use its password remotely", false},
	renamed:       {`this account's name or uid has changed since it was enrolled; root can run "keyrhythm unlock"`, true},
	damaged:       {`your profile cannot be read; ask root to run "keyrhythm doctor"`, true},
	staleSeal:     {`your profile is still sealed with your old password; root can run "keyrhythm grant"`, true},
	wrongPassword: {"that password does not open your profile", true},
	wrongCode:     {"that is not an unused recovery code", false},
	tooManyCodes:  {"too many wrong recovery codes; wait a minute", false},
	codeNotSaved:  {"the code cannot be marked as used, so it cannot be accepted; is the disk read-only?", false},
}
