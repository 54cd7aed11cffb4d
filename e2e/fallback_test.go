//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"keyrhythm/e2e/rig"
)

// withFactor puts the manual's fallback stack on every service. The factor says that it ran, and gives the result.
func (m *machine) withFactor(result string) {
	m.must(m.Service("other", fmt.Sprintf(`auth requisite %[1]s
auth [success=3 ignore=3 cred_insufficient=ignore default=die] %[2]s fallback
auth optional pam_echo.so touch the key
auth requisite pam_debug.so auth=%[3]s
auth requisite %[2]s factor_passed
`, m.PasswordModule(), m.Module(), result)))
}

func ranFactor(outcome rig.Outcome) bool { return slices.Contains(outcome.Said, "touch the key") }

func TestDoubtHandsOverToAnotherFactor(t *testing.T) {
	m := enrolled(t)
	m.withFactor("auth_err")
	if ranFactor(m.expect(rig.Success, console(), m.owner)) || ranFactor(m.expect(rig.Success, rig.Console("bob"), nil)) {
		t.Error("the factor was asked for with no doubt")
	}
	for range 10 {
		m.expect(rig.AuthError, console(), m.impostor, "touch the key")
	}
	m.expectState("locked")

	m.withFactor("success")
	entries := m.status().Entries
	m.expect(rig.Success, console(), m.impostor, "touch the key")
	if m.expectReason("other-factor"); m.status().Entries != entries {
		t.Error("someone who passed by the factor was learned")
	}
	if ranFactor(m.expect(rig.Success, console(), m.owner)) {
		t.Error("the factor did not clear the rejections")
	}
}

func TestUnlocksByTheFactorAtALockerNeverLockTheAccount(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.withFactor("success")
	for range 15 {
		m.expect(rig.Success, locker(), m.impostor, "touch the key")
	}
	if m.expectState("enforced"); m.reportOn("alice").Refused != 0 {
		t.Errorf("the report has %+v", m.reportOn("alice"))
	}
	if said := strings.Join(m.expect(rig.Success, console(), m.owner).Said, ""); strings.Contains(said, "someone knows") {
		t.Errorf("she is warned of her own unlocks: %s", said)
	}
}

func TestAnOwnerWhoLostTheFactorCanGiveACode(t *testing.T) {
	m := enrolled(t)
	m.withFactor("auth_err")
	m.expect(rig.AuthError, console(), m.impostor)
	m.expect(rig.AuthError, console(), m.impostor)
	if ranFactor(m.expect(rig.Success, answering(console(), m.codes[0]), m.impostor)) {
		t.Error("the factor was asked for after a code")
	}
}

func TestOnlyDoubtIsHandedOver(t *testing.T) {
	m := enrolled(t)
	m.withFactor("success")
	m.must(m.Configure(`remote = "deny"`))
	denied := m.expect(rig.AuthError, overSSH(m.owner), nil)
	m.Stop(syscall.SIGTERM)
	if ranFactor(denied) || ranFactor(m.expect(rig.Unavailable, console(), m.owner)) {
		t.Error("the factor was reached")
	}
}

func TestOnlyRootIsBelievedAboutAFactor(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.withFactor("success")
	if outcome := m.expect(rig.Success, locker(), m.impostor, "touch the key"); m.status().Rejections != 1 {
		t.Errorf("%d rejections stand after %+v", m.status().Rejections, outcome)
	}
	// Nor does the second line count where nothing was handed over.
	factors := strings.Count(m.Journal(), "other-factor")
	m.must(m.Service("login", "auth requisite "+m.PasswordModule()+" neutral\nauth required "+m.Module()+" factor_passed"))
	if m.expect(rig.Ignored, console(), nil); strings.Count(m.Journal(), "other-factor") > factors {
		t.Error("a factor was recorded")
	}
}
