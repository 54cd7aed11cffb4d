package profile

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"time"
)

const (
	// GrantPeriod is how long a grant waits for its login.
	GrantPeriod = 24 * time.Hour
	// retypePeriod is how long it waits for another password, after one that may have been a slip.
	retypePeriod = 10 * time.Minute
)

// Grant lets one login in on the password alone.
//
// The module cannot tell a new password from a wrong one that a stack passes on.
// So a password that does not open the profile spends the grant only for itself:
// if another password turns out to be the right one, that login cannot have succeeded.
type Grant struct {
	Version  byte
	Until    int64     // Unix time
	SpentFor [3]Digest // of the keys of such passwords
}

// Open reports whether the grant can still admit some password.
func (g Grant) Open(now time.Time) bool {
	left := time.Unix(g.Until, 0).Sub(now)
	return left > 0 && left < 2*GrantPeriod && slices.Contains(g.SpentFor[:], Digest{}) // more is left only if the clock was set back
}

// Untouched reports whether no password has used the grant.
func (g Grant) Untouched() bool { return g.SpentFor[0] == Digest{} }

// Admits reports whether the grant is open to the password that has this key.
func (g Grant) Admits(key *Key, now time.Time) bool {
	if key == nil {
		return g.Open(now) && g.Untouched()
	}
	return g.Open(now) && !slices.Contains(g.SpentFor[:], sha256.Sum256(key[:]))
}

// Grants is the folder of grants.
type Grants struct{ folder folder }

// OpenGrants returns the grants at path.
func OpenGrants(path string) Grants { return Grants{privateFolder(path)} }

func (g Grant) encode(name string) []byte {
	encoded, _ := binary.Append(nil, binary.BigEndian, g) // the type has a fixed size
	return withChecksum(name, encoded)
}

// Get returns an account's grant. One that cannot be read admits nobody.
func (g Grants) Get(name string) (grant Grant) {
	encoded, _ := g.folder.read(namePrefix + name)
	encoded, _ = verified(name, encoded)
	if _, err := binary.Decode(encoded, binary.BigEndian, &grant); err != nil || grant.Version != grantVersion {
		return Grant{}
	}
	return grant
}

// Issue replaces an account's grant.
func (g Grants) Issue(name string, until time.Time) error {
	return g.folder.replace(map[string][]byte{namePrefix + name: Grant{Version: grantVersion, Until: until.Unix()}.encode(name)})
}

// SpendFor spends a grant for the password that has this key. It needs no free space.
func (g Grants) SpendFor(name string, key *Key, now time.Time) error {
	grant := g.Get(name)
	free := slices.Index(grant.SpentFor[:], Digest{})
	if free < 0 {
		return errors.New("the grant is spent")
	}
	grant.SpentFor[free], grant.Until = sha256.Sum256(key[:]), min(grant.Until, now.Add(retypePeriod).Unix())
	return g.folder.overwrite(namePrefix+name, 0, grant.encode(name))
}

// Delete ends a grant. It needs no free space.
func (g Grants) Delete(name string) error { return g.folder.remove(namePrefix + name) }
