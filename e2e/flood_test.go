//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"keyrhythm/e2e/rig"
	"keyrhythm/internal/wire"
)

const floodVariable = "KEYRHYTHM_TEST_FLOOD"

// flood is what the test binary does as Bob: it holds idle connections to the
// rig's socket and sends requests, until its input closes or a minute is up.
func flood(socket string) {
	if err := syscall.Setuid(int(rig.Bob.UID)); err != nil {
		panic(err)
	}
	time.AfterFunc(time.Minute, func() { os.Exit(0) })
	hello := (&wire.Hello{Operation: wire.OpAuthenticate, UID: rig.Bob.UID, User: "bob", Service: "flood", Password: []byte("a wrong guess")}).Encode()
	for range 8 {
		go func() {
			for {
				if conn, err := net.Dial("unix", socket); err == nil {
					_ = wire.Write(conn, wire.KindHello, hello)
					_, _ = wire.Read(conn, wire.MaxFrame)
					_ = conn.Close()
				}
			}
		}()
	}
	var idle []net.Conn
	for len(idle) < 1000 {
		if conn, err := net.Dial("unix", socket); err == nil {
			idle = append(idle, conn)
		}
	}
	fmt.Println("flooding")
	_, _ = io.Copy(io.Discard, os.Stdin)
	for _, conn := range idle {
		_ = conn.Close()
	}
}

// flooded returns a machine on which Alice and Bob are enrolled, and Bob floods the daemon.
func flooded(t testing.TB) *machine {
	needRoot(t)
	m := enrolled(t)
	_, err := m.Enroll(rig.Bob, m.atKeyboard(rig.Password, m.impostor))
	m.must(err)
	flooder := exec.Command(os.Args[0])
	flooder.Env = []string{floodVariable + "=" + m.Root.Socket()}
	stop, _ := flooder.StdinPipe()
	output, _ := flooder.StdoutPipe()
	m.must(flooder.Start())
	t.Cleanup(func() { _ = stop.Close(); _ = flooder.Wait() })
	_, err = bufio.NewReader(output).ReadString('\n')
	m.must(err)
	return m
}

// megabytes reads one of the daemon's memory figures.
func (m *machine) megabytes(name string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.Daemon.Process.Pid))
	m.must(err)
	kilobytes, err := strconv.Atoi(string(regexp.MustCompile(name + `:\s+(\d+)`).FindSubmatch(status)[1]))
	m.must(err)
	return float64(kilobytes) / 1000
}

func TestAFloodStopsNoLogin(t *testing.T) {
	m := flooded(t)
	for range 10 {
		m.expect(rig.Success, console(), m.owner)
		m.expect(rig.Success, locker(), m.owner)
	}
	if peak, lines := m.megabytes("VmHWM"), len(regexp.MustCompile("\n").FindAllString(m.Journal(), -1)); peak > 150 || lines > 100 {
		t.Errorf("the daemon reached %.0f MB and logged %d lines", peak, lines)
	}
}

func BenchmarkFlood(b *testing.B) {
	m := flooded(b)
	var logins samples
	for b.Loop() {
		logins.add(m.expect(rig.Success, console(), m.owner).Took)
	}
	logins.report(b, "login")
	b.ReportMetric(logins.quantile(1), "worst-ms")
	b.ReportMetric(m.megabytes("VmHWM"), "peak-MB")
}
