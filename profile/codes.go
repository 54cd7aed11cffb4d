package profile

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	codesIssued = 8
	codeLength  = 16 // of 5 bits each: too many to guess, so a fast hash will do
	alphabet    = "0123456789abcdefghjkmnpqrstvwxyz"
	retiredFile = "retired"
	// Any other byte, as damage might leave, reads as spent.
	unspent, spent = 'U', 'S'
)

// ErrNoSuchCode reports a code that was never issued, or is spent.
var ErrNoSuchCode = errors.New("no such recovery code")

// Digest is the hash of a recovery code.
type Digest [sha256.Size]byte

// CodeSet is an account's recovery codes, laid out as in their file.
type CodeSet struct {
	Format  byte
	Issued  int64 // Unix nanoseconds
	States  [codesIssued]byte
	Digests [codesIssued]Digest
}

const statesOffset = 1 + 8

// Left counts the codes that are not spent.
func (s *CodeSet) Left() int { return bytes.Count(s.States[:], []byte{unspent}) }

func (s *CodeSet) encode() []byte {
	encoded, _ := binary.Append(nil, binary.BigEndian, s) // the type has a fixed size
	return encoded
}

func decodeCodes(encoded []byte) (set CodeSet, ok bool) {
	if n, err := binary.Decode(encoded, binary.BigEndian, &set); err != nil || n != len(encoded) || set.Format != Format {
		return CodeSet{Format: Format}, false
	}
	return set, true
}

// ParseCode hashes an answer if it has the form of a code, however it is spaced or cased.
func ParseCode(answer []byte) (Digest, bool) {
	const lookAlikes, meant = "oil", "011"
	code := make([]byte, 0, len(answer))
	defer func() { clear(code) }()
	for _, letter := range answer {
		if 'A' <= letter && letter <= 'Z' {
			letter += 'a' - 'A'
		}
		if i := strings.IndexByte(lookAlikes, letter); i >= 0 {
			letter = meant[i]
		}
		if strings.IndexByte(alphabet, letter) >= 0 {
			code = append(code, letter)
		} else if strings.IndexByte("- \t", letter) < 0 {
			return Digest{}, false
		}
	}
	return sha256.Sum256(code), len(code) == codeLength
}

// Codes is the folder of recovery codes.
type Codes struct {
	folder folder
	mu     sync.Mutex // for the file of retired codes
}

// OpenCodes returns the codes at path.
func OpenCodes(path string) *Codes { return &Codes{folder: folder{path, 0o700, 0o600}} }

// Get returns an account's codes. An account without a readable file has none left.
func (c *Codes) Get(name string) CodeSet {
	encoded, _ := os.ReadFile(c.folder.join(namePrefix + name))
	set, _ := decodeCodes(encoded)
	return set
}

// Issue replaces an account's codes, and returns the new ones.
func (c *Codes) Issue(name string) ([]string, error) {
	old := c.Get(name)
	// A clock that was set back must not make the new set look like the older.
	set := CodeSet{Format: Format, Issued: max(time.Now().UnixNano(), old.Issued+1)}
	codes := make([]string, codesIssued)
	for i := range codes {
		code := make([]byte, codeLength)
		_, _ = rand.Read(code) // never fails
		for k := range code {
			code[k] = alphabet[int(code[k])%len(alphabet)]
		}
		set.States[i], set.Digests[i] = unspent, sha256.Sum256(code)
		codes[i] = string(bytes.Join(slices.Collect(slices.Chunk(code, 4)), []byte("-")))
	}
	if err := c.retire(old.issued()); err != nil {
		return nil, err
	}
	return codes, c.folder.replace(map[string][]byte{namePrefix + name: set.encode()})
}

// Has reports whether a code was issued to the account, spent or not.
func (c *Codes) Has(name string, code Digest) bool {
	set := c.Get(name)
	return slices.Contains(set.issued(), code)
}

// Spend uses up a code, and returns how many are left. It overwrites one byte
// in place, which needs no free space, and returns only once that is on disk.
func (c *Codes) Spend(name string, code Digest) (left int, err error) {
	set := c.Get(name)
	i := slices.Index(set.Digests[:], code)
	if i < 0 || set.States[i] != unspent {
		return set.Left(), ErrNoSuchCode
	}
	file, err := os.OpenFile(c.folder.join(namePrefix+name), os.O_WRONLY, 0)
	if err != nil {
		return set.Left(), err
	}
	_, err = file.WriteAt([]byte{spent}, statesOffset+int64(i))
	return set.Left() - 1, errors.Join(err, file.Sync(), file.Close())
}

// Delete removes an account's codes. Those unspent come back if a backup is imported.
func (c *Codes) Delete(name string) error {
	set := c.Get(name)
	if err := c.retire(set.spent()); err != nil {
		return err
	}
	return c.folder.remove(namePrefix + name)
}

// Merge takes in sets by account name, and returns the names whose codes
// changed. The newer of two sets wins, and a code that is spent anywhere stays so.
func (c *Codes) Merge(incoming map[string]CodeSet) (changed map[string]bool, err error) {
	dead, err := c.retired()
	if err != nil {
		return nil, err
	}
	changed = map[string]bool{}
	files := map[string][]byte{}
	var replaced []Digest
	for name, theirs := range incoming {
		ours := c.Get(name)
		merged := ours
		if theirs.Issued > ours.Issued {
			merged, replaced = theirs, append(replaced, ours.issued()...)
		}
		used := append(ours.spent(), theirs.spent()...)
		for i, digest := range merged.Digests {
			if dead[digest] || slices.Contains(used, digest) {
				merged.States[i] = spent
			}
		}
		if merged != ours {
			files[namePrefix+name], changed[name] = merged.encode(), true
		}
	}
	if err := c.retire(replaced); err != nil {
		return nil, err
	}
	return changed, c.folder.replace(files)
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

// retire notes codes that no import may bring back. The file names no account.
func (c *Codes) retire(digests []Digest) error {
	if len(digests) == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	all, err := c.readRetired()
	if err != nil {
		return err
	}
	for _, digest := range digests {
		all = append(all, digest[:]...)
	}
	return c.folder.replace(map[string][]byte{retiredFile: all})
}

func (c *Codes) retired() (map[Digest]bool, error) {
	all, err := c.readRetired()
	dead := map[Digest]bool{}
	for ; len(all) >= sha256.Size; all = all[sha256.Size:] {
		dead[Digest(all)] = true
	}
	return dead, err
}

func (c *Codes) readRetired() ([]byte, error) {
	all, err := os.ReadFile(c.folder.join(retiredFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return all, err
}
