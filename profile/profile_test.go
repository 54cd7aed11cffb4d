package profile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"keyrhythm/account"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func simulatedSecret(length int) *Secret {
	typist := simulate.Owner(length)
	variants := []policy.Variant{{Keys: slices.Repeat([]uint16{30}, length), Keyboards: []string{"a", "b"}}, {Path: policy.Terminal}}
	for range policy.EnrollmentSize {
		entry := typist.Type()
		variants[0].History.Entries = append(variants[0].History.Entries, entry)
		variants[1].History.Entries = append(variants[1].History.Entries, entry.PressesOnly())
	}
	return &Secret{Profile: policy.Profile{policy.Password: variants}}
}

func sealed(t testing.TB, key *Key, length int) *Record {
	record := &Record{Seal: NewSeal()}
	record.Identity = account.Identity{Name: "alice", UID: 1000}
	must(t, record.SealPassword(key, simulatedSecret(length)))
	return record
}

func TestTheSizeHidesThePasswordsLength(t *testing.T) {
	for length := rhythm.MinLength; length <= rhythm.MaxLength; length++ {
		record := sealed(t, &Key{}, length)
		if got, want := len(record.Seal.Current), len(sealed(t, &Key{}, rhythm.MaxLength).Seal.Current); got != want {
			t.Fatalf("%d keys seal to %d bytes, and 64 to %d", length, got, want)
		}
		if secret, err := record.Unseal(&Key{}); err != nil || len(secret.Profile[policy.Password][0].Keys) != length || len(secret.Profile[policy.Password][1].History.Entries[9]) != length+1 {
			t.Fatalf("%d keys: %+v, %v", length, secret, err)
		}
	}
}

func TestASealOpensOnlyWholeAndWithItsKey(t *testing.T) {
	record := sealed(t, &Key{1}, 10)
	if _, err := record.Unseal(&Key{2}); !errors.Is(err, ErrWrongPassword) {
		t.Errorf("another key: %v", err)
	}
	rapid.Check(t, func(t *rapid.T) {
		seal := Seal{Current: bytes.Clone(record.Seal.Current)}
		seal.Current[rapid.IntRange(0, len(seal.Current)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "bits")
		if _, err := (&Record{Seal: seal}).Unseal(&Key{1}); err == nil {
			t.Fatal("a changed seal opened")
		}
	})
}

func TestBothPasswordsOpenUntilOneIsSettled(t *testing.T) {
	for _, settled := range []*Key{{1}, {2}} {
		record := sealed(t, &Key{1}, 10)
		must(t, record.SealPassword(&Key{2}, simulatedSecret(12)))
		must(t, record.SealPassword(&Key{1}, simulatedSecret(10)))
		if !record.Seal.Settle(settled) {
			t.Fatal("nothing to settle")
		}
		for key, length := range map[Key]int{{1}: 10, {2}: 12} {
			secret, err := record.Unseal(&key)
			if (err == nil) != (key == *settled) || err == nil && len(secret.Profile[policy.Password][0].Keys) != length {
				t.Errorf("settled on %d, key %d: %v", settled[0], key[0], err)
			}
		}
	}
}

func TestAnyDamageToTheStoreGivesTheRecordOrAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "profiles.db")
	store, record := OpenStore(path), sealed(t, &Key{}, 10)
	must(t, store.Put(record))
	store.Close()
	whole, err := os.ReadFile(path)
	must(t, err)
	rapid.Check(t, func(t *rapid.T) {
		damaged := bytes.Clone(whole)
		// Most of a page is padding, so aim at its head as often as anywhere.
		page := rapid.IntRange(0, len(whole)/os.Getpagesize()-1).Draw(t, "page")
		offset := rapid.OneOf(rapid.IntRange(0, 10), rapid.IntRange(0, os.Getpagesize()-1)).Draw(t, "offset")
		damaged[page*os.Getpagesize()+offset] ^= rapid.ByteMin(1).Draw(t, "bits")
		if err := errors.Join(os.Remove(path), os.WriteFile(path, damaged, 0o600)); err != nil {
			t.Fatal(err)
		}
		store := OpenStore(path)
		defer store.Close()
		if got, err := store.Get("alice"); err == nil && (got.Identity != record.Identity || !bytes.Equal(got.Seal.Current, record.Seal.Current)) {
			t.Fatalf("got %+v", got.Account)
		}
	})
}

func TestALaterFormatIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "profiles.db")
	store := OpenStore(path)
	must(t, store.update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte{storeVersion + 1}) }))
	store.Close()
	store = OpenStore(path)
	if err := store.Put(sealed(t, &Key{}, 10)); err == nil || !strings.Contains(err.Error(), "format 3") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheLatestDecisionsAreKept(t *testing.T) {
	var record Record
	for i := range 2 * maxDecisions {
		record.Note(Decision{Service: strings.Repeat("\n", i)})
	}
	if kept := record.Decisions(); len(kept) != maxDecisions || len(kept[0].Service) != maxDecisions {
		t.Errorf("%d kept, from number %d", len(kept), len(kept[0].Service))
	}
}

