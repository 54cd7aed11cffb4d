package login

import (
	"fmt"
	"strings"

	"keyrhythm/daemon/accounts"
	"keyrhythm/phrase"
	"keyrhythm/policy"
	"keyrhythm/profile"
	"keyrhythm/rhythm"
)

// A message must say what to type, since some greeters hide the prompt. No prompt has the word
// "password" beside "old", "current" or "new": SDDM takes that for a password change, and hangs.

// TimeLayout is how times are shown.
const TimeLayout = "2006-01-02 15:04 MST"

// explanation says what happened, and what to do if the conversation ends there.
type explanation struct{ what, next string }

const (
	useConsole = "Or log in on a text console (Ctrl-Alt-F3) with a recovery code."
	askRoot    = `Use a recovery code, or ask root to run "keyrhythm grant".`
	tryAgain   = "Try again, or use a recovery code."
)

// UncheckableRule says which passwords have a rhythm.
var UncheckableRule = fmt.Sprintf("only passwords of %d to %d characters, with no Tab, can be checked", rhythm.MinLength, rhythm.MaxLength)

var explanations = map[policy.Reason]explanation{
	policy.Mismatch:     {"That was not the way you usually type.", tryAgain},
	policy.NewKeyboard:  {"That was not the way you usually type, and it came from a new keyboard.", `Try again, or use a recovery code and teach it this keyboard.`},
	policy.TooLittle:    {"Too little of that could be timed.", "Try again with fewer corrections, or use a recovery code."},
	policy.Paste:        {"That came too fast to have been typed.", "Type it by hand, or use a recovery code."},
	policy.Regular:      {"That was too regular to be a person's typing.", "Type it by hand, or use a recovery code."},
	policy.Replay:       {"That was a copy of earlier typing.", "Type it by hand, or use a recovery code."},
	policy.NoHistory:    {"Your profile has not learned this password on this layout or terminal.", "Use the layout that you enrolled, or a recovery code."},
	policy.PhraseNeeded: {"Your phrase is needed at every login here.", "Type the phrase and Enter, and then your password."},

	policy.NoTyping:     {"No typing of that was found at this machine's keyboard.", "Try again by hand, in the layout that you enrolled, or use a recovery code."},
	policy.NoTerminal:   {"Your typing cannot be timed from here: there is no local keyboard and no foreground terminal.", "Use a terminal, or a recovery code."},
	policy.NoTiming:     {"This account checks how you type, which plain ssh cannot show.", `Connect with "keyrhythm ssh" and the keyboard-interactive method, or use a recovery code.`},
	policy.BadTiming:    {"The timing that your ssh client sent does not belong to this login.", "Connect again."},
	policy.Unprivileged: {"No typing was found at this machine's keyboard.", "From elsewhere, use sudo or a recovery code."},
	policy.WrongAnswer:  {"That was not what was asked for.", tryAgain},
	policy.Unanswered:   {"No answer was typed, so your typing could not be checked.", "Try again at a terminal. A script needs an account that is not enrolled."},
	policy.WrongCode:    {"That is not an unused recovery code.", `Try another, or ask root to run "keyrhythm grant".`},
	policy.TooManyCodes: {"There have been too many wrong recovery codes.", "Wait a minute, and try again."},
	policy.NotSaved:     {"The code or grant cannot be marked as used, so it cannot be accepted.", "Ask root whether the disk is read-only."},

	policy.Locked:          {"Typing is no longer accepted, after too many rejections.", `Use a recovery code, or ask root to run "keyrhythm unlock".`},
	policy.TooFast:         {"There have been too many attempts.", "Wait a few seconds, and try again."},
	policy.RemoteDenied:    {"This account may not use its password remotely.", "Use an ssh key, or log in at the machine."},
	policy.Renamed:         {"This account's name or uid has changed since it was enrolled.", `Use a recovery code, or ask root to run "keyrhythm unlock".`},
	policy.Damaged:         {"Your typing profile cannot be read.", `Use a recovery code, and ask root to run "keyrhythm doctor".`},
	policy.PasswordChanged: {"Your password has changed.", askRoot},
	policy.Uncheckable:     {"Your password is too short or too long for its typing to be checked, or has a Tab.", `Use a recovery code, and then "passwd" or "keyrhythm phrase".`},
	policy.WrongPassword:   {"That is not the password that your typing profile knows.", "Try again. If it has changed, first log in with it on a console."},
}

// Explain says what happened, and what to do about it.
func Explain(reason policy.Reason) (what, next string) {
	return explanations[reason].what, explanations[reason].next
}

