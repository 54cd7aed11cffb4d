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
}

// Refusal is a reason as the CLI's error.
func Refusal(reason policy.Reason) error {
	what, next := Explain(reason)
	plain := func(sentence string) string {
		return strings.ToLower(sentence[:1]) + strings.TrimSuffix(sentence[1:], ".")
	}
	return hint.New(plain(what), plain(next))
}

// Limit keeps a user who needs no proof from wearing out the disk and the journal.
func (s *Service) Limit(conn *conversation.Conn) error {
	if conn.Caller.Root {
		return nil
	}
	if allowed, _ := s.attempts.take(conn.Caller.Source(conn.Target.Name)); !allowed {
		return Refusal(policy.TooFast)
	}
	return nil
}

// Prove has a user show as much as the permission takes.
func (s *Service) Prove(conn *conversation.Conn, needed account.Permission) (Proof, error) {
	a := s.newAttempt(conn, toManage)
	if a == nil {
		return Proof{}, accounts.NotEnrolled(conn.Target.Name)
	}
	defer a.wipe()
	a.password = conn.Hello.Password
	var err error
	switch needed {
	case account.NeedsLogin:
		if step := a.runPolicy(policy.Login{CanAsk: true, Candid: true}); step.Action != policy.Accept {
			why := Refusal(a.lastReason(step))
			err = hint.New(fmt.Sprintf("you were not recognised, and nothing was changed: %v", why), hint.Of(why, "")+"; or run it with sudo")
		}
	case account.NeedsPassword:
		err = a.provePassword()
	default:
		err = s.Limit(conn)
	}
	return Proof{a.password, a.key}, err
}

func (a *attempt) provePassword() error {
	if err := a.Limit(a.conn); err != nil {
		return err
	}
	a.obtainPassword()
	a.deriveKey()
	return a.unsealed(func(h *accounts.Held, u *accounts.Unsealed) error {
		if err := h.Readable(); err != nil || u.Opened {
			return err
		}
		return Refusal(policy.WrongPassword)
	})
}

// Test judges one entry. Unless the account refuses nothing or root asks, a rejection counts, or this would be a place to practise.
func (s *Service) Test(conn *conversation.Conn, counts bool) (verdict wire.Verdict, err error) {
	a := s.newAttempt(conn, toTest)
	if a == nil {
		return verdict, accounts.NotEnrolled(conn.Target.Name)
	}
	defer a.wipe()
	step := a.runPolicy(policy.Login{Observed: !counts})
	if step.Verdict == nil {
		return verdict, Refusal(a.lastReason(step))
	}
	verdict = wire.Verdict{Accepted: step.Action == policy.Accept, Score: step.Verdict.Score, Threshold: step.Verdict.Threshold}
	if verdict.Accepted {
		return verdict, nil
	}
	verdict.Reason, _ = Explain(step.Reason)
	switch {
	case a.locked:
		what, next := Explain(policy.Locked)
		verdict.Warning = what + " " + next
	case counts:
		verdict.Warning = fmt.Sprintf("That counts as a failed login: %d more in a row will lock the account.", a.streaksBefore.TriesLeft()-1)
	}
	return verdict, nil
}
