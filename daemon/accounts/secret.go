package accounts

import (
	"errors"

	"keyrhythm/daemon/journal"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// Unsealed is as much of a record as could be decrypted. It is valid only inside LockedAccount.Unseal.
type Unsealed struct {
	*profile.Secret      // never nil
	Opened          bool // by the password's key
	Damaged         bool

	held *LockedAccount
}

// Unseal decrypts the record for the length of use, and then wipes what it held.
// If the key does not open it, the phrase can still be read with this machine's own
// key, but only where a privileged stack has confirmed the password.
func (h *LockedAccount) Unseal(key *profile.Key, passwordConfirmed bool, use func(*Unsealed) error) error {
	u := &Unsealed{Secret: &profile.Secret{}, Damaged: h.Record == nil, held: h}
	defer func() { u.Wipe() }()
	if h.Record == nil {
		return use(u)
	}
	secret, err := h.Record.Unseal(key)
	if u.Opened, u.Damaged = err == nil, err != nil && !errors.Is(err, profile.ErrWrongPassword); u.Opened {
		u.Secret = secret
	}
	if (u.Opened || passwordConfirmed) && len(h.Record.PhraseBox) > 0 && !h.Record.OpenPhrase(u.PhraseKey, u.Secret) {
		h.Record.OpenPhrase(h.accounts.PhraseKeys.Get(h.Name), u.Secret)
	}
	return use(u)
}

// Reseal encrypts the secret into the record, for Save or Commit to write.
func (u *Unsealed) Reseal(record *profile.Record, key *profile.Key) error {
	record.Changed = u.held.Now
	if u.Phrase != "" {
		if err := record.SealPhrase(u.Secret); err != nil {
			return err
		}
	}
	record.HasPhrase = u.CanJudge(policy.Phrase, policy.Keyboard) // one whose key is lost is as good as none
	return record.SealPassword(key, u.Secret)
}

// KeepPhraseKey makes this machine's copy of the phrase key, which an import does not bring.
func (u *Unsealed) KeepPhraseKey() {
	if u.Phrase != "" {
		journal.Fault(u.held.accounts.PhraseKeys.Put(u.held.Name, u.PhraseKey))
	}
}
