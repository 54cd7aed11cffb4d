package login

import (
	"slices"
	"testing"

	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/conversation"
	"keyrhythm/policy"
	"keyrhythm/profile"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

func TestTheTypingOfALockedAccountIsWiped(t *testing.T) {
	entry := simulate.Owner(10).Type()
	a := &attempt{
		conn: &conversation.Conn{}, caller: &caller.Caller{Terminal: true}, password: []byte("orbit7Tree"),
		firstLine: conversation.Line{Entry: entry},
	}
	u := &accounts.Unsealed{Secret: &profile.Secret{}}
	e := a.evidence(nil, u)
	facts := policy.Facts{Profile: &u.Profile, SealOpened: true, Streaks: policy.Streaks{policy.Terminal: {Locked: true}}}
	if d := a.login.Decide(policy.Progress{}, facts, e); d.Reason != policy.Locked || len(e.Samples) != 1 {
		t.Fatalf("%+v from %+v", d, e)
	}
	if a.wipe(); slices.ContainsFunc(entry, func(key rhythm.Key) bool { return key != rhythm.Key{} }) {
		t.Errorf("these times are left: %v", entry)
	}
}
