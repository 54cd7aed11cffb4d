package daemon

import (
	"errors"
	"net"
	"os"
	"path/filepath"

	"github.com/coreos/go-systemd/v22/activation"

	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
)

// listen takes systemd's socket or, without one, makes its own.
func listen(root paths.Root) (*net.UnixListener, error) {
	inherited, err := activation.Listeners()
	if err != nil {
		return nil, err
	}
	if len(inherited) > 0 {
		if listener, ok := inherited[0].(*net.UnixListener); ok {
			return listener, nil
		}
		return nil, errors.New("systemd passed something other than a Unix stream socket")
	}
	address := &net.UnixAddr{Net: "unix", Name: root.Socket()}
	if other, err := net.DialUnix("unix", nil, address); err == nil {
		_ = other.Close()
		return nil, hint.New("another keyrhythmd is listening on "+address.Name, `run "systemctl status keyrhythmd"`)
	}
	_ = os.Remove(address.Name) // left by a daemon that was killed
	if err := os.MkdirAll(filepath.Dir(address.Name), 0o755); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", address)
	if err != nil {
		return nil, err
	}
	return listener, os.Chmod(address.Name, 0o666) // lockers are unprivileged
}
