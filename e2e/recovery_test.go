//go:build linux

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/internal/wire"
)

func TestTheThirdRejectionSaysWhyAndOffersACode(t *testing.T) {
	m := enrolled(t)
	for range 2 {
		if outcome := m.expect(rig.AuthError, console(), m.impostor); len(outcome.Said)+len(outcome.Asked) > 0 {
			t.Fatalf("unlike a wrong password: %+v", outcome)
		}
	}
	outcome := m.expect(rig.AuthError, console(), m.impostor, "not the way it was typed")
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

func TestACodeNeedsThePassword(t *testing.T) {
	m := enrolled(t)
	m.expect(rig.AuthError, answering(withPassword(console(), "not it at all"), m.codes[0]), nil)
	if left := m.status().CodesLeft; left != 8 {
		t.Errorf("%d codes left", left)
	}
}

func TestAHurtHandIsRelearned(t *testing.T) {
	m := enrolled(t)
	for range 40 {
		m.expect(rig.Success, console(), m.owner)
	}
	hurt := m.impostor
	m.expect(rig.AuthError, console(), hurt)
	m.expect(rig.AuthError, console(), hurt)
	m.expect(rig.Success, answering(console(), m.codes[0]), hurt)
	for range 10 {
		m.expect(rig.Success, console(), hurt)
	}
	m.must(m.Restart()) // which ends the period
	m.expect(rig.Success, console(), hurt)
	m.expectReason("match")
}

func TestRelearningStaysWhereTheCodeWasGiven(t *testing.T) {
	m := enrolled(t)
	m.expect(rig.Success, answering(console(), m.codes[0]), nil)
	m.expect(rig.AuthError, overSSH(m.impostor), nil)
	m.expect(rig.AuthError, console(), nil) // and it still takes typing

	m.must(m.Restart())
	m.expect(rig.Success, answering(rig.SSH("alice"), m.codes[1]), nil)
	elsewhere := overSSH(m.impostor)
	elsewhere.RemoteHost = "192.0.2.99"
	m.expect(rig.AuthError, elsewhere, nil)
	m.expect(rig.AuthError, console(), m.impostor)
	m.expect(rig.Success, overSSH(m.impostor), nil)
}

func TestACodeOnAnotherConsoleOpensALocker(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	stubborn := answering(locker(), rig.Password)
	m.expect(rig.AuthError, stubborn, nil)
	m.expect(rig.Success, answering(console(), m.codes[0]), nil)
	for range 10 {
		m.expect(rig.Success, locker(), nil)
	}
	m.expect(rig.AuthError, locker(), nil)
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
	m.must(m.Restart())
	m.forgetKeys()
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
