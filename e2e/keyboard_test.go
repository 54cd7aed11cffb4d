//go:build linux

package e2e

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"keyrhythm/cli/client"
	"keyrhythm/e2e/rig"
	"keyrhythm/e2e/rig/keyboard"
	"keyrhythm/internal/wire"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

func (m *machine) plug(name string) *keyboard.Keyboard {
	m.t.Helper()
	plugged, err := keyboard.Plug(filepath.Join(m.Root.Input(), name))
	m.must(err)
	m.t.Cleanup(func() { _ = plugged.Unplug() })
	m.eventually("hot-plug", func() bool {
		health, _ := client.Health(m.Root)
		return slices.Contains(health.Keyboards, name)
	})
	return plugged
}

func TestAnEntryServesOnceAndOnlyWhileFresh(t *testing.T) {
	m := enrolled(t)
	m.expect(rig.Success, console(), m.owner)
	m.expect(rig.AuthError, console(), nil, "no typing")
	m.must(m.Keyboard.Send(keyboard.Events(rig.Password+"\n", m.owner()), 6*time.Second))
	m.expect(rig.AuthError, console(), nil, "no typing")
}

func TestInjectedTypingIsRejected(t *testing.T) {
	m := enrolled(t)
	recorded := m.owner()
	m.expect(rig.Success, console(), always(recorded))
	for reason, entry := range map[string]rhythm.Entry{
		"replay": recorded, "paste": keyboard.Steady(len(recorded), 1, 2), "machine-regular": keyboard.Steady(len(recorded), 75, 150),
	} {
		m.expect(rig.AuthError, console(), always(entry))
		m.expectReason(reason)
		m.cli("unlock", "alice")
	}
}

func TestOtherCallersNeverCatchTheOwnersEntry(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.Keyboard.Type(rig.Password, m.owner()))
	for _, caller := range callers {
		if !caller.vouched {
			m.expect(rig.AuthError, caller.call(nil), nil)
		}
	}
	m.expect(rig.Success, console(), nil)

	m.must(m.SetSeat(rig.Bob.UID))
	m.expect(rig.AuthError, locker(), m.owner)
	m.expect(rig.AuthError, sudo(), m.owner)
}

func TestAPromptKeptOpenDoesNotKeepTheSeat(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	m.must(m.SetSeat(rig.Bob.UID))
	m.must(m.Service("su", "auth required pam_permit.so\nauth required "+m.Module()))
	m.expect(rig.AuthError, rig.Call{Service: "su", User: "alice", RealUID: rig.Bob.UID, Answer: func(string) string {
		m.must(m.SetSeat(rig.Alice.UID))
		m.must(m.Keyboard.Type(rig.Password, m.owner()))
		return rig.Password
	}}, nil)
	m.expect(rig.Success, locker(), nil)
}

func TestRootCallersThatAreLocal(t *testing.T) {
	needRoot(t)
	m := enrolled(t)
	greeter := rig.Call{Service: "sddm", User: "alice", Password: rig.Password}
	m.expect(rig.AuthError, greeter, m.owner)
	m.must(m.Write("/run/systemd/sessions/1", "CLASS=greeter\n"))
	m.expect(rig.Success, greeter, m.owner)

	polkit := rig.Call{Service: "polkit-1", User: "alice", RealUID: rig.Alice.UID, Password: rig.Password}
	m.expect(rig.Success, polkit, m.owner)
	m.must(m.SetSeat(rig.Bob.UID))
	m.expect(rig.AuthError, polkit, m.owner)
}

func TestEntriesAsPeopleTypeThem(t *testing.T) {
	m := enrolled(t)
	filler := rhythm.Key{Hold: 70, Gap: 200}
	for _, typed := range []struct {
		before, after string
		at            int
	}{
		{"", "", 0}, {"x\b", "\n", 4}, {"alice\t", "\n", 0}, {"  ", "", 0}, {"q\b", "\n", 12},
	} {
		text := rig.Password[:typed.at] + typed.before + rig.Password[typed.at:] + typed.after
		entry := slices.Insert(m.owner(), typed.at, slices.Repeat(rhythm.Entry{filler}, len(typed.before))...)
		m.must(m.Keyboard.Send(keyboard.Events(text, entry), 0))
		m.expect(rig.Success, console(), nil)
	}
}

// This thief has the owner's holds and some of her gaps, and hides the rest behind Backspace.
func TestBackspaceIsNoWayRound(t *testing.T) {
	m := enrolled(t)
	hiding := func(gaps int) wire.Decision {
		var text string
		var entry rhythm.Entry
		for i, key := range m.owner() {
			text, entry = text+(rig.Password + "\n")[i:i+1], append(entry, key)
			if i < gaps {
				text, entry = text+"x\b", append(entry, rhythm.Key{Hold: 50, Gap: 100}, rhythm.Key{Hold: 50, Gap: 100})
			}
		}
		m.must(m.Keyboard.Send(keyboard.Events(text, entry), 0))
		m.login(console(), nil)
		recent := m.status().Recent
		return recent[len(recent)-1]
	}
	// This detector's score is a mean, so a blank can raise it only by its price.
	m.must(m.Configure(`detector = "scaled-manhattan"`))
	if none, five := hiding(0), hiding(5); *five.Score-*none.Score < (*none.Threshold-*none.Score)/2 {
		t.Errorf("five blanks took the score from %.2f to %.2f, and the threshold is %.2f", *none.Score, *five.Score, *none.Threshold)
	}
	m.must(m.Configure(""))
	m.cli("unlock", "alice")
	if nearlyAll := hiding(11); nearlyAll.Reason != "too-little-evidence" {
		t.Errorf("with one gap left: %s", nearlyAll.Reason)
	}
}

