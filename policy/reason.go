package policy

// Reason says why a step of a login went as it did. It is fit for a log.
type Reason string

// Reasons to accept.
const (
	Match         Reason = "match"
	RecoveryCode  Reason = "recovery-code"
	EscrowCode    Reason = "escrow-code"
	Granted       Reason = "root-grant"
	OtherFactor   Reason = "other-factor"
	ScreenUnlock  Reason = "console-unlock"
	JustEnrolled  Reason = "just-enrolled"  // an overdue account has finished enrolling in this conversation
	AlreadyPassed Reason = "already-passed" // on the same PAM handle, as when a password has expired
)

// Reasons to leave a login to the other modules.
const (
	Exempt            Reason = "exempt-service"
	RemoteSkipped     Reason = "remote-skip"
	NoPasswordSkipped Reason = "without-password-skip"
)

// What can be wrong with an entry.
const (
	Mismatch     Reason = "mismatch"
	NewKeyboard  Reason = "mismatch-on-new-keyboard"
	TooLittle    Reason = "too-little-evidence"
	Paste        Reason = "paste"
	Regular      Reason = "machine-regular"
	Replay       Reason = "replay"
	NoHistory    Reason = "nothing-to-compare-with"
	PhraseNeeded Reason = "phrase-required"
)

// Why there can be no entry.
const (
	NotYetTimed  Reason = "not-yet-timed" // no local keyboard typed the password, but a terminal or ssh client can time a line
	NoTyping     Reason = "no-typing-found"
	NoTerminal   Reason = "no-terminal"
	NoTiming     Reason = "no-timing-from-client"
	BadTiming    Reason = "stale-timing-from-client"
	Unprivileged Reason = "unprivileged-timing"
	WrongAnswer  Reason = "retyped-differently"
	Declined     Reason = "declined"
	Unanswered   Reason = "no-answer"
	WrongCode    Reason = "wrong-code"
	TooManyCodes Reason = "codes-rate-limited"
	NotSaved     Reason = "code-not-saved"
)

// What can be wrong with the account or the caller.
const (
	Locked          Reason = "locked"
	TooFast         Reason = "rate-limited"
	RemoteDenied    Reason = "remote-deny"
	Renamed         Reason = "name-or-uid-changed"
	Damaged         Reason = "profile-damaged"
	PasswordChanged Reason = "password-changed-elsewhere"
	Uncheckable     Reason = "password-cannot-be-checked"
	WrongPassword   Reason = "wrong-password"
	MustEnroll      Reason = "enrollment-required"
)

// IsRecovery reports whether something other than typing vouched for the person.
func (r Reason) IsRecovery() bool {
	return r == RecoveryCode || r == EscrowCode || r == Granted || r == OtherFactor
}
