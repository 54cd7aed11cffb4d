package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
)

// The ways in which reading a record fails.
var (
	ErrNotEnrolled = errors.New("not enrolled")
	ErrDamaged     = errors.New("the profile is damaged")
)

// Store keeps records by account name.
type Store struct {
	db        *bolt.DB
	err       error // why db is nil
	lostWrite bool

	scrubbing sync.RWMutex // keeps every transaction out while free pages are zeroed

	mu      sync.Mutex
	unsaved map[string]encodedRecord // what waits to be written, or the disk would not take
	fault   error                    // the latest failure, until a write succeeds
}

// OpenStore opens the store, creating it if there is none. A store that cannot
// be opened is left as it is, and every method then returns the reason.
func OpenStore(path string) *Store {
	s := &Store{unsaved: map[string]encodedRecord{}}
	if err := guard(func() error { return s.open(path) }); err != nil {
		s.Close()
		s.db, s.err = nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return s
}

func (s *Store) open(path string) (err error) {
	options := &bolt.Options{Timeout: 2 * time.Second, FreelistType: bolt.FreelistMapType}
	s.db, err = bolt.Open(path, 0o600, options)
	if errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission) {
		options.ReadOnly = true
		s.db, err = bolt.Open(path, 0o600, options)
	}
	if err != nil {
		return err
	}
	if s.lostWrite, err = verifyFile(path, s.db.Info().PageSize); err != nil {
		return err
	}
	var empty bool
	if err = s.db.View(func(tx *bolt.Tx) error {
		if first, _ := tx.Cursor().First(); first == nil {
			empty = true
			return nil
		}
		return checkFormat(tx)
	}); err != nil || !empty {
		return err
	}
	return s.db.Update(upgrade)
}

// guard turns bbolt's panics and memory faults on damaged pages into errors.
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the store is damaged: %v", cause)
		}
	}()
	return use()
}

// Close closes the store.
func (s *Store) Close() {
	if s.db != nil {
		_ = s.db.Close() // every write was synced when it was made
	}
}

// OpenErr returns why the store could not be opened, if it could not.
func (s *Store) OpenErr() error { return s.err }

// LostWrite reports whether the store was opened with a damaged meta page, which can undo its last write.
func (s *Store) LostWrite() bool { return s.lostWrite }

// Err returns what is wrong with the store as a whole, if anything is.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.err, s.fault)
}

func (s *Store) view(read func(*bolt.Tx) error) error {
	if s.err != nil {
		return s.err
	}
	s.scrubbing.RLock()
	defer s.scrubbing.RUnlock()
	return guard(func() error { return s.db.View(read) })
}

func (s *Store) update(write func(*bolt.Tx) error) error {
	if s.err != nil {
		return s.err
	}
	s.scrubbing.RLock()
	defer s.scrubbing.RUnlock()
	err := guard(func() error { return s.db.Update(write) })
	if err != nil {
		err = fmt.Errorf("cannot write %s: %w", s.db.Path(), err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = err
	return err
}

// Get returns a copy of the named account's record.
func (s *Store) Get(name string) (record *Record, err error) {
	s.mu.Lock()
	encoded, ok := s.unsaved[name]
	s.mu.Unlock()
	if ok {
		return encoded.decode(name)
	}
	err = s.view(func(tx *bolt.Tx) (err error) {
		record, err = readRecord(tx, name).decode(name)
		return err
	})
	return record, err
}

// Put writes records durably, all or none.
func (s *Store) Put(records ...*Record) error {
	err := s.update(func(tx *bolt.Tx) error {
		for _, record := range records {
			if err := encodeRecord(record).write(tx, record.Name); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, record := range records {
			delete(s.unsaved, record.Name)
		}
	}
	return err
}

// PutInMemory puts a record in force without writing it yet.
func (s *Store) PutInMemory(record *Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsaved[record.Name] = encodeRecord(record)
}

// Delete removes a record. Scrub then removes its traces.
func (s *Store) Delete(name string) error {
	err := s.update(func(tx *bolt.Tx) error { return encodedRecord{}.write(tx, name) })
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.unsaved, name)
	}
	return err
}

// Unsaved reports whether a record lives only in memory.
func (s *Store) Unsaved(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, unsaved := s.unsaved[name]
	return unsaved
}

// Summaries returns every account that can be read, in order of name.
func (s *Store) Summaries() (summaries []Summary, err error) {
	s.mu.Lock()
	unsaved := maps.Clone(s.unsaved)
	s.mu.Unlock()
	err = s.view(func(tx *bolt.Tx) error {
		return tx.Bucket(buckets[summaryPart]).ForEach(func(name, value []byte) error {
			if newer, ok := unsaved[string(name)]; ok {
				value = newer[summaryPart]
			}
			if summary, _, err := decodeSummary(string(name), value); err == nil {
				summaries = append(summaries, summary)
			}
			return nil
		})
	})
	return summaries, err
}

// Intact says, for each record's name, whether its checksums hold.
func (s *Store) Intact() (intact map[string]bool, err error) {
	intact = map[string]bool{}
	err = s.view(func(tx *bolt.Tx) error {
		seals := tx.Bucket(buckets[sealPart])
		return tx.Bucket(buckets[summaryPart]).ForEach(func(key, value []byte) error {
			name := string(key)
			_, summaryHolds := verified(name, value)
			_, sealHolds := verified(name, seals.Get(key))
			intact[name] = summaryHolds && sealHolds
			return nil
		})
	})
	return intact, err
}
