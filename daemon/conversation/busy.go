package conversation

import (
	"sync"
	"time"

	"keyrhythm/internal/wire"
)

// mostBusyFrames bounds the wait for a daemon that is stuck.
const mostBusyFrames = 10

// busyInterval is well within the module's wait for a reply. It is a variable for the tests.
var busyInterval = time.Second

// keepWaiting renews the module's wait until the next Write, or a machine that is swapping would refuse its owner.
func (c *Conn) keepWaiting() {
	if c.Hello.Flags&wire.Waits == 0 {
		return
	}
	var mu sync.Mutex
	var timer *time.Timer
	left := mostBusyFrames
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(busyInterval, func() {
		mu.Lock()
		defer mu.Unlock()
		_ = c.socket.SetWriteDeadline(time.Now().Add(sendDeadline))
		if left--; left >= 0 && wire.Write(c.socket, wire.KindBusy, []byte{0}) == nil {
			timer.Reset(busyInterval)
		}
	})
	c.stopBusy = func() {
		mu.Lock()
		defer mu.Unlock()
		left = 0
		timer.Stop()
	}
}