// question is the message and the prompt for a request.
func (a *attempt) question(step policy.Step) (message, prompt string) {
	what := explanations[step.Reason].what
	if what != "" {
		what += "\n"
	}
	skip := "Enter gives up"
	if a.login.Fallback {
		skip = "Enter uses your other factor"
	}
	if a.login.Fallback && step.Request != policy.ForCode && step.Reason != policy.NotYetTimed {
		what += skip + ". "
	}
	switch step.Request {
	case policy.ForPhrase:
		message = what + "To confirm that it is you, type:\n  " + a.phrase
		if a.caller.HidesPrompt() {
			message += "\nOr type a recovery code."
		}
		return message, "Phrase (or a recovery code): "
	case policy.ForOldPassword:
		return what + "Type the previous one as you used to, or a recovery code.", "Previous password or recovery code: "
	case policy.ForPassword:
		if step.Reason == policy.NotYetTimed {
			return "", "Password again (for its rhythm): "
		}
		return what + "Type your password again, or a recovery code.", "Password again: "
	}
	switch {
	case step.Verdict != nil && a.locked:
		what = explanations[policy.Locked].what + "\n"
	case step.Verdict != nil && a.login.CanTime, step.Reason == policy.NoTyping && a.login.CanTime:
		return what + "Type your password again, or a recovery code. " + skip + ".", "Recovery code (Enter to skip): "
	}
	return what + "Type a recovery code. " + skip + ".", "Recovery code (Enter to skip): "
}

// lastReason is why a conversation came to nothing. Giving up is not the cause.
func (a *attempt) lastReason(step policy.Step) policy.Reason {
	switch {
	case a.locked && step.Reason != policy.WrongCode && step.Reason != policy.TooManyCodes && step.Reason != policy.NotSaved && step.Reason != policy.RemoteDenied:
		return policy.Locked
	case step.Reason == policy.Declined && a.asked[len(a.asked)-1].Reason == policy.NotYetTimed:
		return policy.Unanswered
	case step.Reason == policy.Declined:
		return a.asked[len(a.asked)-1].Reason
	}
	return step.Reason
}

func (a *attempt) explainRefusal(step policy.Step) {
	if step.Quiet && !a.passwordChanged {
		return
	}
	reason := a.lastReason(step)
	what, next := Explain(reason)
	if len(a.asked) > 0 && a.asked[len(a.asked)-1].Reason == reason {
		what = "" // it has just been said
	} else {
		what += "\n"
	}
	if a.passwordChanged && a.checked && !a.vouched() {
		next = "Log in on a text console (Ctrl-Alt-F3) first, so that your profile can follow the new password."
	}
	if codes := a.accounts.Codes.Get(a.owner.Name); codes.Left() == 0 && strings.Contains(next, "recovery code") {
		next += "\n" + `You have no recovery code left. Root can let you in with "keyrhythm grant".`
	}
	if !a.vouched() && strings.Contains(next, "keyrhythm grant") {
		next += "\nA grant works at a login or sudo, and not here."
	}
	// An answer that repeats the password at once shows a caller that cannot ask.
	if cannotAsk := !a.login.CanAsk || samePassword(a.answer.Text, a.password); cannotAsk && a.caller.KeyboardOnly() && !a.caller.MayBeScripted() {
		if a.phrase != "" && !a.locked && a.passwordIsRight() {
			next = "Type your phrase and Enter, and then your password."
		}
		next += "\n" + useConsole
	} else if len(a.asked) > 0 && a.caller.KeyboardOnly() && !a.caller.Terminal {
		next += "\nStart with your password." // this stays on the screen beside the box for it
	}
	a.conn.Say(what + next)
}

func codeAccepted(left int) string {
	return fmt.Sprintf(`Recovery code accepted, %d left. "keyrhythm recovery" issues new ones.`, left)
}

// notifyOwner tells an owner who has just been accepted what they need to know.
func (a *attempt) notifyOwner(h *accounts.Held, step policy.Step) {
	record := h.Record
	if record == nil || step.Reason == policy.AlreadyPassed {
		return
	}
	unreported := record.Unreported
	if step.Reason == policy.OtherFactor {
		unreported.Count--
	}
	if unreported.Count > 0 {
		a.conn.Say(fmt.Sprintf("Your correct password was rejected %s, most recently at %s (%s).\n"+
			`If that was not you, someone knows it: change it with "passwd".`,
			Plural(unreported.Count, "time"), unreported.Last.Local().Format(TimeLayout), unreported.Service))
	}
	if a.passwordChanged {
		a.checkPhraseAgainstPassword()
	}
	if !a.caller.PeerIsRoot || a.caller.FailsOnLastMessage() { // a locker may show nothing
		return
	}
	record.Unreported = profile.Unreported{}
	if !record.HasPhrase && !record.PhraseSuggested && step.Reason == policy.Match && (a.caller.Terminal || a.caller.SSHD) {
		command := "keyrhythm phrase"
		if !a.caller.Local {
			command = "sudo " + command
		}
		a.conn.Say(fmt.Sprintf("Run %q to add a phrase. It lets you in when your password's typing does not.", command))
		record.PhraseSuggested = true
	}
}

func (a *attempt) checkPhraseAgainstPassword() {
	if a.phrase != "" && phrase.Check(a.phrase, a.password) != nil {
		a.conn.Say(`Your phrase gives away part of your new password. Choose another with "keyrhythm phrase".`)
	}
}

// Plural is a count and its noun.
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
