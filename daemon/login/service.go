// Package login serves the PAM module. It gathers facts and evidence, hands them
// to policy.Login, and applies the effects. It enrolls nobody and issues no codes.
//
// A login reads in this order: service.go finds the account, attempt.go runs the policy,
// evidence.go turns keys and answers into evidence, and effects.go applies each decision.
package login

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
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

	mu        sync.Mutex
	handOvers map[string]handOver // the latest of each account
}

// handOver is a login that was left to the next module's factor.
type handOver struct {
	service string
	path    policy.Path
	warned  bool
}

// New returns a service for the accounts.
func New(all *accounts.Accounts) *Service {
	return &Service{
		accounts: all, handOvers: map[string]handOver{},
		attempts: newRateLimit(20, 3*time.Second, all.Clock.Uptime), codeTries: newRateLimit(5, time.Minute, all.Clock.Uptime),
		rootDerivations: make(chan struct{}, 2), otherDerivations: make(chan struct{}, 1),
	}
}

// Serve answers the PAM module.
func (s *Service) Serve(conn *conversation.Conn) {
	if !conn.Caller.PeerIsRoot && !s.OwnsTarget(conn) {
		conn.Say("only root can check another account's typing")
		conn.Finish(wire.Refuse)
		return
	}
	a := s.newAttempt(conn)
	if a == nil || !a.isSamePerson() {
		conn.Finish(wire.Ignore)
		s.firstSeen(conn)
		return
	}
	defer a.wipe()
	switch conn.Hello.Operation {
	case wire.OpCheckChange:
		a.checkChange()
	case wire.OpChange:
		a.followChange()
	default:
		a.authenticate()
	}
	conn.Finish(wire.Ignore)
	s.accounts.RefreshGroups(a.owner, a.summary.Groups) // after the reply, since it may be slow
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

// newAttempt returns an attempt on the target's profile, or nil if there is none.
func (s *Service) newAttempt(conn *conversation.Conn) *attempt {
	found := s.accounts.Find(conn.Target)
	if len(found) == 0 {
		return nil
	}
	// Where the name and the uid disagree, an enforced profile wins, as in the module.
	if len(found) > 1 && !conn.IsCommand() && s.accounts.Markers.ByName(found[0].Name).State(s.accounts.Clock.Now()) != account.Enforced {
		slices.Reverse(found)
	}
	a := &attempt{Service: s, conn: conn, caller: &conn.Caller, password: conn.Hello.Password}
	a.passwordClaimed = len(a.password) > 0 && conn.Hello.Flags&wire.Unchecked == 0 && !conn.IsCommand()
	if _ = s.accounts.With(found[0], a.takeSnapshot); a.state == account.Unenrolled {
		return nil
	}
	return a
}

// swapHandOver notes an account's hand-over, and returns the one before.
func (s *Service) swapHandOver(name string, next handOver) (last handOver) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, s.handOvers[name] = s.handOvers[name], next
	return last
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
