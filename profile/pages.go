package profile

import (
	"bytes"
	"os"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// Scrub zeroes the free pages, where bbolt leaves whatever was deleted or replaced.
func (s *Store) Scrub() error {
	// An empty commit first, so that the meta page that bbolt falls back on
	// after a torn write no longer points at the pages about to be zeroed.
	if err := s.update(func(*bolt.Tx) error { return nil }); err != nil {
		return err
	}
	s.scrubbing.Lock()
	defer s.scrubbing.Unlock()
	file, err := os.OpenFile(s.db.Path(), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return guard(func() error {
		return s.db.Update(func(tx *bolt.Tx) error { return zeroFreePages(tx, file) })
	})
}

func zeroFreePages(tx *bolt.Tx, file *os.File) error {
	size := tx.DB().Info().PageSize
	zeros, content := make([]byte, size), make([]byte, size)
	for id := 2; ; id++ { // pages 0 and 1 are the meta pages
		page, err := tx.Page(id)
		if err != nil || page == nil {
			return err // the commit that follows syncs the zeros
		}
		if page.Type != "free" {
			id += page.OverflowCount
			continue
		}
		offset := int64(id) * int64(size)
		if _, err := file.ReadAt(content, offset); err != nil || !bytes.Equal(content, zeros) {
			if _, err := file.WriteAt(zeros, offset); err != nil {
				return err
			}
		}
	}
}

// ReleasePages unmaps the pages that have been read, which would otherwise count as the daemon's memory.
func (s *Store) ReleasePages() {
	_ = s.view(func(tx *bolt.Tx) error { // the transaction keeps the mapping where it is
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, s.db.Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
		return nil
	})
}
