package profile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// SetSize is the most codes that a set holds.
	SetSize    = 8
	codeLength = 16 // of 5 bits each: too many to guess, so a fast hash will do
	alphabet   = "0123456789abcdefghjkmnpqrstvwxyz"
	// Any other byte, as damage might leave, reads as spent.
	unspent, spent = 'U', 'S'
)

// ErrNoSuchCode reports a code that was never issued, or is spent.
var ErrNoSuchCode = errors.New("no such recovery code")

// Digest is the hash of a recovery code.
type Digest [sha256.Size]byte

// CodeSet is an account's recovery codes, laid out as in their file.
type CodeSet struct {
	Version byte
	Issued  int64 // Unix nanoseconds
	States  [SetSize]byte
	Digests [SetSize]Digest
}

const (
	statesOffset  = 1 + 8
	digestsOffset = statesOffset + SetSize
	codeSetSize   = digestsOffset + SetSize*sha256.Size
)

// Left counts the codes that are not spent.
func (s *CodeSet) Left() int { return bytes.Count(s.States[:], []byte{unspent}) }

// encode and decodeCodes do without encoding/binary's reflection, which would be most of a large report's time.
func (s *CodeSet) encode() []byte {
	encoded := binary.BigEndian.AppendUint64(append(make([]byte, 0, codeSetSize), s.Version), uint64(s.Issued))
	encoded = append(encoded, s.States[:]...)
	for _, digest := range s.Digests {
		encoded = append(encoded, digest[:]...)
	}
	return encoded
}

func noCodes() CodeSet { return CodeSet{Version: codesVersion} }

// decodeCodes keeps the codes that a file cut short still has whole.
func decodeCodes(encoded []byte) (set CodeSet, whole bool) {
	if len(encoded) < digestsOffset || encoded[0] != codesVersion {
		return noCodes(), false
	}
	set = CodeSet{Version: codesVersion, Issued: int64(binary.BigEndian.Uint64(encoded[1:])), States: [SetSize]byte(encoded[statesOffset:])}
	for i := range set.Digests {
		if copy(set.Digests[i][:], encoded[min(digestsOffset+i*sha256.Size, len(encoded)):]) < sha256.Size {
			set.States[i] = spent
		}
	}
	return set, len(encoded) == codeSetSize
}

// Holds reports whether a code is one of the set's, and whether it is unspent.
func (s *CodeSet) Holds(code Digest) (issued, usable bool) {
	i := slices.Index(s.issued(), code)
	return i >= 0, i >= 0 && s.States[i] == unspent
}

// newCodes returns a set, and its codes as they are shown.
func newCodes(issued int64, count int) (CodeSet, []string) {
	set, codes := CodeSet{Version: codesVersion, Issued: issued}, make([]string, count)
	for i := range codes {
		code := randomBytes(codeLength)
		for k := range code {
			code[k] = alphabet[int(code[k])%len(alphabet)]
		}
		set.States[i], set.Digests[i] = unspent, sha256.Sum256(code)
		codes[i] = string(bytes.Join(slices.Collect(slices.Chunk(code, 4)), []byte("-")))
	}
	return set, codes
}

// ParseCode hashes an answer if it has the form of a code, however it is spaced or cased.
func ParseCode(answer []byte) (Digest, bool) {
	const lookAlikes, meant = "oil", "011"
	code := make([]byte, 0, len(answer))
	defer func() { clear(code) }()
	for rest := answer; len(rest) > 0; {
		letter, size := utf8.DecodeRune(rest)
		letter, rest = unicode.ToLower(letter), rest[size:]
		if i := strings.IndexRune(lookAlikes, letter); i >= 0 {
			letter = rune(meant[i])
		}
		// Word processors and mail programs put in dashes and spaces of their own.
		if strings.ContainsRune(alphabet, letter) {
			code = append(code, byte(letter))
		} else if !unicode.In(letter, unicode.White_Space, unicode.Dash, unicode.Cf) {
			return Digest{}, false
		}
	}
	return sha256.Sum256(code), len(code) == codeLength
}

func (s *CodeSet) issued() []Digest {
	if s.Issued == 0 {
		return nil
	}
	return s.Digests[:]
}

func (s *CodeSet) spent() (digests []Digest) {
	for i, digest := range s.issued() {
		if s.States[i] != unspent {
			digests = append(digests, digest)
		}
	}
	return digests
}
