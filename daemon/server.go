package daemon

import (
	"errors"
	"fmt"
	"net"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/conversation"
	"keyrhythm/daemon/journal"
	"keyrhythm/internal/wire"
)

// serve answers connections until the listener is closed.
func (d *daemon) serve(listener *net.UnixListener) {
	for {
		socket, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			journal.Fault(err)
			time.Sleep(100 * time.Millisecond) // out of descriptors or memory, which may pass
			continue
		}
		peer, err := peerOf(socket)
		if err != nil {
			_ = socket.Close()
			continue
		}
		leave, admitted := d.admit(peer.Uid)
		hangUp := func() { _ = socket.Close(); leave() }
		if !admitted {
			hangUp()
			continue
		}
		go d.answer(conversation.New(socket), peer, hangUp)
	}
}

func peerOf(socket *net.UnixConn) (peer *unix.Ucred, err error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	controlErr := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	return peer, errors.Join(controlErr, err)
}

func (d *daemon) answer(conn *conversation.Conn, peer *unix.Ucred, hangUp func()) {
	defer d.tidy()
	defer conn.Wipe()
	defer hangUp()
	defer func() {
		// With no result sent, the module refuses. A panic's value and arguments could quote a secret.
		if recover() != nil {
			journal.Fault(fmt.Errorf("internal error in %s", panicSite()))
		}
	}()

	if conn.Greet(func(hello *wire.Hello) caller.Caller { return d.machine.Identify(peer, hello) }) != nil {
		conn.Finish(wire.Unavailable)
		return
	}
	leave, admitted := d.admitSetuid(&conn.Caller)
	defer leave()
	switch {
	case !admitted:
		conn.Finish(wire.Unavailable)
	case conn.Hello.Operation == wire.OpCommand:
		d.commands.Serve(conn)
	default:
		d.logins.Serve(conn)
	}
}

// panicSite names the calls that led to the panic being recovered.
func panicSite() string {
	var sites []string
	counters := make([]uintptr, 8)
	frames := runtime.CallersFrames(counters[:runtime.Callers(4, counters)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		sites = append(sites, frame.Function+":"+strconv.Itoa(frame.Line))
	}
	return strings.Join(sites, " < ")
}
