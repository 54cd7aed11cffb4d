//go:build linux

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"keyrhythm/cli/client"
	"keyrhythm/cli/terminal/terminaltest"
	"keyrhythm/e2e/rig"
)

// seat is a person running the real CLI in a terminal, at the machine's keyboard.
type seat struct {
	*terminaltest.Session
	m *machine
}

func (m *machine) sit(as client.Account, args ...string) seat {
	return seat{terminaltest.Start(m.t, m.CLI(as, args...)), m}
}

// enter types text at a prompt, so that both the keyboard and the terminal see it.
func (s seat) enter(prompt, text string, who typist) {
	s.m.t.Helper()
	s.Expect(prompt)
	if who != nil {
		s.m.must(s.m.Keyboard.Type(text, who()))
	}
	s.Send(text + "\r")
}

func (s seat) enterAll(from int, who typist) {
	s.m.t.Helper()
	for i := from; i <= 10; i++ {
		s.enter(fmt.Sprintf("Entry %d of 10: ", i), rig.Password, who)
	}
}

func (s seat) ends(success bool, showing string) string {
	s.m.t.Helper()
	screen, state := s.Wait()
	if state.Success() != success || !strings.Contains(screen, showing) || strings.Contains(screen, rig.Password) {
		s.m.t.Fatalf("%v, want success %t showing %q and no password:\n%s", state, success, showing, screen)
	}
	return screen
}

func (m *machine) enrollAlone() {
	owner := peopleAt(m).theOwner(rig.Password)
	owner.enrolls(rig.Alice)
	owner.saw("on trial")
}

func TestEnrollThroughTheCLI(t *testing.T) {
	m := newMachine(t)
	s := m.sit(rig.Root, "enroll", "alice")
	s.enter("Password for alice: ", rig.Password, nil)
	s.enter("[..........] Entry 1 of 10: ", rig.Password, m.owner)
	s.enter("[#.........] Entry 2 of 10: ", "orbit7Walnot", m.owner)
	s.Expect("That was not the password")
	s.enter("Entry 2 of 10: ", rig.Password, nil)
	s.Expect("not seen at the keyboard")
	s.enterAll(2, m.owner)
	s.enter("Phrase 1 of 5: ", "", nil)
	codes := regexp.MustCompile(`\w{4}(-\w{4}){3}`).FindAllString(s.ends(true, "alice is enrolled: enforced"), -1)

	m.expect(rig.Success, console(), m.owner)
	m.expect(rig.AuthError, console(), m.impostor)
	m.expect(rig.Success, answering(console(), codes[7]), nil)
}

func TestAFailedEnrollmentStoresNothing(t *testing.T) {
	m := newMachine(t)
	s := m.sit(rig.Root, "enroll", "alice")
	s.enter("Password for alice: ", "not the password", nil)
	s.ends(false, "the password was not accepted")

	s = m.sit(rig.Root, "enroll", "alice")
	s.enter("Password for alice: ", rig.Password, nil)
	s.enter("Entry 1 of 10: ", rig.Password, m.owner)
	s.Expect("Entry 2 of 10: ")
	s.Send("\x03")
	s.ends(false, "interrupted")

	m.must(m.SetPassword("alice", "short"))
	s = m.sit(rig.Root, "enroll", "alice")
	s.enter("Password for alice: ", "short", nil)
	s.ends(false, "6 to 64 characters")

	m.must(m.Service(client.Service, "auth required pam_permit.so"))
	s = m.sit(rig.Root, "enroll", "alice")
	s.enter("Password for alice: ", "anything at all", nil)
	s.ends(false, "without asking for the password")

	m.cliFails(rig.Root, "alice is not enrolled", "status", "alice")
}

func TestAnEnrollmentMadeAloneWaitsForARealLogin(t *testing.T) {
	needRoot(t)
	m := newMachine(t)
	m.enrollAlone()
	m.observe(console(), m.impostor)
	m.observe(locker(), m.owner)
	if state := m.status().State; state != "trial" {
		t.Fatalf("the account is %s", state)
	}
	m.observe(console(), m.owner)
	m.expect(rig.AuthError, console(), m.impostor)
}

func TestAFalseEnrollmentLocksNobodyOut(t *testing.T) {
	needRoot(t)
	m := newMachine(t)
	m.enrollAlone()
	m.must(m.SetPassword("alice", "real7Walnuts")) // as if the enrolled one had been made up
	m.observe(withPassword(console(), "real7Walnuts"), m.owner)
	m.observe(withPassword(console(), "real7Walnuts"), m.owner)
	m.sit(rig.Alice, "delete").ends(true, "no longer enrolled")
}