func TestCodesAsPeopleTypeThem(t *testing.T) {
	want, _ := ParseCode([]byte("0123-abcd-01xy-z111"))
	for answer, same := range map[string]bool{
		"0123abcd01xyz111": true, "0123\u2013abcd\u00a001xy\u2011z111\r": true, " O123 ABCD oIxy-zlLi ": true, "0123-abcd-01xy-z11": false, "0123-abcd-01xy-z11!": false, "": false,
	} {
		if got, ok := ParseCode([]byte(answer)); (ok && got == want) != same {
			t.Errorf("%q: parsed %t", answer, ok)
		}
	}
}

func TestNoOrderOfEventsRevivesACode(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		path, err := os.MkdirTemp(folder, "")
		codes := OpenCodes(path, SetSize)
		var issued []string
		var backups []CodeSet
		used := map[string]bool{}
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 7), 1, 12).Draw(t, "steps") {
			switch {
			case step == 0 || len(issued) == 0:
				fresh, issueErr := issue(codes)
				issued, backups, err = append(issued, fresh[0]), append(backups, codes.Get("alice")), issueErr
			case step == 1:
				err = codes.Delete("alice")
			case step < 5:
				_, err = codes.Merge(map[string]CodeSet{"alice": rapid.SampledFrom(backups).Draw(t, "backup")})
			default:
				code := rapid.SampledFrom(issued).Draw(t, "code")
				digest, _ := ParseCode([]byte(code))
				if _, refused := codes.Spend("alice", digest); refused == nil && used[code] {
					t.Fatal("a code served twice")
				} else if refused == nil {
					used[code] = true
				}
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}

func issue(codes *Codes) ([]string, error) {
	fresh, issued, err := codes.Prepare("alice", time.Now())
	return fresh, cmp.Or(err, codes.Activate("alice", issued))
}

func TestPreparedCodesAdmitNobodyAndLeaveTheOld(t *testing.T) {
	codes := OpenCodes(t.TempDir(), SetSize)
	old, err := issue(codes)
	must(t, err)
	first, issued, err := codes.Prepare("alice", time.Now())
	must(t, err)
	spend := func(code string) error {
		digest, _ := ParseCode([]byte(code))
		_, err := codes.Spend("alice", digest)
		return err
	}
	if spend(first[0]) == nil || spend(old[0]) != nil {
		t.Error("prepared codes were in force")
	}
	_, _, err = codes.Prepare("alice", time.Time{})
	if must(t, err); codes.Activate("alice", issued) == nil {
		t.Error("someone else's codes were activated in place of those delivered")
	}
}

func TestMistypedPasswordsNeverPushOutTheRightOne(t *testing.T) {
	record := sealed(t, &Key{1}, 10)
	for wrong := range byte(3) {
		must(t, record.SealPassword(&Key{2 + wrong}, &Secret{}))
	}
	if secret, err := record.Unseal(&Key{1}); err != nil || secret.Entries(policy.Password) != policy.EnrollmentSize {
		t.Errorf("%+v, %v", secret, err)
	}
}

func TestALoopOfPagesIsADamagedStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "profiles.db")
	store := OpenStore(path)
	records := make([]*Record, 200)
	for i := range records {
		records[i] = sealed(t, &Key{}, 10)
		records[i].Name = strconv.Itoa(i)
	}
	must(t, store.Put(records...))
	var branch int
	must(t, store.view(func(tx *bolt.Tx) error {
		branch = int(tx.Bucket(buckets[sealPart]).Root())
		return nil
	}))
	store.Close()
	if store = OpenStore(path); store.Err() != nil || store.LostWrite() {
		t.Fatalf("a sound store: %v", store.Err())
	}
	store.Close()
	content, err := os.ReadFile(path)
	must(t, err)
	binary.NativeEndian.PutUint64(content[branch*os.Getpagesize()+pageHeaderSize+8:], uint64(branch))
	must(t, os.WriteFile(path, content, 0o600))
	if _, err := OpenStore(path).Get("0"); !errors.Is(err, errLoop) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	record := sealed(f, &Key{}, 8)
	f.Add((&Key{}).decrypt(record.Seal.Current))
	f.Add(Backup{record, noCodes(), noCodes()}.Encode())
	f.Add([]byte("pause 17 1000 alice\nexempt 0 cups\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, decode := range []func([]byte) (*Secret, error){decodeSecret, decodeSecret1} {
			if secret, err := decode(data); err == nil {
				must(t, new(Record).SealPassword(&Key{}, secret))
			}
		}
		if backup, err := DecodeBackup("alice", data); err == nil && backup.Record.Name != "alice" {
			t.Error("another account's backup was taken")
		}
		if marker := parseMarker(string(data)); !marker.Sound && marker.Enforcement != account.Enforce {
			t.Error("a marker that makes no sense does not enforce")
		}
	})
}
