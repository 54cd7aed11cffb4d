package daemon

import (
	"sync"

	"keyrhythm/daemon/caller"
)

// Open connections are limited for everyone but root.
const (
	connectionsPerUser   = 16
	connectionsPerSetuid = 64  // su, sudo and passwd run by one user
	strangerConnections  = 256 // of all unprivileged users who are not enrolled, who may own many uids
)

type connectionOwner struct {
	uid               uint32
	setuid, strangers bool
}

type connectionCounts struct {
	mu   sync.Mutex
	open map[connectionOwner]int
}

// enter counts a connection in. The caller calls leave whether or not it is admitted.
func (c *connectionCounts) enter(owner connectionOwner, limit int) (leave func(), admitted bool) {
	change := func(by int) int {
		c.mu.Lock()
		defer c.mu.Unlock()
		count := c.open[owner] + by
		if c.open[owner] = count; count == 0 {
			delete(c.open, owner)
		}
		return count
	}
	return func() { change(-1) }, change(1) <= limit
}

func (d *daemon) admit(uid uint32) (leave func(), admitted bool) {
	if d.machine.IsRoot(uid) {
		return func() {}, true
	}
	leaveUser, admitted := d.connections.enter(connectionOwner{uid: uid}, connectionsPerUser)
	if !admitted || d.accounts.Markers.ByUID(uid).Exists {
		return leaveUser, admitted
	}
	leaveStrangers, admitted := d.connections.enter(connectionOwner{strangers: true}, strangerConnections)
	return func() { leaveUser(); leaveStrangers() }, admitted
}

func (d *daemon) admitSetuid(c *caller.Caller) (leave func(), admitted bool) {
	if !c.PeerIsRoot || c.Root {
		return func() {}, true
	}
	return d.connections.enter(connectionOwner{uid: c.RealUID, setuid: true}, connectionsPerSetuid)
}
