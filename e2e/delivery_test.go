//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"keyrhythm/e2e/rig"
)

func (p people) expectOldCodesWork() {
	p.t.Helper()
	technician := p.theThief(rig.Password).withCode(p.codes[0])
	technician.trains = false
	technician.mustGetIn(console())
	if left := p.status().CodesLeft; left != 7 {
		p.t.Errorf("%d codes left, want 7", left)
	}
}

func TestCodesThatCannotBePrintedReplaceNothing(t *testing.T) {
	for _, command := range []string{"recovery", "enroll"} {
		t.Run(command, func(t *testing.T) {
			p := peopleAt(enrolled(t))
			full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
			p.must(err)
			defer full.Close()
			cli, owner := p.CLI(rig.Root, command, "alice"), p.theOwner(rig.Password)
			cli.Stdout, owner.trains = full, true
			if succeeded, err := rig.Talk(cli, owner.hear, owner.answer); succeeded || err != nil {
				t.Errorf("it succeeded (%v):\n%s", err, owner.screen())
			}
			p.expectOldCodesWork()
		})
	}
}

func TestAnEnrollmentThatCannotBeStoredKeepsTheOldCodes(t *testing.T) {
	p := peopleAt(enrolled(t))
	p.must(p.LimitWrites(8 << 10))
	owner := p.theOwner(rig.Password)
	if owner.trains = true; owner.runs(rig.Root, "enroll", "alice") {
		t.Fatalf("it succeeded:\n%s", owner.screen())
	}
	p.must(p.AllowWrites())
	p.expectOldCodesWork()
}

// fullPipe returns a pipe on which a write waits for ever.
func (m *machine) fullPipe() *os.File {
	reader, writer, err := os.Pipe()
	m.must(err)
	m.t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	size, err := unix.FcntlInt(writer.Fd(), unix.F_GETPIPE_SZ, 0)
	m.must(err)
	_, err = writer.Write(make([]byte, size))
	m.must(err)
	return writer
}

func TestAKillBeforeCodesArePrintedKeepsTheOld(t *testing.T) {
	p := peopleAt(enrolled(t))
	cli := p.CLI(rig.Root, "recovery", "alice")
	cli.Stdout = p.fullPipe()
	p.must(cli.Start())
	p.eventually("the codes' printing", func() bool { return waitsOnPipe(cli.Process.Pid) })
	p.Stop(syscall.SIGKILL)
	p.must(cli.Process.Kill())
	_ = cli.Wait()
	p.must(p.Start())
	p.expectOldCodesWork()
}

// waitsOnPipe reports whether a thread of the process is blocked in a write to its standard output.
func waitsOnPipe(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/syscall", pid))
	return slices.ContainsFunc(threads, func(thread string) bool {
		call, _ := os.ReadFile(thread)
		return bytes.HasPrefix(call, fmt.Appendf(nil, "%d 0x1 ", unix.SYS_WRITE))
	})
}

func TestAnImportThatCannotBeStoredKeepsTheOldCodes(t *testing.T) {
	p := peopleAt(enrolled(t))
	other := p.another()
	other.enroll()
	p.must(p.LimitWrites(8 << 10))
	p.cliFails(rig.Root, "cannot write", "import", "--force", other.backup())
	p.must(p.AllowWrites())
	p.expectOldCodesWork()
}
