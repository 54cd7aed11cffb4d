// Command keyrhythmd is the daemon behind pam_keyrhythm and the keyrhythm CLI.
package main

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/coreos/go-systemd/v22/activation"
	systemd "github.com/coreos/go-systemd/v22/daemon"
	"golang.org/x/sys/unix"

	"keyrhythm/daemon"
	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
)

// version is set by the Makefile.
var version = "development"

func main() {
	root := flag.String("root", string(paths.System), "look for every file under this `folder`, for trying it out")
	check := flag.Bool("check", false, "check the configuration and exit")
	showVersion := flag.Bool("version", false, "print the version and exit")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: keyrhythmd [flags]\n\nExample:\n  keyrhythmd --check\n\nFlags:")
		flag.PrintDefaults()
	}
	flag.Parse()

	var err error
	switch {
	case flag.NArg() > 0:
		err = hint.New(fmt.Sprintf("unexpected argument %q", flag.Arg(0)), `run "keyrhythmd --help"`)
	case *showVersion:
		fmt.Println("keyrhythmd version", version)
	case *check:
		_, err = config.Load(paths.Root(*root).Config())
	default:
		err = run(paths.Root(filepath.Clean(*root)))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "keyrhythmd: %v\nhint: %s\n", err, hint.Of(err, `start it with "sudo systemctl start keyrhythmd"`))
		os.Exit(1)
	}
}

func run(root paths.Root) error {
	// No core dump, and no ptrace or /proc/PID/mem from the daemon's own user.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	daemon.TuneMemory()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, unix.SIGHUP, unix.SIGINT, unix.SIGTERM)

	listener, err := listen(root)
	if err != nil {
		return err
	}
	d, err := daemon.New(root, version)
	if err != nil {
		return err
	}
	defer d.Close()
	go d.Serve(listener)
	go feedWatchdog(d)
	d.SyncMarkers()
	notify(systemd.SdNotifyReady)

	for <-signals == unix.SIGHUP {
		d.Reload()
	}
	notify(systemd.SdNotifyStopping)
	return listener.Close()
}

func notify(state string) { _, _ = systemd.SdNotify(false, state) } // without systemd there is nobody to tell

func feedWatchdog(d *daemon.Daemon) {
	limit, _ := systemd.SdWatchdogEnabled(false)
	if limit == 0 {
		return
	}
	for ticks := 1; ; ticks++ {
		time.Sleep(limit / 2)
		d.Probe()
		notify(systemd.SdNotifyWatchdog)
		if ticks%100 == 0 { // the collector does not run by itself
			d.ReleaseMemory()
		}
	}
}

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
