//go:build linux

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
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
