//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"keyrhythm/e2e/rig"
)

func TestStatusAndListSayThatTheCheckIsDisabled(t *testing.T) {
	needRoot(t)
	p := peopleAt(enrolled(t))
	p.must(p.Write("/etc/keyrhythm/disabled", ""))
	p.theThief(rig.Password).mustGetIn(console())
	p.expectState("disabled")
	if shown := p.cli("status", "alice"); !strings.Contains(shown, "/etc/keyrhythm/disabled") {
		t.Errorf("status does not name the file:\n%s", shown)
	}
	p.must(os.Remove(p.Root.Disabled()))
	p.expectGuarded(rig.Password)
}

func TestTestCountsDownToTheLock(t *testing.T) {
	needRoot(t)
	p := peopleAt(enrolled(t))
	test := func() string {
		thief := p.theThief(rig.Password)
		if thief.retries = 0; thief.runs(rig.Alice, "test") {
			t.Fatalf("accepted:\n%s", thief.screen())
		}
		return thief.screen()
	}
	for left := 9; left > 0; left-- {
		if screen := test(); !regexp.MustCompile(fmt.Sprintf(`(^|\s)%d\s`, left)).MatchString(screen) {
			t.Fatalf("it does not say that %d tries are left:\n%s", left, screen)
		}
	}
	for range 2 {
		if screen := test(); !strings.Contains(screen, "recovery code") || strings.Contains(screen, "try again") {
			t.Errorf("once locked:\n%s", screen)
		}
	}
	p.expectState("locked")
}

func TestTheReportSaysWhomEnforcingWouldLockOut(t *testing.T) {
	p := withPhrase(t)
	p.cli("set", "alice", "--mode", "observe")
	for range 15 {
		p.theThief(rig.Password).mustGetIn(console())
	}
	if p.expectReport("observed", "enforcing would lock the owner out"); p.reportOn("alice").Refused < 14 {
		t.Errorf("the report has %+v", p.reportOn("alice"))
	}
}

func TestListAndReportNameTheServicesThatDiffer(t *testing.T) {
	m := enrolled(t)
	const onlySudo = observeAll + "\nmode_for.service.sudo = 'enforce'\n"
	for settings, want := range map[string]string{onlySudo: "enforced at sudo", onlySudo + "exempt = ['sudo']": "not checked at sudo"} {
		m.must(m.Configure(settings))
		for _, command := range []string{"list", "report"} {
			if output := m.cli(command); !regexp.MustCompile(`alice +observed.*` + want).MatchString(output) {
				t.Errorf("%s, under %q:\n%s", command, settings, output)
			}
		}
	}
}

func (m *machine) reload() {
	reloads := strings.Count(m.Journal(), "reload") + strings.Count(m.Journal(), "last good")
	m.must(m.Daemon.Process.Signal(syscall.SIGHUP))
	m.eventually("the reload", func() bool {
		return strings.Count(m.Journal(), "reload")+strings.Count(m.Journal(), "last good") > reloads
	})
}

func TestAReloadNamesWhomItLoosens(t *testing.T) {
	m := enrolled(t)
	m.must(m.Write("/etc/keyrhythm/conf.d/10-rollout.toml", observeAll))
	m.reload()
	if report, _ := m.CLI(rig.Root, "doctor").Output(); !strings.Contains(string(report), "less enforced: alice") || !strings.Contains(m.Journal(), "less than before: [alice]") {
		t.Errorf("doctor:\n%s", report)
	}
}

func TestADanglingLinkLeavesTheLastGoodSettings(t *testing.T) {
	m := enrolled(t)
	const target = "/srv/enforce.toml"
	m.must(errors.Join(m.Write(target, `mode = "enforce"`), m.Write("/etc/keyrhythm/conf.d/10-base.toml", observeAll),
		os.Symlink(m.Root.Join(target), m.Root.Join("/etc/keyrhythm/conf.d/20-site.toml")), m.Restart()))
	m.must(os.Remove(m.Root.Join(target)))
	m.reload()
	m.must(m.Restart())
	m.expect(rig.AuthError, console(), m.impostor)
}

func TestOnlyTypingThatFailedIsReportedAsTheft(t *testing.T) {
	m := enrolled(t)
	m.expect(rig.AuthError, rig.SSH("alice"), nil)
	m.expect(rig.AuthError, console(), nil)
	session, _ := m.serial(serialLogin())
	session.Expect(again)
	session.Send("\x03")
	session.Expect("RESULT 7")
	if outcome := m.expect(rig.Success, console(), m.owner); len(outcome.Said) > 0 {
		t.Errorf("she is told %q", outcome.Said)
	}
}

func TestOldRejectionsOverSSHLeaveTheOwnerHerPhrase(t *testing.T) {
	p := withPhrase(t)
	for range 9 {
		p.expect(rig.AuthError, overSSH(p.impostor), nil)
	}
	p.must(p.StepClock(200 * day))
	p.onABadDay(rig.Password).mustGetIn(console())
}
