package login

import (
	"fmt"
	"strings"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/conversation"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// Proof is what a user of the CLI has shown.
type Proof struct {
	Password []byte
	Key      *profile.Key
	By       policy.Reason
}

// Refusal is a reason as the CLI's error.
func Refusal(reason policy.Reason) error {
	plain := func(sentence string) string {
		return strings.ToLower(sentence[:1]) + strings.TrimSuffix(sentence[1:], ".")
	}
	return hint.New(plain(Explain(reason)), plain(explanations[reason].next))
}

// Prove holds a login's conversation, for a command that wants to take an action.
func (s *Service) Prove(conn *conversation.Conn, action account.Action) (Proof, error) {
	a := s.newAttempt(conn)
	if a == nil {
		return Proof{}, accounts.NotEnrolled(conn.Target.Name)
	}
	defer a.wipe()
	a.action, a.enforced = action, true
	d := a.run(policy.Login{CanAsk: true, Authorizes: true})
	if d.Action != policy.Accept {
		why := Refusal(d.Cause)
		return Proof{}, hint.New(fmt.Sprintf("you were not recognised, and nothing was changed: %v", why), hint.Of(why, "")+"; or run it with sudo")
	}
	return Proof{a.password, a.key, d.Reason}, nil
}

// Test judges one entry. Unless the account refuses nothing or root asks, a rejection counts, or this would be a place to practise.
func (s *Service) Test(conn *conversation.Conn, counts bool) (verdict wire.Verdict, err error) {
	a := s.newAttempt(conn)
	if a == nil {
		return verdict, accounts.NotEnrolled(conn.Target.Name)
	}
	defer a.wipe()
	a.action, a.enforced = account.Test, counts
	d := a.run(policy.Login{Observed: !counts})
	if d.Verdict == nil {
		return verdict, Refusal(d.Cause)
	}
	verdict = wire.Verdict{Accepted: d.Action == policy.Accept, Reason: Explain(d.Reason), Score: d.Verdict.Score, Threshold: d.Verdict.Threshold}
	if counts && d.Cause == policy.Locked {
		verdict.Warning = Explain(policy.Locked) + " " + explanations[policy.Locked].next
	} else if counts && !verdict.Accepted {
		verdict.Warning = fmt.Sprintf("That counts as a failed login: %d more in a row will lock the account.", d.Streaks.TriesLeft(d.Path))
	}
	return verdict, nil
}
