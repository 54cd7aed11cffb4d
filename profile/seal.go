package profile

import (
	"crypto/cipher"
	"crypto/rand"
	"errors"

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

// Seal is the password's histories, encrypted under Argon2id of the password.
//
// Sealing under a new password leaves the last one that was known to work as
// Previous, since the new one may be mistyped or yet be refused by another PAM
// module. The two share a salt, so one derivation tries both.
type Seal struct {
	Salt     []byte
	Current  []byte
	Previous []byte
}

// Key encrypts a box: a version byte, a nonce, and XChaCha20-Poly1305 ciphertext.
type Key [chacha20poly1305.KeySize]byte

func randomBytes(size int) []byte {
	random := make([]byte, size)
	_, _ = rand.Read(random) // never fails
	return random
}

// NewSeal returns an empty seal with a fresh salt.
func NewSeal() Seal { return Seal{Salt: randomBytes(saltSize)} }

// Derive turns a password into this seal's key. It is the one slow step of a login.
func (s *Seal) Derive(password []byte) *Key {
	return (*Key)(argon2.IDKey(password, s.Salt, argonPasses, argonKiB, 1, chacha20poly1305.KeySize))
}

func (k *Key) cipher() cipher.AEAD {
	aead, _ := chacha20poly1305.NewX(k[:]) // fails only for another key size
	return aead
}

func (k *Key) encrypt(plain []byte) (box []byte) {
	box = append([]byte{sealVersion}, randomBytes(nonceSize)...)
	return k.cipher().Seal(box, box[1:], plain, []byte{sealVersion})
}

// decrypt returns nil unless the key opens the box.
func (k *Key) decrypt(box []byte) (plain []byte) {
	if k == nil || len(box) < 1+nonceSize {
		return nil
	}
	plain, _ = k.cipher().Open(nil, box[1:1+nonceSize], box[1+nonceSize:], box[:1])
	return plain
}

// find returns the box that the key opens, and what it holds.
func (s *Seal) find(key *Key) (box *[]byte, plain []byte) {
	for _, box := range []*[]byte{&s.Current, &s.Previous} {
		if plain := key.decrypt(*box); plain != nil {
			return box, plain
		}
	}
	return nil, nil
}

// Opens reports whether the key opens either box.
func (s *Seal) Opens(key *Key) bool {
	box, plain := s.find(key)
	clear(plain)
	return box != nil
}

// Settle keeps only the box that the key opens, once a login has shown which
// password is in force. It reports whether there was another.
func (s *Seal) Settle(key *Key) bool {
	if len(s.Previous) == 0 {
		return false
	}
	box, plain := s.find(key)
	clear(plain)
	if box != nil {
		s.Current, s.Previous = *box, nil
	}
	return box != nil
}

// put replaces the box that the key opens or, under a new key, the current one.
func (s *Seal) put(key *Key, plain []byte) {
	box, old := s.find(key)
	clear(old)
	if box == nil {
		box = &s.Current
		if len(s.Previous) == 0 {
			s.Previous = s.Current
		}
	}
	*box = key.encrypt(plain)
}
