// Package daemon is keyrhythmd's socket and its limits. The packages below it do the
// I/O, and leave every decision to policy and account:
//
//	caller        who is asking
//	conversation  messages, prompts and the result
//	accounts      records, markers and settings, under a lock
//	login         logins and password changes, for the PAM module
//	authority     what a command must prove, and for how long that holds
//	setup         enrolling, and adding to a profile
//	admin         the CLI's commands
package daemon

import (
	"os"
	"os/signal"
	"sync"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"golang.org/x/sys/unix"

	"keyrhythm/capture"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/admin"
	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/login"
	"keyrhythm/internal/clock"
	"keyrhythm/internal/paths"
)

const longestStart = 10 * time.Second

type daemon struct {
	machine  caller.Machine
	accounts *accounts.Accounts
	logins   *login.Service
	commands *admin.Service

	connections connectionCounts
	collecting  sync.Mutex
	idle        *time.Timer
}

// Run serves until SIGINT or SIGTERM, and reloads the configuration on SIGHUP.
func Run(root paths.Root, version string, clock clock.Clock) error {
	// No core dump, and no ptrace or /proc/PID/mem from the daemon's own user.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	tuneMemory()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, unix.SIGHUP, unix.SIGINT, unix.SIGTERM)

	listener, err := listen(root)
	if err != nil {
		return err
	}
	keyboards, err := capture.New(root.Input())
	if err != nil {
		return err
	}
	d := &daemon{machine: caller.Machine{Root: root}, accounts: accounts.Open(root, clock, keyboards)}
	defer d.accounts.Close()
	if root != paths.System { // in a folder of one's own, as in the demo, one is root
		d.machine.Superuser = uint32(os.Geteuid())
	}
	d.logins = login.New(d.accounts)
	d.commands = admin.New(d.accounts, d.logins, version)
	d.connections.open = map[connectionOwner]int{}
	d.idle = time.AfterFunc(idleAfter, d.releaseMemory)

	go d.serve(listener)
	go d.feedWatchdog()
	// Looking up the groups of thousands of accounts could outlast systemd's patience, and logins are served meanwhile.
	late := time.AfterFunc(longestStart, func() { notify(systemd.SdNotifyReady) })
	d.accounts.Sync()
	late.Stop()
	d.tidy()
	notify(systemd.SdNotifyReady)

	for <-signals == unix.SIGHUP {
		d.accounts.Reload()
		d.tidy()
	}
	notify(systemd.SdNotifyStopping)
	return listener.Close()
}

func notify(state string) { _, _ = systemd.SdNotify(false, state) } // without systemd there is nobody to tell

func (d *daemon) feedWatchdog() {
	limit, _ := systemd.SdWatchdogEnabled(false)
	if limit == 0 {
		return
	}
	for ticks := 1; ; ticks++ {
		time.Sleep(limit / 2)
		// These take the locks that every login needs, so a daemon that hangs on them is restarted.
		d.accounts.Capture.Keyboards()
		_, _ = d.accounts.Store.Get("/")
		notify(systemd.SdNotifyWatchdog)
		if ticks%100 == 0 { // the collector does not run by itself
			d.releaseMemory()
		}
	}
}
