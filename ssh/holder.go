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
	// holdTimeout leaves time for a second factor between the password and the rhythm prompt.
	holdTimeout = time.Minute
	// placeholderNonce stands in until the server has sent its own.
	placeholderNonce = "held"
	// listenerFD is where the first of exec.Cmd's ExtraFiles lands.
	listenerFD = 3
)

func (s session) socket() string { return filepath.Join(s.folder, "s") }

// startHolder starts a holder for the entry. The socket is listening before it
// returns, so the next prompt cannot come too early.
func (s session) startHolder(entry rhythm.Entry) (err error) {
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
	if err := closeAllOnExec(); err != nil {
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
	_, err = input.Write(remote.Answer{Entry: entry}.Format(placeholderNonce))
	return errors.Join(err, input.Close(), socket.Close(), listener.Close())
}

// closeAllOnExec keeps ssh's descriptors from the holder. ssh leaves us a
// second copy of the pipe that it reads, and waits until every copy is closed.
func closeAllOnExec() error {
	open, err := os.ReadDir("/dev/fd")
	for _, file := range open {
		if fd, _ := strconv.Atoi(file.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// hold gives the timing to the first process that asks, and then ends. It ends
// too when ssh does, or after holdTimeout.
func (s session) hold() error {
	timing, readErr := io.ReadAll(os.Stdin)
	askpass, err := s.acceptAskpass()
	// The folder goes first, so that the askpass can make it again at once.
	if err := errors.Join(readErr, err, os.RemoveAll(s.folder)); err != nil {
		return err
	}
	_, err = askpass.Write(timing)
	return errors.Join(err, askpass.Close())
}

func (s session) acceptAskpass() (net.Conn, error) {
	listener, err := net.FileListener(os.NewFile(listenerFD, s.socket()))
	if err != nil {
		return nil, err
	}
	go func() {
		for end := time.Now().Add(holdTimeout); time.Now().Before(end) && syscall.Kill(s.ssh, 0) == nil; {
			time.Sleep(200 * time.Millisecond)
		}
		_ = listener.Close() // Accept reports it
	}()
	return listener.Accept()
}

// takeHeldEntry returns the held entry, which is then gone, or nil if there is none.
func (s session) takeHeldEntry() rhythm.Entry {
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
		_ = os.RemoveAll(s.folder) // the holder was killed; if this fails, startHolder says so
		return nil
	}
	defer func() { _ = holder.Close() }()
	timing, _ := io.ReadAll(io.LimitReader(holder, remote.MaxAnswer))
	answer, _ := remote.ParseAnswer(timing, placeholderNonce)
	return answer.Entry
}
