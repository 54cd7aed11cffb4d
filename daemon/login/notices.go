package login

import (
	"fmt"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/typing"
	"keyrhythm/phrase"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

var codeNames = map[policy.Reason]string{
	policy.RecoveryCode: "A recovery code", policy.EscrowCode: "One of the helpdesk's codes", policy.GrantCode: "A code from root",
}

func codeAccepted(kind policy.Reason, left int) string {
	if kind != policy.RecoveryCode {
		return "Code accepted."
	}
	return fmt.Sprintf("Recovery code accepted, %d left.", left)
}

func (a *attempt) suggestSetup(task account.Task) {
	a.conn.Say(fmt.Sprintf(`Run "keyrhythm setup" to %s.`, task))
}

// notifyOwner tells an owner who has just been accepted what has happened, and what is left to do.
func (a *attempt) notifyOwner(h *accounts.LockedAccount, d policy.Decision) {
	record := h.Record
	if unreported := record.Unreported; unreported.Count > 0 {
		a.conn.Say(fmt.Sprintf("Your correct password was rejected %s, most recently at %s (%s).\n"+
			`If that was not you, someone knows it: change it with "passwd".`,
			Plural(unreported.Count, "time"), At(unreported.Last), unreported.Service))
	}
	if !a.caller.PeerIsRoot || a.caller.FailsOnLastMessage() { // a locker may show nothing
		return
	}
	for _, change := range record.Untold {
		a.conn.Say(change.What + " at " + At(change.At) + ".")
	}
	if !d.Reason.IsCode() { // whoever has a code may not be the owner
		record.Unreported, record.Untold = profile.Unreported{}, nil
	}
	switch tasks := h.Tasks(); {
	case !a.isLogin():
	case a.facts.PasswordChanged:
		a.explainChange(a.phrase, a.password)
	case len(tasks) > 0 && tasks[0] != account.PasswordTask && tasks[0] != account.LoginTask:
		a.suggestSetup(tasks[0])
	case d.Reason.IsCode():
		a.suggestSetup("teach it how you type now")
	}
}

// remind says what an enrollment that is not complete still needs, and by when.
func (a *attempt) remind(h *accounts.LockedAccount) {
	task := h.Tasks()[0].Instruction()
	deadline, required := h.Record.Deadline(h.Settings())
	switch left := max(deadline.Sub(h.Now), h.Record.PausedUntil.Sub(h.Now)).Hours(); {
	case required && left >= 36:
		a.conn.Say("Within " + Plural(int(left/24+0.5), "day") + ", " + task + ".")
	case required && left > 0:
		a.conn.Say("Within " + Plural(min(int(left)+1, 36), "hour") + ", " + task + ".")
	case h.Record.Stage == account.StageLearning && (required || h.Record.Learned()):
		a.suggestSetup(h.Tasks()[0])
	}
}

// explainChange says what a new password leaves to do.
func (a *attempt) explainChange(ownPhrase string, password []byte) {
	switch {
	case a.summary.Stage == account.StageLearning:
	case !typing.Checkable(password) && ownPhrase != "":
		a.conn.Say("Note that " + UncheckableRule + ". You will be asked for your phrase at each login.")
	case !typing.Checkable(password):
		a.conn.Say("Note that " + UncheckableRule + `. Each login will need a recovery code until you choose another, or run "keyrhythm setup".`)
	case ownPhrase != "" && phrase.Check(ownPhrase, password) != nil:
		a.suggestSetup("replace your phrase, which gives away part of your new password")
	default:
		a.suggestSetup(account.PasswordTask)
	}
}
