package policy

// Reason says why a step of a login went as it did. It is fit for a log.
type Reason string

// Reasons to accept.
const (
	Match         Reason = "match"
	RecoveryCode  Reason = "recovery-code"
	EscrowCode    Reason = "escrow-code"
	GrantCode     Reason = "grant-code"
	OtherFactor   Reason = "other-factor"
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
	Mismatch       Reason = "mismatch"
	NewKeyboard    Reason = "mismatch-on-new-keyboard"
	TooLittle      Reason = "too-little-evidence"
	Paste          Reason = "paste"
	Regular        Reason = "machine-regular"
	Replay         Reason = "replay"
	NoHistory      Reason = "nothing-to-compare-with"
	PhraseNeeded   Reason = "phrase-required"
	PasswordNeeded Reason = "password-required"
)

// Why there can be no entry.
const (
	NotYetTimed  Reason = "not-yet-timed" // no local keyboard typed the password, but a terminal or ssh client can time a line
	NoTyping     Reason = "no-typing-found"
	NoTerminal   Reason = "no-terminal"
	NoTiming     Reason = "no-timing-from-client"
	BadTiming    Reason = "stale-timing-from-client"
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
	FactorNeeded    Reason = "other-factor-required"
	TooFast         Reason = "rate-limited"
	RemoteDenied    Reason = "remote-deny"
	Replaced        Reason = "profile-replaced"
	Damaged         Reason = "profile-damaged"
	PasswordChanged Reason = "password-changed-elsewhere"
	Uncheckable     Reason = "password-cannot-be-checked"
	WrongPassword   Reason = "wrong-password"
	Overdue         Reason = "enrollment-required"
)

// IsCode reports whether a code was accepted. The kinds differ in who issues them, and in how long they last.
func (r Reason) IsCode() bool { return r == RecoveryCode || r == EscrowCode || r == GrantCode }

// IsRecovery reports whether something other than typing proved who the person is.
func (r Reason) IsRecovery() bool { return r.IsCode() || r == OtherFactor }
