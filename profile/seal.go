package profile

import (
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"slices"

	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/chacha20poly1305"
)

// A guess at a stolen store should cost what a guess at /etc/shadow does.
const (
	argonPasses = 2
	argonKiB    = 19 * 1024
	saltSize    = 16
	nonceSize   = chacha20poly1305.NonceSizeX
)

// ErrWrongPassword reports a seal that the password does not open.
var ErrWrongPassword = errors.New("the password does not open the profile")

// Seal is a Secret under XChaCha20-Poly1305, keyed by Argon2id of the password.
//
// After a password change, Previous keeps the secret under the old password,
// since another PAM module may yet refuse the change. The two share a salt, so
// one derivation tries both.
type Seal struct {
	Salt     []byte
	Current  []byte
	Previous []byte
}

// Key opens and closes one account's seal.
type Key [chacha20poly1305.KeySize]byte

// NewSeal returns an empty seal with a fresh salt.
func NewSeal() Seal {
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt) // never fails
	return Seal{Salt: salt}
}

// Derive turns a password into this seal's key. It is the one slow step of a login.
func (s *Seal) Derive(password []byte) *Key {
	return (*Key)(argon2.IDKey(password, s.Salt, argonPasses, argonKiB, 1, chacha20poly1305.KeySize))
}

// Wipe zeroes the key.
func (k *Key) Wipe() { clear(k[:]) }

func (k *Key) cipher() cipher.AEAD {
	aead, _ := chacha20poly1305.NewX(k[:]) // fails only for another key size
	return aead
}

// find returns the box that the key opens, and what it holds.
func (s *Seal) find(key *Key) (box *[]byte, encoded []byte) {
	for _, box := range []*[]byte{&s.Current, &s.Previous} {
		if len(*box) < nonceSize {
			continue
		}
		if encoded, err := key.cipher().Open(nil, (*box)[:nonceSize], (*box)[nonceSize:], []byte{Format}); err == nil {
			return box, encoded
		}
	}
	return nil, nil
}

// Open returns the secret that the key opens.
func (s *Seal) Open(key *Key) (*Secret, error) {
	box, encoded := s.find(key)
	if box == nil {
		return nil, ErrWrongPassword
	}
	defer clear(encoded)
	return decodeSecret(encoded)
}

// Settle keeps only the box that the key opens, once a login has shown which
// password is in force. It reports whether there was another.
func (s *Seal) Settle(key *Key) bool {
	if len(s.Previous) == 0 {
		return false
	}
	box, encoded := s.find(key)
	clear(encoded)
	if box != nil {
		s.Current, s.Previous = *box, nil
	}
	return box != nil
}

// Put seals the secret in place of the one that the key opens. Under a new
// key it becomes the current secret, and the current one becomes the previous.
func (r *Record) Put(key *Key, secret *Secret) error {
	encoded, err := secret.encode()
	if err != nil {
		return err
	}
	defer clear(encoded)
	box, old := r.Seal.find(key)
	clear(old)
	if box == nil {
		box, r.Seal.Previous = &r.Seal.Current, r.Seal.Current
	}
	nonce := make([]byte, nonceSize)
	_, _ = rand.Read(nonce) // never fails
	*box = key.cipher().Seal(nonce, nonce, encoded, []byte{Format})

	r.Entries, r.Keyboards = 0, nil
	for _, way := range secret.Ways {
		r.Entries += way.History.Len()
		r.Keyboards = append(r.Keyboards, way.Keyboards...)
	}
	r.Entries = max(r.Entries, secret.Terminal.Len())
	slices.Sort(r.Keyboards)
	r.Keyboards = slices.Compact(r.Keyboards)
	return nil
}
