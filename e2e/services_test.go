//go:build linux

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"keyrhythm/e2e/rig"
)

func through(service string, call rig.Call) rig.Call {
	call.Service = service
	return call
}

func TestAnExemptServiceIsLeftAloneAndChangesNothing(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.Configure(`exempt = ["CUPS", "passwd", "keyrhythm"]`))
	m.expect(rig.AuthError, console(), m.impostor)
	for _, call := range []rig.Call{console(), locker(), rig.SSH("alice")} {
		m.expect(rig.Ignored, through("cups", call), m.owner)
	}
	if status := m.status(); status.Rejections != 1 || len(status.Recent) != 1 || !strings.Contains(status.Description, "not checked at cups") {
		t.Errorf("status: %+v", status)
	}
	m.forgetKeys()
	m.expect(rig.AuthError, m.passwd(newPassword, nil), m.impostor)
	if thief := peopleAt(m).theThief(rig.Password); thief.runs(rig.Alice, "delete") {
		t.Errorf("a command was exempt:\n%s", thief.screen())
	}
	m.Stop(syscall.SIGTERM)
	m.expect(rig.Ignored, through("cups", console()), nil)
	m.expect(rig.Unavailable, through("cup", console()), nil)
}

func TestStatusNamesEveryWaiver(t *testing.T) {
	m := enrolled(t)
	m.must(m.Configure("remote = 'skip'\nwithout_password = 'skip'\nremote_for.service.sudo = 'deny'"))
	const want = "enforced; not checked when remote; refused at sudo when remote; not checked where no password is asked for"
	if got := m.status().Description; got != want {
		t.Errorf("got %q", got)
	}
}

func TestModeGoesByUserThenGroupThenService(t *testing.T) {
	m := enrolled(t)
	m.must(m.Write("/etc/group", "users:x:100:\npilots:x:102:alice\n"))
	for settings, want := range map[string][2]rig.Result{ // at login, and at gdm-password
		"mode = 'observe'\nmode_for.service.login = 'enforce'":                               {rig.AuthError, rig.Ignored},
		"mode_for.service.login = 'observe'":                                                 {rig.Ignored, rig.AuthError},
		"mode = 'observe'\nmode_for = {group.pilots = 'enforce', service.login = 'observe'}": {rig.AuthError, rig.AuthError},
		"mode_for = {user.alice = 'observe', group.pilots = 'enforce'}":                      {rig.Ignored, rig.Ignored},
		"mode_for.group.others = 'observe'":                                                  {rig.AuthError, rig.AuthError},
	} {
		m.must(m.Configure(settings))
		for i, service := range []string{"login", "gdm-password"} {
			if outcome := m.login(through(service, console()), m.impostor); outcome.Result != want[i] {
				t.Errorf("%q: %s gave %d, want %d", settings, service, outcome.Result, want[i])
			}
			m.must(m.Settle())
		}
		m.cli("unlock", "alice")
	}
}

func TestAServiceThatIsOnlyObservedTeachesAnEnforcedAccountNothing(t *testing.T) {
	m := enrolled(t)
	m.must(m.Configure("mode_for.service.login = 'observe'"))
	if m.observe(console(), m.owner); m.status().Entries != 10 {
		t.Errorf("%d entries", m.status().Entries)
	}
}

func TestAnUnprivilegedClaimNeverGetsALaxerRule(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.Configure("remote = 'skip'\nstrictness_for.service = {vlock = 'lenient', login = 'lenient', sudo = 'strict'}"))
	threshold := func(call rig.Call) float64 {
		m.expect(rig.Success, call, m.owner)
		recent := m.status().Recent
		return *recent[len(recent)-1].Threshold
	}
	if lenient, balanced, strict := threshold(console()), threshold(locker()), threshold(through("sudo", locker())); lenient <= balanced || balanced <= strict {
		t.Errorf("thresholds %v, %v and %v", lenient, balanced, strict)
	}
	claiming := locker()
	claiming.RemoteHost = "localhost"
	m.expect(rig.Success, claiming, m.owner)
	m.expect(rig.AuthError, claiming, m.impostor)
}

func TestADirectoryOutageLoosensNothingAndStrandsNobody(t *testing.T) {
	m := enrolled(t)
	m.must(m.Write("/etc/group", "users:x:100:\npilots:x:102:alice\n"))
	m.must(m.Configure("mode = 'observe'\nmode_for.group.pilots = 'enforce'"))
	m.must(m.Write("/etc/group", "users:x:100:\n"))
	m.must(m.Restart())
	m.expect(rig.AuthError, console(), m.impostor)

	m.must(m.SetAccounts(rig.Root))
	m.must(m.Restart())
	for _, command := range []string{"status", "unlock"} {
		if output := m.cli(command, "alice"); !strings.Contains(output, "enforced") || strings.Contains(output, "has changed") {
			t.Errorf("%s said:\n%s", command, output)
		}
	}
	m.expect(rig.Success, answering(console(), m.grant()[0]), nil)
	m.expect(rig.Ignored, rig.Console("bob"), nil)
	m.expect(rig.Success, console(), m.owner)
	m.expect(rig.AuthError, console(), m.impostor)
}
