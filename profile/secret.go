package profile

import (
	"bytes"
	"errors"
	"slices"

	"keyrhythm/policy"
)

// Secret is the decrypted part of a record. The password's histories would give away much of the password.
type Secret struct {
	policy.Profile
	Phrase string
	// PhraseKey encrypts the phrase and its histories. It is kept in the seal, and in a
	// file that never leaves the machine, for when the password has changed.
	PhraseKey *Key
}

// Wipe zeroes the keys and timings.
func (s *Secret) Wipe() {
	s.Profile.Wipe()
	if s.PhraseKey != nil {
		clear(s.PhraseKey[:])
	}
}

// Unseal returns the histories that the password's key opens.
func (r *Record) Unseal(key *Key) (*Secret, error) {
	box, plain := r.Seal.find(key)
	if box == nil {
		return nil, ErrWrongPassword
	}
	defer clear(plain)
	switch (*box)[0] {
	case 1:
		return decodeSecret1(plain)
	case sealVersion:
		return decodeSecret(plain)
	}
	return nil, ErrDamaged
}

func decodeSecret(plain []byte) (*Secret, error) {
	parts, ok := splitParts(plain)
	if !ok || len(parts) != 3 {
		return nil, ErrDamaged
	}
	secret := &Secret{}
	if len(parts[0]) == len(Key{}) {
		secret.PhraseKey = (*Key)(bytes.Clone(parts[0]))
	}
	var passwordErr, nameErr error
	secret.Profile[policy.Password], passwordErr = decodeVariants(parts[1])
	secret.Profile[policy.Name], nameErr = decodeVariants(parts[2])
	return secret, errors.Join(passwordErr, nameErr)
}

// OpenPhrase adds the phrase and its histories to the secret, if the key opens them.
func (r *Record) OpenPhrase(key *Key, into *Secret) bool {
	plain := key.decrypt(r.PhraseBox)
	defer clear(plain)
	parts, ok := splitParts(plain)
	if !ok || len(parts) != 2 {
		return false
	}
	variants, err := decodeVariants(parts[1])
	if err == nil {
		into.PhraseKey, into.Phrase, into.Profile[policy.Phrase] = key, string(parts[0]), variants
	}
	return err == nil
}

// SealPassword encrypts the password's and the login name's histories under the password's key.
func (r *Record) SealPassword(key *Key, secret *Secret) error {
	password, passwordErr := encodeVariants(secret.Profile[policy.Password])
	defer clear(password)
	name, nameErr := encodeVariants(secret.Profile[policy.Name])
	if err := errors.Join(passwordErr, nameErr); err != nil {
		return err
	}
	var phraseKey []byte
	if secret.PhraseKey != nil {
		phraseKey = secret.PhraseKey[:]
	}
	plain := joinParts(phraseKey, password, name)
	defer clear(plain)
	r.Seal.put(key, plain)
	r.Entries, r.Keyboards, r.PasswordChanged = secret.Entries(policy.Password), secret.Keyboards(), false
	return nil
}

// AddEmptySeal lets a new password open the profile, though none of its typing is known. The last seal that worked stays.
func (r *Record) AddEmptySeal(key *Key) {
	r.Seal.put(key, joinParts(nil, nil, nil))
	r.NotePassword(true)
}

// SealPhrase encrypts the phrase and its histories, under a new phrase key if
// there is none. SealPassword must follow, to keep that key.
func (r *Record) SealPhrase(secret *Secret) error {
	variants, err := encodeVariants(secret.Profile[policy.Phrase])
	if err != nil {
		return err
	}
	if secret.PhraseKey == nil {
		secret.PhraseKey = (*Key)(randomBytes(len(Key{})))
	}
	plain := joinParts([]byte(secret.Phrase), variants)
	defer clear(plain)
	r.PhraseBox, r.HasPhrase = secret.PhraseKey.encrypt(plain), secret.CanJudge(policy.Phrase, policy.Keyboard)
	return nil
}

// PhraseKeys is the folder of this machine's copies of the phrase keys.
type PhraseKeys struct{ folder folder }

// OpenPhraseKeys returns the keys at path.
func OpenPhraseKeys(path string) PhraseKeys { return PhraseKeys{privateFolder(path)} }

// Get returns an account's key, or nil.
func (k PhraseKeys) Get(name string) *Key {
	if key, _ := k.folder.read(namePrefix + name); len(key) == len(Key{}) {
		return (*Key)(slices.Clip(key))
	}
	return nil
}

// Put keeps an account's key.
func (k PhraseKeys) Put(name string, key *Key) error {
	return k.folder.replace(map[string][]byte{namePrefix + name: key[:]})
}

// Delete removes an account's key.
func (k PhraseKeys) Delete(name string) error { return k.folder.remove(namePrefix + name) }
