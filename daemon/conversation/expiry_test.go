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

func TestAPromptThatIsLeftOpenLetsNobodyIn(t *testing.T) {
	defer func(usual time.Duration) { answerDeadline = usual }(answerDeadline)
	answerDeadline = time.Millisecond
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	ours, module := os.NewFile(uintptr(pair[0]), "daemon"), os.NewFile(uintptr(pair[1]), "module")
	defer ours.Close()
	defer module.Close()
	socket, err := net.FileConn(ours)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	conn := New(socket.(*net.UnixConn))
	conn.Caller = caller.Caller{PeerIsRoot: true}

	if _, err := conn.Ask("An offer, after a pass: "); err == nil {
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
