package capture

import (
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From linux/input.h.
const (
	synReport  = 0
	synDropped = 3

	eviocgid      = iocRead | 8<<16 | 'E'<<8 | 0x02
	eviocgname    = iocRead | 128<<16 | 'E'<<8 | 0x06
	eviocgkeybits = iocRead | 16<<16 | 'E'<<8 | 0x21 // the first 128 keys
	eviocsmask    = iocWrite | 16<<16 | 'E'<<8 | 0x93
	eviocsclockid = iocWrite | 4<<16 | 'E'<<8 | 0xa0
)

// An ioctl's direction bits differ on PowerPC and MIPS. Package unix has no
// names for them, so they are taken from two requests that it does define.
const (
	iocDirection = 7 << 29
	iocRead      = unix.FS_IOC_GETFLAGS & iocDirection
	iocWrite     = unix.FS_IOC_SETFLAGS & iocDirection
)

// inputEvent is struct input_event. Go's uint is as wide as C's unsigned long.
type inputEvent struct {
	Seconds, Microseconds uint
	Type, Code            uint16
	Value                 int32
}

func (e inputEvent) time() time.Duration {
	return time.Duration(e.Seconds)*time.Second + time.Duration(e.Microseconds)*time.Microsecond
}

type device struct {
	id       uint16
	name     string
	node     fs.FileInfo
	file     *os.File
	raw      syscall.RawConn
	dropping bool // between SYN_DROPPED and the next SYN_REPORT
}

// openKeyboard opens a device if it has letters or digits. It never grabs it.
// A FIFO of input_event records also counts, for the demo and the tests.
func openKeyboard(path string, node fs.FileInfo) (*device, bool) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	d := &device{name: filepath.Base(path), node: node, file: file}
	d.raw, _ = file.SyscallConn() // fails only for a nil file
	usable := node.Mode().Type() == fs.ModeNamedPipe
	if !usable {
		_ = d.raw.Control(func(fd uintptr) { usable = d.configure(fd) })
	}
	if !usable {
		go func() { _ = file.Close() }() // closing an evdev node takes tens of milliseconds
	}
	return d, usable
}

func (d *device) configure(fd uintptr) bool {
	// The kernel's bitmaps are of unsigned longs, which matters on a big-endian machine.
	var keys [128 / bits.UintSize]uint
	has := func(code int) bool { return keys[code/bits.UintSize]&(1<<(code%bits.UintSize)) != 0 }
	if !ioctl(fd, eviocgkeybits, unsafe.Pointer(&keys)) || !has(keyA) && !has(keyPad1) {
		return false
	}
	var name [128]byte
	var id struct{ bus, vendor, product, version uint16 }
	ioctl(fd, eviocgname, unsafe.Pointer(&name))
	ioctl(fd, eviocgid, unsafe.Pointer(&id))
	d.name = fmt.Sprintf("%s (%04x:%04x)", unix.ByteSliceToString(name[:]), id.vendor, id.product)

	// Asking for keys alone keeps a combined touchpad from waking the daemon.
	var pinner runtime.Pinner
	types := new(uint(1 << unix.EV_KEY))
	pinner.Pin(types)
	defer pinner.Unpin()
	mask := struct {
		kind, size uint32
		address    uint64
	}{size: bits.UintSize / 8, address: uint64(uintptr(unsafe.Pointer(types)))}
	ioctl(fd, eviocsmask, unsafe.Pointer(&mask))

	return ioctl(fd, eviocsclockid, unsafe.Pointer(new(int32(unix.CLOCK_MONOTONIC))))
}

func ioctl(fd, request uintptr, argument unsafe.Pointer) bool {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument))
	return errno == 0
}

// readRecords reads whole records into buffer without blocking.
func readRecords(fd uintptr, buffer []inputEvent) ([]inputEvent, error) {
	const size = int(unsafe.Sizeof(inputEvent{}))
	n, err := unix.Read(int(fd), unsafe.Slice((*byte)(unsafe.Pointer(&buffer[0])), size*len(buffer)))
	return buffer[:max(n, 0)/size], err
}
