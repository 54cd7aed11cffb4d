package daemon

import (
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/sys/unix"

	"keyrhythm/capture"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

const helloDeadline = 2 * time.Second

// session is one connection.
type session struct {
	*Daemon
	conn   *net.UnixConn
	peer   *unix.Ucred
	hello  wire.Hello
	caller caller
	target profile.Identity // the account asked about
	asked  time.Duration    // when the password was handed over, on capture's clock

	mute    bool // the caller is not waiting
	derived bool
	secrets [][]byte
}

// Serve answers connections until the listener is closed.
func (d *Daemon) Serve(listener *net.UnixListener) {
	for {
		conn, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			logFault(err)
			time.Sleep(100 * time.Millisecond) // out of descriptors or memory, which may pass
			continue
		}
		peer, err := peerOf(conn)
		if err != nil {
			_ = conn.Close()
			continue
		}
		leave, admitted := d.admit(peer.Uid)
		hangUp := func() { _ = conn.Close(); leave() }
		if !admitted {
			hangUp()
			continue
		}
		go (&session{Daemon: d, conn: conn, peer: peer, asked: capture.Now()}).serve(hangUp)
	}
}

func peerOf(conn *net.UnixConn) (peer *unix.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	controlErr := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	return peer, errors.Join(controlErr, err)
}

// admit counts a connection in. The caller calls leave whether or not it is admitted.
func (d *Daemon) admit(uid uint32) (leave func(), admitted bool) {
	if d.isRoot(uid) {
		return func() {}, true
	}
	owner := connectionOwner{uid: uid}
	uncount := func() { d.connections.change(owner, -1) }
	if d.connections.change(owner, 1) > connectionsPerUser {
		return uncount, false
	}
	if _, enrolled := d.markers.ByUID(profile.Identity{UID: uid}); enrolled {
		return uncount, true
	}
	return func() { uncount(); d.connections.strangers.Add(-1) }, d.connections.strangers.Add(1) <= strangerConnections
}

func (s *session) serve(hangUp func()) {
	defer s.tidy()
	defer hangUp()
	defer func() {
		// With no result sent, the module refuses. A panic's value and arguments could quote a secret.
		if recover() != nil {
			logFault(fmt.Errorf("internal error in %s", panicSite()))
		}
	}()

	frame, err := s.receive(helloDeadline, wire.MaxFrame)
	if err == nil {
		s.hello, err = wire.ParseHello(frame)
	}
	if err != nil {
		s.finish(wire.Unavailable)
		return
	}
	s.caller = s.identify(s.peer, &s.hello)
	s.target = profile.Identity{Name: s.hello.User, UID: s.hello.UID}
	if s.caller.trusted && !s.caller.root {
		owner := connectionOwner{uid: s.caller.realUID, setuid: true}
		defer s.connections.change(owner, -1)
		if s.connections.change(owner, 1) > connectionsPerSetuid {
			s.finish(wire.Unavailable)
			return
		}
	}

	switch {
	case s.hello.Operation == wire.OpCommand:
		s.command()
	case !s.caller.trusted && !s.ownsTarget():
		s.warn("only root can check another account's typing")
		s.finish(wire.Refuse)
	case s.hello.Operation == wire.OpChange:
		s.changePassword()
	default:
		s.login()
	}
}
