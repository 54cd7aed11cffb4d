package profile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"
)

const (
	retiredFile   = "retired"
	pendingPrefix = "pending-"
)

// Codes is a folder of codes of one kind.
type Codes struct {
	folder folder
	count  int        // in a set
	mu     sync.Mutex // for the file of retired codes
}

// OpenCodes returns the codes at path, which are issued so many at a time.
func OpenCodes(path string, count int) *Codes {
	return &Codes{folder: privateFolder(path), count: count}
}

// Names lists the accounts that have a set, in no order.
func (c *Codes) Names() []string { return c.folder.accounts() }

// Get returns an account's codes. An account without a readable file has none left.
func (c *Codes) Get(name string) CodeSet { return c.read(namePrefix + name) }

func (c *Codes) read(file string) CodeSet {
	encoded, _ := c.folder.read(file)
	set, _ := decodeCodes(encoded)
	return set
}

// Whole reports whether an account has a file of codes that is undamaged.
func (c *Codes) Whole(name string) bool {
	encoded, _ := c.folder.read(namePrefix + name)
	_, whole := decodeCodes(encoded)
	return whole
}

// Prepare makes new codes. They admit nobody, and the old ones work, until Activate
// is called with the time that they were issued. That is done once they have been delivered.
func (c *Codes) Prepare(name string, now time.Time) (codes []string, issued int64, err error) {
	// A clock that was set back must not make the new set look like the older.
	set, codes := newCodes(max(now.UnixNano(), c.Get(name).Issued+1, c.Prepared(name).Issued+1), c.count)
	return codes, set.Issued, c.folder.replace(map[string][]byte{pendingPrefix + name: set.encode()})
}

// Prepared returns the codes that wait for Activate.
func (c *Codes) Prepared(name string) CodeSet { return c.read(pendingPrefix + name) }

// Activate puts prepared codes in place of the old ones.
func (c *Codes) Activate(name string, issued int64) error {
	if issued == 0 || c.Prepared(name).Issued != issued {
		return errors.New("other recovery codes have been issued meanwhile")
	}
	old := c.Get(name)
	if err := c.retire(old.issued()); err != nil {
		return err
	}
	return c.folder.rename(pendingPrefix+name, namePrefix+name)
}

// Spend uses up a code, and returns how many are left. It needs no free space.
func (c *Codes) Spend(name string, code Digest) (left int, err error) {
	set := c.Get(name)
	if _, usable := set.Holds(code); !usable {
		return set.Left(), ErrNoSuchCode
	}
	return set.Left() - 1, c.folder.overwrite(namePrefix+name, statesOffset+int64(slices.Index(set.Digests[:], code)), []byte{spent})
}

// Delete removes an account's codes. Those unspent come back if a backup is imported.
func (c *Codes) Delete(name string) error {
	set := c.Get(name)
	if err := c.retire(set.spent()); err != nil {
		return err
	}
	return c.folder.remove(namePrefix+name, pendingPrefix+name)
}

// PrepareImported is Prepare for a set from a backup. Codes that have been retired here stay so.
func (c *Codes) PrepareImported(name string, set CodeSet, now time.Time) (issued int64, err error) {
	dead, err := c.retired()
	if err != nil {
		return 0, err
	}
	for i, digest := range set.Digests {
		if dead[digest] {
			set.States[i] = spent
		}
	}
	set.Issued = cmp.Or(set.Issued, now.UnixNano()) // a backup with no codes still ends the old ones
	return set.Issued, c.folder.replace(map[string][]byte{pendingPrefix + name: set.encode()})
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
		if merged != ours && merged.Issued != 0 {
			files[namePrefix+name], changed[name] = merged.encode(), true
		}
	}
	if err := c.retire(replaced); err != nil {
		return nil, err
	}
	return changed, c.folder.replace(files)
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
	all, err := c.folder.read(retiredFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return all, err
}