func TestASpoiledEntryGivesARetry(t *testing.T) {
	m := enrolled(t)
	second := m.plug("event1")
	for _, spoil := range []func(){
		func() { m.must(second.Overflow()) },
		func() {
			m.must(second.Unplug())
			m.eventually("unplugging", func() bool { health, _ := client.Health(m.Root); return len(health.Keyboards) == 1 })
			second = m.plug("event1")
		},
	} {
		events := keyboard.Events(rig.Password+"\n", m.owner())
		m.must(second.Send(events[:10], 2*time.Second))
		spoil()
		m.must(second.Send(events[10:], 0))
		m.expect(rig.AuthError, console(), nil, "try again")
		if rejections := m.status().Rejections; rejections != 0 {
			t.Errorf("it counted: %d rejections", rejections)
		}
		m.expect(rig.Success, console(), m.owner)
	}
}

func TestANewKeyboardIsNamedAndCanBeAdded(t *testing.T) {
	m := enrolled(t)
	original, clumsy := m.Keyboard, m.impostor
	m.Keyboard = m.plug("event1")
	m.expect(rig.AuthError, console(), clumsy)
	m.expect(rig.AuthError, console(), clumsy)
	m.expect(rig.AuthError, console(), clumsy, "new keyboard")

	m.must(client.Do(m.Request(rig.Alice, wire.Command{Action: wire.ActionAdd}, m.atKeyboard(rig.Password, clumsy))))
	m.cli("unlock", "alice")
	m.expect(rig.Success, console(), clumsy)
	m.Keyboard = original
	m.expect(rig.Success, console(), m.owner)
	m.expect(rig.AuthError, console(), clumsy) // each keyboard has its own history
	if status := m.status(); !slices.Equal(status.Keyboards, []string{"event0", "event1"}) || status.Recent[0].Keyboard != "event1" {
		t.Errorf("keyboards %q, first decision %+v", status.Keyboards, status.Recent[0])
	}
}

func TestAnotherLayoutCanBeAdded(t *testing.T) {
	m := enrolled(t)
	const dvorak = "songk7<aplfk"
	inDvorak := func(want rig.Result, who typist) {
		t.Helper()
		m.must(m.Keyboard.Type(dvorak, who()))
		m.expect(want, console(), nil)
	}
	inDvorak(rig.AuthError, m.owner)
	person := m.atKeyboard(rig.Password, m.owner)
	person.Keys = dvorak
	m.must(client.Do(m.Request(rig.Alice, wire.Command{Action: wire.ActionAdd}, person)))
	inDvorak(rig.Success, m.owner)
	m.expect(rig.Success, console(), m.owner)
	inDvorak(rig.AuthError, m.impostor)
}

func TestDeadKeys(t *testing.T) {
	m := newMachine(t)
	const password, keys = "crème7brûlée", "cr`eme7br[ul'ee"
	owner := simulate.Owner(len(keys)).Type
	m.must(m.SetPassword("alice", password))
	_, err := m.Enroll(rig.Alice, rig.Person{Password: password, Keys: keys, Next: owner, Keyboard: m.Keyboard})
	m.must(err)

	m.must(m.Keyboard.Type(keys, owner()))
	m.expect(rig.Success, withPassword(console(), password), nil)
	m.must(m.Keyboard.Type(keys, simulate.Impostor(len(keys)).Type()))
	m.expect(rig.AuthError, withPassword(console(), password), nil)

	// A terminal sees nothing of a dead key, so the gap before it runs on to the letter.
	m.expect(rig.Success, withPassword(overSSH(func() rhythm.Entry {
		entry := owner()
		for _, dead := range []int{12, 9, 2} {
			entry[dead-1].Gap += entry[dead].Gap
			entry = slices.Delete(entry, dead, dead+1)
		}
		return entry
	}), password), nil)
}

func TestATryFromAnEarlierConversationIsNeverLearned(t *testing.T) {
	m := enrolled(t)
	for range 8 { // a streak that even the owner's try cannot make up for
		m.expect(rig.AuthError, console(), m.impostor)
	}
	m.expect(rig.AuthError, console(), m.owner)
	m.cli("unlock", "alice")
	if m.expect(rig.Success, console(), m.owner); m.status().Entries != 11 {
		t.Errorf("%d entries, want the 10 enrolled and the one that passed", m.status().Entries)
	}
}

func TestAThiefsTriesOnAnotherKeyboardBecomeNoHistory(t *testing.T) {
	needRoot(t)
	p := withPhrase(t)
	other := p.plug("event1")
	thiefTypes := func() { p.must(other.Type(rig.Password, p.thiefHands(rig.Password))) }
	call, tries := locker(), 1
	call.Answer = func(string) string {
		if tries++; tries <= 5 {
			thiefTypes()
			return rig.Password
		}
		p.must(p.Keyboard.Type(rig.Phrase, p.ownerHands(rig.Phrase))) // he has left, and she finds the prompt
		return rig.Phrase
	}
	thiefTypes()
	if p.expect(rig.Success, call, nil); p.status().Entries > 11 {
		t.Errorf("%d entries", p.status().Entries)
	}
	thiefTypes()
	p.expect(rig.AuthError, console(), nil)
}
