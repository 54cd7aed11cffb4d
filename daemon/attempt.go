package daemon

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"keyrhythm/policy"
	"keyrhythm/profile"
)

// purpose is why the owner has to be recognised.
type purpose uint8

const (
	toLogIn  purpose = iota // or to change the password
	toManage                // a profile, through the CLI
	toTest                  // nothing is granted and nothing is learned
)

// attempt is one password being checked against one profile.
type attempt struct {
	*session
	*settings
	purpose purpose
	owner   profile.Identity
	stance  profile.Stance // Enforce, Observe or Trial

	password  []byte
	typed     line // the password, if it was typed at a prompt of ours
	forwarded bool // an earlier PAM module has checked it

	untold *profile.Untold // as it was before this attempt added to it

	salt   []byte
	key    *profile.Key
	unlock func() // set while the account's lock is held; record and secret are current only then
	record *profile.Record
	secret *profile.Secret
}

// newAttempt returns an attempt on the target's profile, or nil if there is none.
func (s *session) newAttempt(why purpose) *attempt {
	owners := s.owners(s.target)
	if len(owners) == 0 {
		return nil
	}
	// Where the name and the uid disagree, an enforced profile wins, as in the module.
	enforced := slices.IndexFunc(owners, func(m profile.Marker) bool { return stanceNow(m) == profile.Enforce })
	marker := owners[max(enforced, 0)]
	a := &attempt{session: s, settings: s.settings.Load(), purpose: why, owner: marker.Identity}
	if a.record, _ = s.store.Get(marker.Name); a.record != nil {
		marker = a.markerFor(&a.record.Account)
	}
	a.stance = stanceNow(marker)
	return a
}

// usePassword switches to another password, whose key is yet to be derived.
func (a *attempt) usePassword(password []byte) { a.password, a.salt = password, nil }

func (a *attempt) deriveKey() {
	if a.record != nil && !bytes.Equal(a.salt, a.record.Seal.Salt) {
		a.salt, a.key = a.record.Seal.Salt, a.derive(&a.record.Seal, a.password)
	}
}

// hold takes the account's lock and reads its record afresh.
func (a *attempt) hold() {
	if a.unlock == nil {
		a.unlock = a.accounts.lock(a.owner.Name)
		a.record, _ = a.store.Get(a.owner.Name)
	}
}

// release lets go of the account, as every prompt must.
func (a *attempt) release() {
	if a.secret != nil {
		a.secret.Wipe()
		a.secret = nil
	}
	if a.unlock != nil {
		a.unlock()
		a.unlock = nil
	}
}

// open holds the account and unseals its secret. It returns what stands in the
// way of judging an entry, or "".
func (a *attempt) open() reason {
	a.release()
	a.deriveKey() // the slow step stays outside the lock
	a.hold()
	if a.record == nil {
		return damaged
	}
	a.deriveKey() // again only if the account was enrolled anew meanwhile
	var err error
	a.secret, err = a.record.Seal.Open(a.key)
	switch {
	case err != nil && !errors.Is(err, profile.ErrWrongPassword):
		return damaged
	case a.record.Identity != a.target:
		return renamed
	case err != nil && a.forwarded:
		return staleSeal
	case err != nil:
		return wrongPassword
	case a.counts() && a.record.Rejections() >= policy.MaxRejections:
		return locked
	}
	return ""
}

// counts reports whether a rejection joins the streak. Root's tests do not, since root can clear it anyway.
func (a *attempt) counts() bool {
	return a.stance == profile.Enforce && (a.purpose != toTest || !a.caller.root)
}

// reseal puts the secret back into the record.
func (a *attempt) reseal() {
	a.record.Changed = time.Now()
	logFault(a.record.Put(a.key, a.secret))
}

// save writes the record. A failure is logged and never fails a login.
func (a *attempt) save() {
	if a.record != nil {
		logFault(a.store.Keep(a.record))
	}
}