func TestPasswdDoesNotMakeAFalseEnrollmentTrue(t *testing.T) {
	needRoot(t)
	m := newMachine(t)
	m.enrollAlone()
	m.must(m.SetPassword("alice", "real7Walnuts"))
	m.expect(rig.Success, withPassword(m.passwd(newPassword, m.owner), "real7Walnuts"), nil)
	m.must(m.Settle())
	m.observe(withPassword(console(), newPassword), m.owner)
	m.expectState("trial")
}

func TestChangingAProfileNeedsWhatALoginNeeds(t *testing.T) {
	needRoot(t)
	for _, args := range [][]string{{"delete"}, {"pause", "--for", "1d"}, {"recovery"}, {"enroll", "--no-phrase"}, {"enroll", "--add"}} {
		t.Run(strings.Join(args, " "), func(t *testing.T) {
			m := enrolled(t)
			s := m.sit(rig.Alice, args...)
			s.enter("Password for alice: ", rig.Password, m.impostor)
			s.enter("Recovery code", "", nil)
			s.ends(false, "nothing was changed")

			s = m.sit(rig.Alice, args...)
			s.enter("Password for alice: ", rig.Password, nil)   // pasted
			if args[0] == "enroll" && args[1] == "--no-phrase" { // the CLI itself took that one, to have PAM check it
				s.enter(again, rig.Password, nil)
			}
			s.enter("Recovery code", "", nil)
			s.ends(false, "nothing was changed")
			if status := m.status(); status.State != "enforced" || status.Rejections != 2 {
				t.Fatalf("status: %+v", status.Summary)
			}

			m.cli("unlock", "alice")
			s = m.sit(rig.Alice, args...)
			s.enter("Password for alice: ", rig.Password, m.owner)
			if args[0] == "enroll" {
				s.enterAll(1, m.owner)
			}
			s.ends(true, "")
		})
	}
}

func TestAPauseIsNoWayToDelete(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.cli("pause", "alice", "--for", "1d")
	s := m.sit(rig.Alice, "delete")
	s.enter("Password for alice: ", rig.Password, m.impostor)
	s.enter("Recovery code", "", nil)
	s.ends(false, "nothing was changed")
}

func TestUnderSudoTheDefaultAccountIsTheCallers(t *testing.T) {
	needRoot(t)
	status := enrolled(t).CLI(rig.Root, "status")
	status.Env = append(status.Env, "SUDO_USER=alice")
	if output, err := status.Output(); err != nil || !strings.HasPrefix(string(output), "alice") {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestSelfServiceCanBeTurnedOff(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.Configure("self_service = false"))
	m.cliFails(rig.Alice, "only root can delete", "delete")
	m.cliFails(rig.Alice, "only root can pause", "pause", "--for", "1h")
	s := m.sit(rig.Alice, "enroll")
	s.enter("Password for alice: ", rig.Password, m.owner)
	s.ends(false, "only root can replace")
	m.cli("delete", "alice")
}

func TestTestShowsTheVerdictAndLearnsNothing(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	try := func(as client.Account, who typist, accepted bool, showing string) {
		s := m.sit(as, "test", "alice")
		s.enter("Password for alice: ", rig.Password, who)
		s.ends(accepted, showing)
	}
	try(rig.Alice, m.owner, true, "accepted")
	try(rig.Root, m.impostor, false, "rejected")
	try(rig.Alice, m.impostor, false, "threshold")
	if status := m.status(); status.Entries != 10 || status.Rejections != 1 {
		t.Errorf("status: %+v", status.Summary)
	}
}

func TestOneUserLearnsNothingOfAnother(t *testing.T) {
	needRoot(t)
	m := newMachine(t)
	ask := func() (answers string) {
		for _, command := range []string{"status", "log", "test", "delete", "recovery", "enroll", "resume", "unlock", "grant", "export"} {
			answers += m.cliFails(rig.Bob, "only root can", command, "alice")
		}
		for _, command := range []string{"list", "log"} {
			output, _ := m.CLI(rig.Bob, command).CombinedOutput()
			answers += string(output)
		}
		return answers
	}
	before := ask()
	m.enroll()
	m.expect(rig.Success, console(), m.owner)
	if after := ask(); after != before {
		t.Errorf("before alice enrolled:\n%s\nafter:\n%s", before, after)
	}
}
