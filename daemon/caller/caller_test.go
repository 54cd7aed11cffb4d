package caller

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"keyrhythm/internal/paths"
	"keyrhythm/internal/wire"
)

const (
	alice, bob = 1000, 1001

	peerPID = 40 // 41 is a polkit agent at the seat, and 42 one over ssh

	greeterSeat = "ACTIVE=c1\nACTIVE_UID=103\n"
	aliceSeat   = "ACTIVE=2\nACTIVE_UID=1000\n"
	bobSeat     = "ACTIVE=3\nACTIVE_UID=1001\n"

	inAliceSession = "/user.slice/user-1000.slice/session-2.scope"
	inSSHSession   = "/user.slice/user-1000.slice/session-7.scope"
	inUserManager  = "/user.slice/user-1000.slice/user@1000.service/app.slice"
	helperUnit     = `/system.slice/system-polkit\x2dagent\x2dhelper.slice/polkit-agent-helper@`
)

// identify judges a peer on a machine with one seat. The account asked about is alice's.
func identify(t *testing.T, seat, group string, peerUID uint32, hello wire.Hello) Caller {
	t.Helper()
	root := paths.Root(t.TempDir())
	for path, text := range map[string]string{
		"/run/systemd/seats/seat1": seat,
		"/run/systemd/sessions/c1": "CLASS=greeter\n",
		"/run/systemd/sessions/2":  "CLASS=user\nREMOTE=0\n",
		"/run/systemd/sessions/7":  "CLASS=user\nREMOTE=1\n",
		"/proc/40/cgroup":          "0::" + group + "\n",
		"/proc/40/stat":            "40 (odd) name) S 1 40 40 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5 0 0\n",
		"/proc/41/cgroup":          "0::" + inUserManager + "\n",
		"/proc/42/cgroup":          "0::" + inSSHSession + "\n",
	} {
		if err := os.MkdirAll(filepath.Dir(root.Join(path)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(root.Join(path), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	hello.Operation, hello.User, hello.UID = wire.OpAuthenticate, "alice", alice
	return Machine{Root: root}.Identify(&unix.Ucred{Pid: peerPID, Uid: peerUID}, &hello)
}

func TestWhereACallerIs(t *testing.T) {
	const local, remote, unknown = "local", "remote", "unknown"
	xsecurelock := wire.Hello{Service: "common-auth", TTY: ":0", RemoteHost: "localhost"}
	gdm, helper := wire.Hello{Service: "gdm-password"}, wire.Hello{Service: "polkit-1"}
	for _, test := range []struct {
		name, seat, group string
		peerUID           uint32
		hello             wire.Hello
		want              string
	}{
		{"xsecurelock", aliceSeat, inUserManager, alice, xsecurelock, local},
		{"a locker in a session that is not shown", bobSeat, inUserManager, alice, xsecurelock, unknown},
		{"a locker in a remote session", aliceSeat, inSSHSession, alice, xsecurelock, remote},
		{"a user who claims a host", bobSeat, inUserManager, alice, wire.Hello{RemoteHost: "example.org"}, unknown},
		{"a user who claims a remote scope", bobSeat, inUserManager + "/session-7.scope", alice, wire.Hello{}, unknown},
		{"a user who claims to be a greeter", greeterSeat, inUserManager, alice, wire.Hello{Service: "gdm-password", TTY: "tty1"}, unknown},
		{"a server on the loopback", aliceSeat, "/system.slice/cockpit.service", 0, wire.Hello{Service: "cockpit", RemoteHost: "localhost"}, remote},

		{"SDDM", greeterSeat, "/system.slice/sddm.service", 0, wire.Hello{Service: "sddm"}, local},
		{"SDDM while no greeter is shown", aliceSeat, "/system.slice/sddm.service", 0, wire.Hello{Service: "sddm"}, unknown},
		{"a server while a greeter is shown", greeterSeat, "/system.slice/cups.service", 0, wire.Hello{Service: "cups"}, unknown},
		{"a server named like a greeter", greeterSeat, "/system.slice/xdmcpd.service", 0, wire.Hello{Service: "xdmcpd"}, unknown},
		{"another greeter on a local display", "", "/system.slice/slim.service", 0, wire.Hello{Service: "slim", TTY: ":0"}, local},
		{"LightDM over XDMCP", greeterSeat, "/system.slice/lightdm.service", 0, wire.Hello{Service: "lightdm", TTY: "192.0.2.1:0"}, unknown},
		{"GDM on a seat without consoles", greeterSeat, "/system.slice/gdm.service", 0, gdm, local},
		{"GNOME's lock screen there", aliceSeat, inAliceSession, 0, gdm, local},
		{"GNOME's lock screen, not shown", bobSeat, inAliceSession, 0, gdm, unknown},
		{"GDM with no session, and an empty seat", "", "/system.slice/gdm.service", 0, gdm, unknown},

		{"polkit's setuid helper", aliceSeat, inUserManager, 0, wire.Hello{Service: "polkit-1", RealUID: alice}, local},
		{"polkit for root's agent", aliceSeat, "/system.slice/cron.service", 0, helper, unknown},
		{"polkit for the seat's owner", aliceSeat, helperUnit + "3-41-1000.service", 0, helper, local},
		{"polkit with a pidfd", aliceSeat, helperUnit + "3-4114-41_907-1000.service", 0, helper, local},
		{"polkit for another user", aliceSeat, helperUnit + "3-4114-41_907-1001.service", 0, helper, unknown},
		{"an administrator in another's session", bobSeat, helperUnit + "3-4114-41-1001.service", 0, helper, local},
		{"polkit for an agent over ssh", aliceSeat, helperUnit + "3-4114-42_907-1000.service", 0, helper, remote},
		{"a user's unit named like polkit's", aliceSeat, inUserManager + helperUnit + "3-41-1000.service", 0, wire.Hello{Service: "su", RealUID: bob}, unknown},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := identify(t, test.seat, test.group, test.peerUID, test.hello)
			if c.Local != (test.want == local) || c.Remote != (test.want == remote) {
				t.Errorf("want %s, got %+v", test.want, c)
			}
		})
	}
}

func TestPolkitHelperIsNotRootAsking(t *testing.T) {
	c := identify(t, aliceSeat, helperUnit+"3-41-1000.service", 0, wire.Hello{Service: "polkit-1"})
	if c.Root || c.RealUID != alice {
		t.Errorf("got %+v", c)
	}
}

func TestAGreeterIsNeverAskedOnItsTerminal(t *testing.T) {
	for service, want := range map[string]bool{"login": true, "gdm-password": false, "greetd": false} {
		hello := wire.Hello{Service: service, TTY: "/dev/tty1", Flags: wire.HasTerminal}
		if got := identify(t, greeterSeat, "/", 0, hello).Terminal; got != want {
			t.Errorf("%s: Terminal is %t", service, got)
		}
	}
}

// sudo asks after any fingerprint reader has given up, so it has no need of older typing.
func TestOnlyLockersAndGreetersMayWait(t *testing.T) {
	for _, test := range []struct {
		peerUID uint32
		hello   wire.Hello
		want    bool
	}{
		{alice, wire.Hello{Service: "swaylock"}, true},
		{0, wire.Hello{Service: "lightdm", TTY: ":0"}, true},
		{0, wire.Hello{Service: "sudo", RealUID: alice}, false},
		{bob, wire.Hello{Service: "swaylock"}, false},
	} {
		if c := identify(t, aliceSeat, inUserManager, test.peerUID, test.hello); (c.Started != 0) != test.want {
			t.Errorf("got %+v", c)
		}
	}
}
