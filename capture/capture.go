// Package capture turns key events into rhythm entries.
//
// Lockers and greeters collect a password before they call PAM, so capture
// looks back: it keeps the latest key events for some seconds, in locked
// memory, and replays their edits. It has no keymap. A text is found by the
// keys that were learned for it, or else by where its characters repeat.
package capture

import (
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Capture listens to every keyboard in one folder, once started.
type Capture struct {
	folder string

	scanning sync.Mutex // orders Start, Stop and scans; taken before mu
	watcher  *os.File

	mu      sync.Mutex
	devices []*device
	lastID  uint16
	past    *lookBack
	expiry  *time.Timer
	asleep  func() time.Duration // how long the machine has been suspended since boot
	slept   time.Duration
}

// New returns a Capture of the devices in folder. It opens none yet.
func New(folder string) (*Capture, error) {
	past, err := newLookBack()
	if err != nil {
		return nil, err
	}
	c := &Capture{folder: folder, past: past, asleep: timeAsleep, slept: timeAsleep()}
	c.expiry = time.AfterFunc(time.Hour, c.Forget)
	c.expiry.Stop()
	return c, nil
}

// Now reads the clock that key events are stamped with.
func Now() time.Duration { return clock(unix.CLOCK_MONOTONIC) }

// Uptime reads a clock that cannot be set and that runs on through a suspend.
func Uptime() time.Duration { return clock(unix.CLOCK_BOOTTIME) }

func timeAsleep() time.Duration { return Uptime() - Now() }

func clock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // fails only for an unknown clock
	return time.Duration(now.Nano())
}

// Forget wipes everything typed so far.
func (c *Capture) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drainAll()
	c.past.wipe()
}

// Keyboards names the keyboards that are open.
func (c *Capture) Keyboards() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := []string{}
	for _, device := range c.devices {
		names = append(names, device.name)
	}
	return names
}

// drainAll reads what is queued, so that a request cannot overtake the Enter that caused it.
func (c *Capture) drainAll() {
	c.noticeSuspend()
	for _, device := range c.devices {
		_ = device.raw.Control(func(fd uintptr) { _ = c.drain(device, fd) }) // listen reports failures
	}
}

func (c *Capture) drain(device *device, fd uintptr) error {
	c.noticeSuspend()
	defer clear(c.past.incoming)
	for {
		records, err := readRecords(fd, c.past.incoming)
		if len(records) == 0 {
			return err
		}
		for _, record := range records {
			c.record(device, record)
		}
		c.past.dropBefore(Now() - oldestEvent)
		c.expiry.Reset(longestSilence)
	}
}

func (c *Capture) record(device *device, record inputEvent) {
	switch {
	case record.Type == unix.EV_SYN && record.Code == synDropped:
		c.past.wipe()
		device.dropping = true
	case record.Type == unix.EV_SYN && record.Code == synReport:
		device.dropping = false
	case record.Type == unix.EV_KEY && record.Code < firstButton && !device.dropping:
		c.past.add(event{at: record.time(), device: device.id, code: record.Code, motion: motion(record.Value)})
	}
}

// noticeSuspend wipes what was typed before a suspend. The event clock stops
// during one, so those keys would otherwise still look fresh.
func (c *Capture) noticeSuspend() {
	const noise = 100 * time.Millisecond
	if slept := c.asleep(); slept-c.slept > noise {
		c.slept = slept
		c.past.wipe()
	}
}

// listen reads one device until it is unplugged or closed.
func (c *Capture) listen(device *device) {
	_ = device.raw.Read(func(fd uintptr) bool { // whatever the error, the device is gone
		c.mu.Lock()
		defer c.mu.Unlock()
		err := c.drain(device, fd)
		return err != nil && !errors.Is(err, unix.EAGAIN)
	})
	c.remove(device)
}

func (c *Capture) add(device *device) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID = max(c.lastID+1, 1)
	device.id = c.lastID
	c.devices = append(c.devices, device)
	go c.listen(device)
}

// remove closes a device, and spoils any entry that it was part of.
func (c *Capture) remove(gone *device) {
	c.mu.Lock()
	c.devices = slices.DeleteFunc(c.devices, func(d *device) bool { return d == gone })
	if slices.ContainsFunc(c.past.events, func(e event) bool { return e.device == gone.id }) {
		c.past.wipe()
	}
	c.mu.Unlock()
	_ = gone.file.Close() // waits for listen, which needs mu
}
