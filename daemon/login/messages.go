package login

import (
	"fmt"
	"strings"
	"time"

	"keyrhythm/daemon/typing"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// A message must say what to type, since some greeters hide the prompt. No prompt has the word
// "password" beside "old", "current" or "new": SDDM takes that for a password change, and hangs.

// At is how times are shown.
func At(moment time.Time) string { return moment.Local().Format("2006-01-02 15:04 MST") }

// explanation says what happened, and what to do if the conversation ends there.
type explanation struct{ what, next string }

const (
	askRoot  = `Use a recovery code, or ask root for one from "keyrhythm grant".`
	tryAgain = "Try again, or use a recovery code."
)

// UncheckableRule says which passwords have a rhythm.
var UncheckableRule = fmt.Sprintf("only passwords of %d to %d characters, with no Tab, can be checked", rhythm.MinLength, rhythm.MaxLength)

var explanations = map[policy.Reason]explanation{
	policy.Mismatch:       {"That was not the way you usually type.", tryAgain},
	policy.NewKeyboard:    {"That was not the way you usually type, and it came from a new keyboard.", `Try again, or use a recovery code. "keyrhythm setup" teaches it this keyboard.`},
	policy.TooLittle:      {"Too little of that could be timed.", "Try again with fewer corrections, or use a recovery code."},
	policy.Paste:          {"That came too fast to have been typed.", "Type it by hand, or use a recovery code."},
	policy.Regular:        {"That was too regular to be a person's typing.", "Type it by hand, or use a recovery code."},
	policy.Replay:         {"That was a copy of earlier typing.", "Type it by hand, or use a recovery code."},
	policy.NoHistory:      {"Your profile has not learned this password on this layout or terminal.", "Use the layout that you enrolled, or a recovery code."},
	policy.PhraseNeeded:   {"Your phrase is needed at every login here.", "Type the phrase and Enter, and then your password."},
	policy.PasswordNeeded: {"From a terminal, this takes one more entry.", tryAgain},

	policy.NoTyping:     {"No typing of that was found at this machine's keyboard.", "Try again by hand, in the layout that you enrolled, or use a recovery code."},
	policy.NoTerminal:   {"Your typing cannot be timed from here: there is no local keyboard and no foreground terminal.", "Use a terminal, or a recovery code."},
	policy.NoTiming:     {"This account checks how you type, which plain ssh cannot show.", `Connect with "keyrhythm ssh" and the keyboard-interactive method, or use a recovery code.`},
	policy.BadTiming:    {"The timing that your ssh client sent does not belong to this login.", "Connect again."},
	policy.WrongAnswer:  {"That was not what was asked for.", tryAgain},
	policy.Unanswered:   {"No answer was typed, so your typing could not be checked.", "Try again at a terminal. A script needs an account that is not enrolled."},
	policy.WrongCode:    {"That is not an unused recovery code.", `Try another, or ask root for one from "keyrhythm grant".`},
	policy.TooManyCodes: {"There have been too many wrong recovery codes.", "Wait a minute, and try again."},
	policy.NotSaved:     {"The code cannot be marked as used, so it cannot be accepted.", "Ask root whether the disk is read-only."},

	policy.Locked:          {"Typing is no longer accepted, after too many rejections.", `Use a recovery code, or ask root to run "keyrhythm unlock".`},
	policy.TooFast:         {"There have been too many attempts.", "Wait a few seconds, and try again."},
	policy.RemoteDenied:    {"This account may not use its password remotely.", "Use an ssh key, or log in at the machine."},
	policy.Replaced:        {"Your profile was replaced while you typed.", "Try again."},
	policy.Overdue:         {"The time to enroll your typing has run out.", `Ask root to run "keyrhythm grant". Then log in, and run "keyrhythm setup".`},
	policy.Damaged:         {"Your typing profile cannot be read.", `Use a recovery code, and ask root to run "keyrhythm doctor".`},
	policy.PasswordChanged: {"Your password has changed.", askRoot},
	policy.Uncheckable:     {"Your password is too short or too long for its typing to be checked, or has a Tab.", `Use a recovery code, and then "passwd" or "keyrhythm setup".`},
	policy.WrongPassword:   {"That is not the password that your typing profile knows.", "Try again. If it has changed, first log in with it, or use it with sudo."},
}

// Explain says what happened.
func Explain(reason policy.Reason) string { return explanations[reason].what }

// question is the message and the prompt for a request.
func (a *attempt) question(d policy.Decision) (message, prompt string) {
	what := Explain(d.Cause)
	if d.Reason == policy.PhraseNeeded && !a.login.AlwaysPhrase {
		what = Explain(policy.PasswordNeeded)
	}
	if what != "" {
		what += "\n"
	}
	skip := "Enter gives up"
	if a.login.Fallback {
		skip = "Enter uses your other factor"
	}
	if a.login.Fallback && d.Request != policy.ForCode && d.Request != policy.ForPasswordOrCode && d.Reason != policy.NotYetTimed {
		what += skip + ". "
	}
	switch d.Request {
	case policy.ForPhrase:
		message = what + "To confirm that it is you, type:\n  " + a.phrase
		if a.caller.HidesPrompt() {
			message += "\nOr type a recovery code."
		}
		return message, "Phrase (or a recovery code): "
	case policy.ForOldPassword:
		return what + "Type the previous one as you used to, or a recovery code.", "Previous password or recovery code: "
	case policy.ForPassword:
		if d.Reason == policy.NotYetTimed {
			return "", "Password again (for its rhythm): "
		}
		return what + "Type your password again, or a recovery code.", "Password again: "
	case policy.ForPasswordOrCode:
		return what + "Type your password again, or a recovery code. " + skip + ".", "Recovery code (Enter to skip): "
	}
	return what + "Type a recovery code. " + skip + ".", "Recovery code (Enter to skip): "
}

// explainRefusal names a way in that works from where the person is.
func (a *attempt) explainRefusal(d policy.Decision) {
	what, next := Explain(d.Cause)+"\n", explanations[d.Cause].next
	if a.asked.Request != 0 && a.asked.Cause == d.Cause {
		what = "" // it has just been said
	}
	// An answer that repeats the password at once shows a caller that cannot ask.
	cannotAsk := (!a.login.CanAsk || typing.Same(a.answer.Text, a.password)) && a.caller.KeyboardOnly() && !a.caller.MayBeScripted()
	switch codes := a.accounts.Codes.Get(a.owner.Name); {
	case a.facts.PasswordChanged && !a.facts.SealOpened && a.passwordClaimed && !a.caller.PeerIsRoot:
		next = "Log in on a text console (Ctrl-Alt-F3) first, so that your profile can follow the new password."
	case cannotAsk && a.phrase != "" && !d.Streaks[d.Path].Locked && a.facts.Blocker == "":
		next = "Type your phrase and Enter, and then your password."
	case codes.Left() == 0 && strings.Contains(next, "recovery code") && !strings.Contains(next, "keyrhythm grant"):
		next += "\n" + `You have no recovery code left. Root can give you two with "keyrhythm grant".`
	}
	switch {
	case cannotAsk && a.caller.PeerIsRoot:
		next += "\n" + `Or log in on a text console (Ctrl-Alt-F3) with a recovery code, and run "keyrhythm setup".`
	case cannotAsk:
		next += "\n" + `Or log in on a text console (Ctrl-Alt-F3), and end the locker as its manual says ("loginctl unlock-session", or a signal).`
	case a.asked.Request != 0 && a.caller.KeyboardOnly() && !a.caller.Terminal:
		next += "\nStart with your password." // this stays on the screen beside the box for it
	}
	a.conn.Say(what + next)
}

// Plural is a count and its noun.
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
