//go:build linux

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/internal/wire"
	"keyrhythm/rhythm"
)

func TestTheThirdRejectionSaysWhyAndOffersACode(t *testing.T) {
	m := enrolled(t)
	for range 2 {
		if outcome := m.expect(rig.AuthError, console(), m.impostor); len(outcome.Said)+len(outcome.Asked) > 0 {
			t.Fatalf("unlike a wrong password: %+v", outcome)
		}
	}
	outcome := m.expect(rig.AuthError, console(), m.impostor, "not the way you usually type")
	if len(outcome.Asked) != 1 || !strings.Contains(outcome.Asked[0], "Recovery code") {
		t.Errorf("asked %q", outcome.Asked)
	}
}

func TestACodeServesOnce(t *testing.T) {
	m := enrolled(t)
	m.expect(rig.Success, answering(console(), m.codes[0]), nil, "7 left")
	m.must(m.Restart())
	m.expect(rig.AuthError, answering(console(), m.codes[0]), nil, "not an unused recovery code")
	m.expect(rig.Success, answering(console(), " "+strings.ToUpper(strings.ReplaceAll(m.codes[1], "-", " "))), nil, "6 left")
}

// No module ahead of ours checks the password, as after a fingerprint.
func TestACodeNeedsThePassword(t *testing.T) {
	m := enrolled(t)
	m.must(m.Service("login", "auth required pam_permit.so\nauth required "+m.Module()))
	m.expect(rig.AuthError, answering(withPassword(console(), "not it at all"), m.codes[0]), nil, "not the password")
	m.expectReason("wrong-password")
	m.expect(rig.Success, answering(console(), m.codes[0]), nil, "7 left")
}

func TestAHurtHandIsRetrainedOnTheSpot(t *testing.T) {
	m := enrolled(t)
	for range 40 {
		m.expect(rig.Success, console(), m.owner)
	}
	hurt := m.impostor
	m.expect(rig.AuthError, console(), hurt)
	m.expect(rig.AuthError, console(), hurt)
	m.expect(rig.Success, m.retraining(console(), m.codes[0], hurt), hurt)
	for _, who := range []typist{hurt, m.owner} {
		m.expect(rig.Success, console(), who)
		m.expectReason("match")
	}
	m.expect(rig.AuthError, overSSH(hurt), nil)
	if entries := m.status().Entries; entries != 62 {
		t.Errorf("%d entries, want the 50 from before and 12 since", entries)
	}
}

func TestRetrainingIsTakenUpWhereItStopped(t *testing.T) {
	m := enrolled(t)
	hurt, typed := m.impostor, 0
	call := m.retraining(console(), m.codes[0], func() rhythm.Entry { typed++; return hurt() })
	answer := call.Answer
	call.Answer = func(prompt string) string {
		if typed == 3 {
			return ""
		}
		return answer(prompt)
	}
	m.expect(rig.Success, call, nil)
	m.expect(rig.AuthError, console(), hurt) // three entries are not relied on
	outcome := m.expect(rig.Success, m.retraining(console(), m.codes[1], hurt), nil)
	if asked := strings.Join(outcome.Asked, ""); strings.Contains(asked, "Entry 3 of") || !strings.Contains(asked, "Entry 4 of") {
		t.Errorf("asked %q", outcome.Asked)
	}
	m.expect(rig.Success, console(), hurt)
}

func TestAConsoleLoginCanUnlockTheScreenOnce(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	stubborn := func() rig.Call { return answering(locker(), rig.Password) }
	m.expect(rig.AuthError, stubborn(), nil, "Ctrl-Alt-F3")
	m.expect(rig.Success, answering(console(), m.codes[0]), nil)
	m.expect(rig.AuthError, stubborn(), nil) // it was not asked for

	m.expect(rig.Success, answering(console(), "yes"), m.owner, "Is your screen locked")
	entries := m.status().Entries
	m.expect(rig.AuthError, sudo(), m.impostor)
	m.expect(rig.AuthError, console(), m.impostor)
	m.expect(rig.Success, stubborn(), m.impostor)
	m.expect(rig.AuthError, stubborn(), m.impostor)
	if status := m.status(); status.Entries != entries || status.Rejections != 3 {
		t.Errorf("the unlock taught or cleared something: %+v", status.Summary)
	}

	m.must(m.StepClock(0))
	m.expect(rig.Success, answering(console(), m.codes[1], "yes"), nil)
	m.must(m.StepClock(121 * time.Second))
	m.expect(rig.AuthError, stubborn(), nil)
}

