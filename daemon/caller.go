package daemon

import (
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"

	"keyrhythm/internal/wire"
)

// caller is what the daemon makes of a peer and its claims.
type caller struct {
	trusted bool   // the peer runs as root, so its claims and timings are believed
	realUID uint32 // who ran it: su, sudo and passwd are setuid
	root    bool   // trusted, and run by root

	remote   bool // known to be somewhere else
	local    bool // keys typed on this machine can vouch for it; never also remote
	console  bool // on a virtual console, where every key passes through evdev
	terminal bool // a line can be timed on its terminal
	sshd     bool // a line can be timed by its ssh client

	service, tty, remoteHost, requester string
}

var (
	virtualConsole = regexp.MustCompile(`^(/dev/)?tty[0-9]+$`)
	localDisplay   = regexp.MustCompile(`^:[0-9]+(\.[0-9]+)?$`)
)

func (d *Daemon) isRoot(uid uint32) bool { return uid == 0 || uid == d.superuser }

func (d *Daemon) identify(peer *unix.Ucred, hello *wire.Hello) caller {
	c := caller{
		trusted: d.isRoot(peer.Uid), realUID: peer.Uid,
		service: printable(hello.Service), tty: printable(hello.TTY),
		remoteHost: printable(hello.RemoteHost), requester: printable(hello.Requester),
	}
	if c.trusted {
		c.realUID = hello.RealUID
		c.root = d.isRoot(c.realUID)
	}
	command := hello.Operation == wire.OpCommand
	logind := logind{d.root}
	c.sshd = c.trusted && c.tty == "ssh"
	c.console = virtualConsole.MatchString(c.tty)
	c.remote = c.sshd || c.remoteHost != "" || logind.inRemoteSession(peer.Pid)
	switch {
	case c.remote:
	case !c.root:
		c.local = logind.ownsSeat(c.realUID)
	case c.service == "polkit-1":
		// polkit's socket-activated helper runs as root for whoever called it.
		c.local = logind.ownsSeat(hello.UID)
	default:
		// Network servers run as root too, and not all of them set PAM_RHOST.
		c.local = command || c.console || localDisplay.MatchString(c.tty) || c.tty == "" && logind.greeterIsActive()
	}
	// A graphical program may hold a terminal that nobody is looking at.
	shown := !c.local || strings.Contains(c.tty, "tty") || strings.Contains(c.tty, "pts/")
	c.terminal = hello.Flags&wire.HasTerminal != 0 && !c.sshd && (command || c.trusted && shown)
	return c
}

// scripted reports whether the caller's own prompts may be reading a pipe that never answers.
func (c *caller) scripted() bool {
	return slices.Contains([]string{"sudo", "sudo-i", "su", "su-l"}, c.service)
}

// ownsTarget reports whether both the name and the uid asked about are the caller's.
func (s *session) ownsTarget() bool {
	if s.target.UID != s.caller.realUID || !s.target.Valid() {
		return false
	}
	// The store comes first, so that a locker does not depend on a directory server.
	if record, err := s.store.Get(s.target.Name); err == nil && record.Identity == s.target {
		return true
	}
	found, err := user.Lookup(s.target.Name)
	return err == nil && found.Username == s.target.Name && found.Uid == strconv.FormatUint(uint64(s.target.UID), 10)
}

// source names the caller for a rate limit on one account.
func (c *caller) source(account string) source {
	from := source{account: account, realUID: c.realUID, trusted: c.trusted}
	if c.trusted { // anyone else could claim a new origin for every try
		from.local, from.remoteHost = c.local, c.remoteHost
	}
	return from
}

// printable makes a caller's text fit for a log line or a terminal.
func printable(text string) string {
	const longest = 255
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, text[:min(len(text), longest)])
}
