package conversation

import (
	"net"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"keyrhythm/daemon/caller"
	"keyrhythm/internal/wire"
)

// connected returns a conversation, and the module's end of it.
func connected(t *testing.T) (*Conn, *os.File) {
	t.Helper()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	ours, module := os.NewFile(uintptr(pair[0]), "daemon"), os.NewFile(uintptr(pair[1]), "module")
	defer ours.Close()
	socket, err := net.FileConn(ours)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = socket.Close(), module.Close() })
	return New(socket.(*net.UnixConn)), module
}

func TestAPromptThatIsLeftOpenLetsNobodyIn(t *testing.T) {
	defer func(usual time.Duration) { answerDeadline = usual }(answerDeadline)
	answerDeadline = time.Millisecond
	conn, module := connected(t)
	conn.Caller = caller.Caller{PeerIsRoot: true}

	if _, err := conn.Ask("Phrase: "); err == nil {
		t.Fatal("it was answered")
	}
	conn.Finish(wire.Pass)
	for _, want := range []wire.Kind{wire.KindAsk, wire.KindWarn, wire.KindDone} {
		frame, err := wire.Read(module, wire.MaxFrame)
		if err != nil || frame.Kind != want || want == wire.KindDone && wire.Result(frame.Body[0]) != wire.Refuse {
			t.Fatalf("got %+v, %v, want kind %d", frame, err, want)
		}
	}
}

func TestAModuleIsKeptWaitingForALimitedTimeIfItKnowsHow(t *testing.T) {
	defer func(usual time.Duration) { busyInterval = usual }(busyInterval)
	busyInterval = time.Millisecond
	for flags, busy := range map[wire.Flags]int{0: 0, wire.Waits: mostBusyFrames} {
		conn, module := connected(t)
		if err := wire.Write(module, wire.KindHello, (&wire.Hello{Operation: wire.OpAuthenticate, Flags: flags}).Encode()); err != nil {
			t.Fatal(err)
		}
		expect := func(want wire.Kind) {
			if frame, err := wire.Read(module, wire.MaxFrame); err != nil || frame.Kind != want {
				t.Fatalf("with flags %d, got %+v, %v, want kind %d", flags, frame, err, want)
			}
		}
		if err := conn.Greet(func(*wire.Hello) caller.Caller { return caller.Caller{} }); err != nil {
			t.Fatal(err)
		}
		for range busy {
			expect(wire.KindBusy)
		}
		time.Sleep(20 * busyInterval)
		conn.Finish(wire.Pass)
		expect(wire.KindDone)
	}
}
