package ssh

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"keyrhythm/internal/remote"
	"keyrhythm/rhythm"
)

const (
	// holdFor leaves time for a second factor between the password and the rhythm prompt.
	holdFor = time.Minute
	// heldNonce stands in until the server has sent its own.
	heldNonce = "held"
	// listenerFD is where the first of exec.Cmd's ExtraFiles lands.
	listenerFD = 3
)

func (s session) socket() string { return filepath.Join(s.folder, "s") }

// keep starts a holder for the entry. The socket is listening before keep
// returns, so the next prompt cannot come too early.
func (s session) keep(entry rhythm.Entry) (err error) {
	if err := os.Mkdir(s.folder, 0o700); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(s.folder))
		}
	}()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: s.socket()})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	socket, err := listener.File()
	if err != nil {
		return err
	}
	if err := stopInheritance(); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	holder := exec.Command(self, "holder")
	holder.Env = append(os.Environ(), holderVariable+"=1")
	holder.ExtraFiles = []*os.File{socket}
	holder.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that Ctrl-C leaves it to tidy up
	input, err := holder.StdinPipe()
	if err != nil {
		return err
	}
	if err := holder.Start(); err != nil {
		return err
	}
	_, err = input.Write(remote.Answer{Entry: entry}.Format(heldNonce))
	return errors.Join(err, input.Close(), socket.Close(), listener.Close())
}

// stopInheritance keeps ssh's descriptors from the holder. ssh leaves us a
// second copy of the pipe that it reads, and waits until every copy is closed.
func stopInheritance() error {
	open, err := os.ReadDir("/dev/fd")
	for _, file := range open {
		if fd, _ := strconv.Atoi(file.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// hold gives the timing to the first process that asks, and then ends. It ends
// too when ssh does, or after holdFor.
func (s session) hold() error {
	timing, readErr := io.ReadAll(os.Stdin)
	taker, err := s.awaitTaker()
	// The folder goes first, so that the taker can make it again at once.
	if err := errors.Join(readErr, err, os.RemoveAll(s.folder)); err != nil {
		return err
	}
	_, err = taker.Write(timing)
	return errors.Join(err, taker.Close())
}

func (s session) awaitTaker() (net.Conn, error) {
	listener, err := net.FileListener(os.NewFile(listenerFD, s.socket()))
	if err != nil {
		return nil, err
	}
	go func() {
		for end := time.Now().Add(holdFor); time.Now().Before(end) && syscall.Kill(s.ssh, 0) == nil; {
			time.Sleep(200 * time.Millisecond)
		}
		_ = listener.Close() // Accept reports it
	}()
	return listener.Accept()
}

// take returns the held entry, which is then gone, or nil if there is none.
func (s session) take() rhythm.Entry {
	// In a shared /tmp, someone else could make the folder again after a holder removed it.
	folder, err := os.Lstat(s.folder)
	if err != nil {
		return nil
	}
	if stat, ok := folder.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() {
		return nil
	}
	holder, err := net.Dial("unix", s.socket())
	if err != nil {
		_ = os.RemoveAll(s.folder) // the holder was killed; if this fails, keep says so
		return nil
	}
	defer func() { _ = holder.Close() }()
	timing, _ := io.ReadAll(io.LimitReader(holder, remote.MaxAnswer))
	answer, _ := remote.ParseAnswer(timing, heldNonce)
	return answer.Entry
}