func TestAnEscrowCodeAdmitsOneLoginAndNoCommand(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.cliFails(rig.Alice, "only root can", "recovery", "--escrow")
	var escrow wire.Codes
	m.must(json.Unmarshal([]byte(m.cli("recovery", "alice", "--escrow", "--json")), &escrow))
	s := m.sit(rig.Alice, "delete")
	s.enter("Password for alice: ", rig.Password, nil)
	s.enter("Recovery code", escrow.Codes[0], nil)
	s.ends(false, "nothing was changed")
	change := m.passwd(newPassword, nil)
	m.expect(rig.AuthError, answering(change, escrow.Codes[0]), nil, "not an unused")

	m.expect(rig.Success, answering(console(), escrow.Codes[0]), nil)
	m.expect(rig.AuthError, answering(console(), escrow.Codes[0]), nil, "not an unused")
	if status := m.status(); status.CodesLeft != 8 || status.EscrowLeft != 7 || !strings.Contains(m.Journal(), `by="escrow-code"`) {
		t.Errorf("%d of her codes and %d of the helpdesk's are left", status.CodesLeft, status.EscrowLeft)
	}
}

func TestWrongCodesHaveTheirOwnLimit(t *testing.T) {
	m := enrolled(t)
	for range 8 { // the password is no try at a code
		m.expect(rig.AuthError, answering(rig.SSH("alice"), rig.Password), nil, "keyrhythm ssh")
	}
	for range 5 {
		m.expect(rig.AuthError, answering(rig.SSH("alice"), "aaaa-bbbb-cccc-dddd"), nil, "not an unused")
	}
	m.expect(rig.AuthError, answering(rig.SSH("alice"), m.codes[0]), nil, "too many wrong recovery codes")
	m.expect(rig.Success, answering(console(), m.codes[0]), nil)
}

func TestAnOwnerWithNoCodesIsToldOfAGrant(t *testing.T) {
	m := enrolled(t)
	for _, code := range m.codes {
		m.expect(rig.Success, answering(console(), code), nil)
	}
	m.expect(rig.AuthError, console(), nil, "keyrhythm grant")
}

func TestNewCodesReplaceTheOld(t *testing.T) {
	m := enrolled(t)
	var fresh wire.Codes
	m.must(json.Unmarshal([]byte(m.cli("recovery", "alice", "--json")), &fresh))
	m.expect(rig.AuthError, answering(console(), m.codes[0]), nil)
	m.expect(rig.Success, answering(console(), fresh.Codes[7]), nil)
}

func TestAGrantServesOneLogin(t *testing.T) {
	m := enrolled(t)
	m.lockOut()
	m.cli("grant", "alice")
	m.expect(rig.Success, console(), nil)
	m.expect(rig.AuthError, console(), m.impostor)
	m.expect(rig.AuthError, console(), nil)
}

func TestARenamedAccountStaysEnrolled(t *testing.T) {
	for _, way := range []string{"code", "unlock"} {
		t.Run(way, func(t *testing.T) {
			m := enrolled(t)
			m.must(m.SetAccounts(rig.Root, client.Account{Name: "alicia", UID: rig.Alice.UID}))
			m.must(m.SetPassword("alicia", rig.Password))
			renamed := rig.Console("alicia")
			m.expect(rig.AuthError, renamed, m.owner, "name or uid has changed")
			if way == "code" {
				m.expect(rig.Success, answering(renamed, m.codes[0]), nil)
			} else {
				m.cli("unlock", "alicia")
			}
			m.must(m.Restart())
			m.expect(rig.Success, renamed, m.owner)
			m.expect(rig.AuthError, renamed, m.impostor)
			m.expect(rig.Success, answering(renamed, m.codes[1]), nil)
			if list := m.cli("list"); strings.Contains(list, "alice") || !strings.Contains(list, "alicia") {
				t.Errorf("list:\n%s", list)
			}
		})
	}
}
