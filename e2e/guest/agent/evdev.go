//go:build vm

package agent

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// From linux/input.h.
const (
	eviocsClockID = 0x400445a0
	autorepeat    = 2
)

type inputEvent struct {
	Time       unix.Timeval
	Type, Code uint16
	Value      int32
}

// keyLog holds when the guest's kernel saw keys go down and up.
type keyLog struct {
	mutex    sync.Mutex
	times    []time.Duration
	followed sync.Map // the paths of open devices
}

// KeyTimes returns the kernel's time for each key event since the last call.
func (a *Agent) KeyTimes(_ Nothing, times *[]time.Duration) error {
	a.keys.mutex.Lock()
	defer a.keys.mutex.Unlock()
	*times, a.keys.times = append([]time.Duration{}, a.keys.times...), nil
	return nil
}

// FollowKeyboards has KeyTimes cover every device that is now plugged in.
func (a *Agent) FollowKeyboards(Nothing, *Nothing) error {
	paths, _ := filepath.Glob("/dev/input/event*") // the pattern is well formed
	for _, path := range paths {
		if _, known := a.keys.followed.LoadOrStore(path, true); known {
			continue
		}
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if err == nil {
			err = unix.IoctlSetPointerInt(fd, eviocsClockID, unix.CLOCK_MONOTONIC)
		}
		if err != nil {
			return err
		}
		go a.keys.follow(os.NewFile(uintptr(fd), path))
	}
	return nil
}

func (l *keyLog) follow(device *os.File) {
	defer l.followed.Delete(device.Name())
	defer device.Close()
	var event inputEvent
	for binary.Read(device, binary.NativeEndian, &event) == nil {
		if event.Type == unix.EV_KEY && event.Value != autorepeat {
			l.mutex.Lock()
			l.times = append(l.times, time.Duration(event.Time.Nano()))
			l.mutex.Unlock()
		}
	}
}
