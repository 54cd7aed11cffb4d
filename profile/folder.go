package profile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// folder holds small files that change atomically and durably.
type folder struct {
	path       string
	mode, file fs.FileMode
}

func privateFolder(path string) folder { return folder{path, 0o700, 0o600} }

func (f folder) join(name string) string { return filepath.Join(f.path, name) }

// read leaves out what os.ReadFile does to size and poll a file, which costs more than reading a small one.
func (f folder) read(name string) ([]byte, error) {
	fd, err := unix.Open(f.path+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: f.join(name), Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	for content := make([]byte, 0, 512); ; content = slices.Grow(content, len(content)) {
		n, err := unix.Read(fd, content[len(content):cap(content)])
		if content = content[:len(content)+max(n, 0)]; len(content) < cap(content) {
			return content, err
		}
	}
}

func (f folder) list(most int) ([]string, error) {
	dir, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	return dir.Readdirnames(most)
}

// accounts lists the names that have a file, in no order.
func (f folder) accounts() (names []string) {
	files, _ := f.list(0)
	for _, file := range files {
		if name, ok := strings.CutPrefix(file, namePrefix); ok {
			names = append(names, name)
		}
	}
	return names
}

// overwrite changes a file in place, which needs no free space, and returns once that is on disk.
func (f folder) overwrite(name string, offset int64, content []byte) error {
	file, err := os.OpenFile(f.join(name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(content, offset)
	return errors.Join(err, file.Sync(), file.Close())
}

func (f folder) rename(from, to string) error {
	if err := os.Rename(f.join(from), f.join(to)); err != nil {
		return err
	}
	return withFolder(f.path, unix.Fsync)
}

// replace writes the files whose content differs from what is there.
func (f folder) replace(files map[string][]byte) error {
	var changed []string
	for name, content := range files {
		if old, err := f.read(name); err != nil || !bytes.Equal(old, content) {
			changed = append(changed, name)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	if err := f.create(); err != nil {
		return err
	}
	// For an import, syncing the file system once beats syncing every file.
	bulk := len(changed) > 16
	for _, name := range changed {
		if err := f.write("new-"+name, files[name], !bulk); err != nil {
			return errors.Join(err, f.remove("new-"+name))
		}
	}
	if bulk {
		if err := withFolder(f.path, unix.Syncfs); err != nil {
			return err
		}
	}
	for _, name := range changed {
		if err := os.Rename(f.join("new-"+name), f.join(name)); err != nil {
			return err
		}
	}
	return withFolder(f.path, unix.Fsync)
}

// create makes the folder with its final mode or not at all: a marker folder
// that lockers could not search, even for a moment, would refuse everyone.
func (f folder) create() error {
	if _, err := os.Stat(f.path); err == nil {
		return nil
	}
	draft := f.path + ".new"
	if err := errors.Join(os.MkdirAll(draft, f.mode), os.Chmod(draft, f.mode), os.Rename(draft, f.path)); err != nil {
		return err
	}
	return withFolder(filepath.Dir(f.path), unix.Fsync)
}

func (f folder) write(name string, content []byte, sync bool) error {
	file, err := os.OpenFile(f.join(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, f.file)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Chmod(f.file)) // whatever the umask
	if sync {
		err = errors.Join(err, file.Sync())
	}
	return errors.Join(err, file.Close())
}

func (f folder) remove(names ...string) error {
	removed := false
	for _, name := range names {
		if _, err := os.Lstat(f.join(name)); errors.Is(err, fs.ErrNotExist) {
			continue // a read-only disk would refuse even this
		}
		if err := os.Remove(f.join(name)); err != nil {
			return err
		}
		removed = true
	}
	if !removed {
		return nil
	}
	return withFolder(f.path, unix.Fsync)
}

func withFolder(path string, sync func(fd int) error) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(sync(int(dir.Fd())), dir.Close())
}

// ReplaceFile writes a private file atomically and durably.
func ReplaceFile(path string, content []byte) error {
	return privateFolder(filepath.Dir(path)).replace(map[string][]byte{filepath.Base(path): content})
}
