package capture

import (
	"fmt"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	maxEvents      = 768
	longestSilence = longestWait + 5*time.Second // after which everything is wiped
	oldestEvent    = 60 * time.Second            // room for a phrase and a password, typed slowly
)

// motion is the value of an EV_KEY event.
type motion uint8

const (
	release motion = iota
	press
	repeat
)

type event struct {
	at     time.Duration
	device uint16
	code   uint16
	motion motion
}

// lookBack holds the latest events in memory that is never swapped or dumped.
type lookBack struct {
	events   []event // oldest first
	incoming []inputEvent
}

func newLookBack() (*lookBack, error) {
	type layout struct {
		events   [maxEvents]event
		incoming [64]inputEvent
	}
	memory, err := unix.Mmap(-1, 0, int(unsafe.Sizeof(layout{})),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err == nil {
		err = unix.Mlock(memory)
	}
	if err == nil {
		err = unix.Madvise(memory, unix.MADV_DONTDUMP)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock memory for key events: %w", err)
	}
	locked := (*layout)(unsafe.Pointer(&memory[0]))
	return &lookBack{events: locked.events[:0], incoming: locked.incoming[:]}, nil
}

func (l *lookBack) add(e event) {
	if len(l.events) == maxEvents {
		l.events = slices.Delete(l.events, 0, 1)
	}
	l.events = append(l.events, e)
}

// The slices functions zero what they remove.

func (l *lookBack) dropBefore(limit time.Duration) {
	l.events = slices.DeleteFunc(l.events, func(e event) bool { return e.at < limit })
}

func (l *lookBack) dropThrough(limit time.Duration) { l.dropBefore(limit + 1) }

func (l *lookBack) wipe() { l.events = slices.Delete(l.events, 0, len(l.events)) }
