package capture

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Start opens every keyboard, now and whenever one is plugged in.
func (c *Capture) Start() error {
	c.scanning.Lock()
	defer c.scanning.Unlock()
	if c.watcher != nil {
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return fmt.Errorf("cannot watch %s: %w", c.folder, err)
	}
	c.watcher = os.NewFile(uintptr(fd), "inotify")
	c.scan(fd)
	go c.watch(c.watcher, fd)
	return nil
}

// Stop closes every keyboard and wipes what was typed.
func (c *Capture) Stop() {
	c.scanning.Lock()
	defer c.scanning.Unlock()
	if c.watcher != nil {
		_ = c.watcher.Close()
		c.watcher = nil
	}
	for _, device := range c.openDevices() {
		c.remove(device)
	}
}

// Running reports whether capture has been started.
func (c *Capture) Running() bool {
	c.scanning.Lock()
	defer c.scanning.Unlock()
	return c.watcher != nil
}

func (c *Capture) watch(watcher *os.File, fd int) {
	changes := make([]byte, 4096)
	for {
		if _, err := watcher.Read(changes); err != nil {
			return
		}
		c.scanning.Lock()
		if c.watcher == watcher {
			c.scan(fd)
		}
		c.scanning.Unlock()
	}
}

// scan brings the open devices in line with the folder.
func (c *Capture) scan(watcher int) {
	// The folder exists only while there is a device, so its parent is watched
	// too. A new node cannot be opened until udev has given it to group input.
	_, _ = unix.InotifyAddWatch(watcher, filepath.Dir(c.folder), unix.IN_CREATE)
	_, _ = unix.InotifyAddWatch(watcher, c.folder, unix.IN_CREATE|unix.IN_ATTRIB|unix.IN_DELETE|unix.IN_MOVE)

	unseen := c.openDevices()
	paths, _ := filepath.Glob(filepath.Join(c.folder, "event*")) // the pattern is well formed
	for _, path := range paths {
		node, err := os.Stat(path)
		if err != nil {
			continue
		}
		if i := slices.IndexFunc(unseen, func(d *device) bool { return os.SameFile(d.node, node) }); i >= 0 {
			unseen = slices.Delete(unseen, i, i+1)
		} else if device, ok := openKeyboard(path, node); ok {
			c.add(device)
		}
	}
	for _, device := range unseen {
		c.remove(device)
	}
}

func (c *Capture) openDevices() []*device {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.devices)
}
