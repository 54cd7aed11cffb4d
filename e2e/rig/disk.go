//go:build linux

package rig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// Limits for LimitWrites.
const (
	NoWrites    = 0
	SmallWrites = 64 // a marker fits and a code can be spent, but the store cannot be written
)

// LimitWrites makes the daemon's writes fail past the first bytes of any file. It lasts across restarts.
func (r *Rig) LimitWrites(bytes uint64) error {
	r.writeLimit = &bytes
	return r.setWriteLimit(bytes)
}

// RefuseNewFiles is the other way for a disk to be full: the store can reuse its pages, but no marker can be made.
func (r *Rig) RefuseNewFiles() error { return r.setFoldersWritable(0) }

// AllowWrites ends LimitWrites and RefuseNewFiles.
func (r *Rig) AllowWrites() error {
	r.writeLimit = nil
	return errors.Join(r.setWriteLimit(unix.RLIM_INFINITY), r.setFoldersWritable(ownerWrites))
}

const ownerWrites = 0o200

func (r *Rig) setFoldersWritable(bit fs.FileMode) error {
	return filepath.WalkDir(r.Root.State(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // there may be no state yet
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chmod(path, info.Mode()&^ownerWrites|bit)
	})
}

func (r *Rig) setWriteLimit(bytes uint64) error {
	if r.Daemon == nil {
		return nil
	}
	return unix.Prlimit(r.Daemon.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil)
}

// confined returns a command that is subject to the write limit and, even as root, to a folder's mode.
func (r *Rig) confined(args ...string) *exec.Cmd {
	if r.writeLimit != nil {
		args = append([]string{"prlimit", fmt.Sprintf("--fsize=%d:", *r.writeLimit)}, args...)
	}
	if os.Getuid() == 0 {
		args = append([]string{"setpriv", "--bounding-set=-dac_override"}, args...)
	}
	return exec.Command(args[0], args[1:]...)
}

// Replace puts a copy of a folder at a path under the root. The daemon should be stopped.
func (r *Rig) Replace(path, folder string) error {
	path = r.Root.Join(path)
	return errors.Join(os.RemoveAll(path), os.CopyFS(path, os.DirFS(folder)))
}

// Become makes this machine what a crash at this moment would leave of another. The daemon is left stopped.
func (r *Rig) Become(other *Rig) error {
	r.Stop(syscall.SIGKILL)
	err := other.Freeze()
	for _, path := range []string{"/var/lib/keyrhythm", "/etc/keyrhythm", "/etc/passwords"} {
		err = errors.Join(err, r.Replace(path, other.Root.Join(path)))
	}
	return errors.Join(err, other.Daemon.Process.Signal(syscall.SIGCONT), r.StepClock(other.Now().Sub(r.Now())))
}
