// Package caller works out who is asking, from what the kernel and logind say
// and from as much of the peer's own claims as can be believed.
package caller

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"

	"keyrhythm/daemon/journal"
	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

// Caller is what the daemon makes of a peer.
type Caller struct {
	PeerIsRoot bool   // so its claims and timings are believed
	RealUID    uint32 // who ran it: su, sudo and passwd are setuid
	Root       bool   // root ran it
	PID        int32

	Remote   bool // known to be somewhere else
	Local    bool // keys typed on this machine can vouch for it; never also Remote
	Console  bool // on a virtual console, where every key passes through evdev
	Terminal bool // a line can be timed on its terminal
	SSHD     bool // a line can be timed by its ssh client

	// Started is when a locker, a greeter or a password change began, on the clock of key events, and otherwise zero.
	Started time.Duration

	Service, TTY, RemoteHost, Requester string
}

// Machine is where callers are looked up.
type Machine struct {
	Root      paths.Root
	Superuser uint32 // counts as root, where the daemon runs in a user's own folder
}

var (
	virtualConsole = regexp.MustCompile(`^(/dev/)?tty[0-9]+$`)
	localDisplay   = regexp.MustCompile(`^:[0-9]+(\.[0-9]+)?$`)
)

// IsRoot reports whether a uid has root's rights over the daemon.
func (m Machine) IsRoot(uid uint32) bool { return uid == 0 || uid == m.Superuser }

// Identify judges a peer.
func (m Machine) Identify(peer *unix.Ucred, hello *wire.Hello) Caller {
	c := Caller{
		PeerIsRoot: m.IsRoot(peer.Uid), RealUID: peer.Uid, PID: peer.Pid,
		Service: Printable(hello.Service), TTY: Printable(hello.TTY),
		RemoteHost: Printable(hello.RemoteHost), Requester: Printable(hello.Requester),
	}
	group := controlGroupOf(m.Root, peer.Pid)
	if c.PeerIsRoot {
		c.RealUID = hello.RealUID
		if agent, ok := group.polkitAgent(); ok {
			c.RealUID, group = agent.Uid, controlGroupOf(m.Root, agent.Pid)
		}
		c.Root = m.IsRoot(c.RealUID)
	}
	command, logind := hello.Operation == wire.OpCommand, logind{m.Root}
	c.SSHD = c.PeerIsRoot && c.TTY == "ssh"
	c.Console = virtualConsole.MatchString(c.TTY)
	// An unprivileged peer could name a remote host to be skipped, and xsecurelock names localhost.
	c.Remote = c.SSHD || c.PeerIsRoot && c.RemoteHost != "" || logind.isRemote(group.session())
	switch {
	case c.Remote:
	case !c.Root, c.Service == polkit:
		c.Local = logind.ownsSeat(c.RealUID)
	case command, c.Console, localDisplay.MatchString(c.TTY):
		c.Local = true
	case c.TTY == "" && c.isDisplayManager(): // network servers run as root too, and not all of them set PAM_RHOST
		// GDM checks a lock screen's password from inside the locked session.
		c.Local = logind.greeterIsActive() || logind.isActive(group.session())
	}
	// A graphical program may hold a terminal that nobody is looking at.
	shown := !c.isDisplayManager() && (!c.Local || strings.Contains(c.TTY, "tty") || strings.Contains(c.TTY, "pts/"))
	c.Terminal = hello.Flags&wire.HasTerminal != 0 && !c.SSHD && (command || c.PeerIsRoot && shown)
	if c.Local && !command && (c.isDisplayManager() || !c.PeerIsRoot || hello.Operation == wire.OpCheckChange) {
		c.Started = startTime(m.Root, peer.Pid)
	}
	return c
}

// KeyboardOnly reports whether the caller's keys can only have come through evdev.
// A pseudo-terminal that looks local may be a tmux attached over ssh.
func (c *Caller) KeyboardOnly() bool { return c.Local && (c.Console || !c.Terminal) }

// Source is who a rate limit is charged to. It keeps one caller's failures
// from slowing another's logins, or the same caller's at another account.
type Source struct {
	Account           string
	realUID           uint32
	peerIsRoot, local bool
	remoteHost        string
}

// Source names the caller at one account.
func (c *Caller) Source(account string) Source {
	from := Source{Account: account, realUID: c.RealUID, peerIsRoot: c.PeerIsRoot}
	if c.PeerIsRoot { // anyone else could claim a new origin for every try
		from.local, from.remoteHost = c.Local, c.RemoteHost
	}
	return from
}

// Log writes one line about an account, with who asked.
func (c *Caller) Log(event journal.Event, account string, fields ...journal.Field) {
	event.Log(append([]journal.Field{
		journal.F("ACCOUNT", Printable(account)), journal.F("SERVICE", c.Service), journal.F("TTY", c.TTY),
		journal.F("RHOST", c.RemoteHost), journal.F("RUSER", c.Requester),
		journal.F("REAL_UID", strconv.FormatUint(uint64(c.RealUID), 10)),
	}, fields...)...)
}

// LogAction logs a change to an account.
func (c *Caller) LogAction(account, action, detail string) {
	c.Log(journal.Action, account, journal.F("ACTION", action), journal.F("DETAIL", detail))
}

// Printable makes a caller's text fit for a log line or a terminal.
func Printable(text string) string {
	const longest = 255
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, text[:min(len(text), longest)])
}
