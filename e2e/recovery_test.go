//go:build linux

package e2e

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/internal/wire"
)

func TestTheFirstRejectionSaysWhyAndOffersACode(t *testing.T) {
	m := enrolled(t)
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

func TestAHurtHandIsLearnedBesideALongHistory(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	for range 40 {
		m.expect(rig.Success, console(), m.owner)
	}
	hurt := m.impostor
	m.expect(rig.AuthError, console(), hurt)
	m.expect(rig.AuthError, console(), hurt)
	m.addsHistory(m.codes[0], m.atKeyboard(rig.Password, hurt))
	for _, who := range []typist{hurt, m.owner} {
		m.expect(rig.Success, console(), who)
		m.expectReason("match")
	}
	m.expect(rig.AuthError, overSSH(hurt), nil)
	if entries := m.status().Entries; entries != 62 {
		t.Errorf("%d entries, want the 50 from before and 12 since", entries)
	}
}

func TestAConsoleLoginUnlocksNoOtherScreen(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	stubborn := func() rig.Call { return answering(locker(), rig.Password) }
	m.expect(rig.AuthError, stubborn(), nil, "Ctrl-Alt-F3", "loginctl unlock-session")
	if outcome := m.expect(rig.Success, answering(console(), m.codes[0], "yes"), nil); len(outcome.Asked) != 1 {
		t.Errorf("asked %q", outcome.Asked)
	}
	m.expect(rig.AuthError, stubborn(), m.impostor)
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

// renameAlice gives her uid to another name.
func (m *machine) renameAlice(name, password string) {
	m.must(errors.Join(m.SetAccounts(rig.Root, client.Account{Name: name, UID: rig.Alice.UID}), m.SetPassword(name, password), m.Restart()))
}

func TestARenamedAccountStaysEnrolled(t *testing.T) {
	m := enrolled(t)
	m.renameAlice("alicia", rig.Password)
	renamed := rig.Console("alicia")
	m.expect(rig.AuthError, renamed, m.impostor)
	m.must(m.Restart())
	m.expect(rig.Success, renamed, m.owner)
	m.expect(rig.AuthError, renamed, m.impostor)
	m.expect(rig.Success, answering(renamed, m.codes[1]), nil)
	if list := m.cli("list"); strings.Contains(list, "alice") || !strings.Contains(list, "alicia") {
		t.Errorf("list:\n%s", list)
	}
}

func TestWhoeverIsGivenADeletedUsersUIDIsANewPerson(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	p.renameAlice("carol", unrelatedPassword)
	carol := client.Account{Name: "carol", UID: rig.Alice.UID}
	expectUntouched := func() {
		t.Helper()
		unlock := locker()
		unlock.User = "carol"
		for _, call := range []rig.Call{rig.Console("carol"), unlock} {
			if outcome := p.expect(rig.Ignored, withPassword(call, unrelatedPassword), nil); len(outcome.Said)+len(outcome.Asked) > 0 {
				t.Fatalf("carol met %+v", outcome)
			}
		}
	}
	expectUntouched()
	p.cliFails(rig.Root, "keyrhythm delete alice", "unlock", "carol")
	p.cliFails(carol, "keyrhythm delete alice", "status")
	expectUntouched()
	if report, _ := p.CLI(rig.Root, "doctor").Output(); !strings.Contains(string(report), "[orphan:alice]") {
		t.Errorf("doctor:\n%s", report)
	}
	p.cli("delete", "alice")
	p.cliFails(carol, "carol is not enrolled", "status")
}
