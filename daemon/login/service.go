// Package login serves the PAM module. It gathers evidence, hands it to
// policy.Login, and carries out the result.
//
// A login reads in this order: service.go finds the account, attempt.go runs the
// policy, evidence.go turns keys and answers into evidence, outcome.go records
// each step, and offers.go is what may follow an accepted login.
package login

import (
	"slices"
	"sync/atomic"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/conversation"
	"keyrhythm/internal/groups"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// Service holds what outlives one login.
type Service struct {
	accounts *accounts.Accounts

	attempts, codeTries *rateLimit
	// Argon2's memory is bounded. Unprivileged peers queue on their own, so that they cannot hold up a login.
	rootDerivations, otherDerivations chan struct{}
	derived                           atomic.Bool

	tries          *expiring[prompt, []policy.Sample]
	handovers      *expiring[prompt, policy.Path]
	lockerRefusals *expiring[string, struct{}]
	screenUnlocks  *expiring[string, struct{}]
	gettyDeadlines *expiring[int32, time.Time] // by process
}

// How long the service remembers things.
const (
	retryWindow     = 30 * time.Second // a rejected try is learned only if a pass follows this soon
	handoverWindow  = 5 * time.Minute
	refusalWindow   = 10 * time.Minute
	screenUnlockFor = 2 * time.Minute
)

// login(1) gives up 60 s after it starts, whatever it is doing. That is a password
// before the module's first call, and the last prompt must have time to be answered.
const gettyLimit, gettyBudget = time.Minute, 48 * time.Second

// prompt is a place where a person retries.
type prompt struct {
	caller.Source
	service, tty string
}

// New returns a service for the accounts.
func New(all *accounts.Accounts) *Service {
	uptime := all.Clock.Uptime
	return &Service{
		accounts: all,
		attempts: newRateLimit(20, 3*time.Second, uptime), codeTries: newRateLimit(5, time.Minute, uptime),
		rootDerivations: make(chan struct{}, 2), otherDerivations: make(chan struct{}, 1),
		tries:          newExpiring[prompt](retryWindow, uptime, wipeSamples),
		handovers:      newExpiring[prompt, policy.Path](handoverWindow, uptime, nil),
		lockerRefusals: newExpiring[string, struct{}](refusalWindow, uptime, nil),
		screenUnlocks:  newExpiring[string, struct{}](screenUnlockFor, uptime, nil),
		gettyDeadlines: newExpiring[int32, time.Time](gettyLimit, uptime, nil),
	}
}

// Serve answers the PAM module.
func (s *Service) Serve(conn *conversation.Conn) {
	operation := conn.Hello.Operation
	if !conn.Caller.PeerIsRoot && (operation == wire.OpChange || operation == wire.OpFactorPassed) {
		conn.Finish(wire.Ignore) // only root is believed about what another module has done
		return
	}
	if !conn.Caller.PeerIsRoot && !s.OwnsTarget(conn) {
		conn.Say("only root can check another account's typing")
		conn.Finish(wire.Refuse)
		return
	}
	a := s.newAttempt(conn, toLogIn)
	if a == nil {
		conn.Finish(wire.Ignore)
		s.firstSeen(conn)
		return
	}
	defer a.wipe()
	s.deadline(conn)
	a.password = conn.Hello.Password
	a.checked = len(a.password) > 0 && conn.Hello.Flags&wire.Unchecked == 0
	switch operation {
	case wire.OpCheckChange:
		a.checkChange()
	case wire.OpChange:
		a.followChange()
	default:
		a.authenticate()
	}
	_ = s.accounts.RefreshGroups(a.owner, a.summary.Groups) // after the reply, since it may be slow
}

// deadline is when to stop asking a caller for what is optional. At getty the first call starts the clock.
func (s *Service) deadline(conn *conversation.Conn) time.Time {
	if conn.Caller.Service != "login" {
		return time.Now().Add(15 * time.Minute)
	}
	deadline, started := s.gettyDeadlines.get(conn.Caller.PID)
	if !started {
		deadline = time.Now().Add(gettyBudget)
		s.gettyDeadlines.put(conn.Caller.PID, deadline)
	}
	return deadline
}

// OwnsTarget reports whether both the name and the uid asked about are the caller's.
func (s *Service) OwnsTarget(conn *conversation.Conn) bool {
	target := conn.Target
	// The marker and the store come first, so that a locker does not depend on a directory server.
	known := func(id account.Identity) bool {
		return id.Name == target.Name && id.UID == conn.Caller.RealUID && (target.UID == id.UID || target.UID == account.NoUID)
	}
	if marker := s.accounts.Markers.ByName(target.Name); marker.Sound && known(marker.Identity) {
		return true
	}
	if record, err := s.accounts.Store.Get(target.Name); err == nil && known(record.Identity) {
		return true
	}
	if target.UID != conn.Caller.RealUID || !target.Valid() {
		return false
	}
	name, uid, err := groups.User(target.Name)
	return err == nil && known(account.Identity{Name: name, UID: uid})
}

// owner picks the enrollment that a login is checked against. Where the name and
// the uid disagree, an enforced profile wins, as in the module.
func (s *Service) owner(target account.Identity) (account.Identity, bool) {
	found := s.accounts.Find(target)
	if len(found) > 1 && s.accounts.Markers.ByName(found[0].Name).State(s.accounts.Clock.Now()) != account.Enforced {
		slices.Reverse(found)
	}
	if len(found) == 0 {
		return account.Identity{}, false
	}
	return found[0], true
}

// Derive turns a password into a seal's key, which is wiped with the conversation.
func (s *Service) Derive(conn *conversation.Conn, seal *profile.Seal, password []byte) *profile.Key {
	slots := s.otherDerivations
	if conn.Caller.PeerIsRoot {
		slots = s.rootDerivations
	}
	slots <- struct{}{}
	defer func() { <-slots }()
	key := seal.Derive(password)
	s.derived.Store(true)
	conn.WipeLater(key[:])
	return key
}

// TakeDerived reports whether a key has been derived since it was last called.
func (s *Service) TakeDerived() bool { return s.derived.Swap(false) }

// Forgive clears the rate limits on an account.
func (s *Service) Forgive(name string) {
	s.attempts.forgive(name)
	s.codeTries.forgive(name)
}

func wipeSamples(samples []policy.Sample) {
	for _, sample := range samples {
		sample.Wipe()
	}
}
