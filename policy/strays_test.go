package policy_test

import (
	"slices"
	"testing"

	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

func TestAStrangersOwnKeysAreDroppedWithHisEntries(t *testing.T) {
	var profile policy.Profile
	p, owner, stranger := standard(), simulate.Owner(10), simulate.Impostor(10)
	observe := func(who *simulate.Typist, key uint16, times int) {
		for range times {
			p.Observe(&profile, []policy.Sample{{Entry: who.Type(), Keys: []uint16{key}}})
		}
	}
	observe(stranger, 1, 6)
	observe(stranger, 2, 12)
	observe(owner, 1, 40)
	p.DropStrays(&profile)
	for _, key := range []uint16{1, 2} {
		if verdict := p.ObservePasses(&profile, []policy.Sample{{Entry: stranger.Type(), Keys: []uint16{key}}}); verdict != nil && verdict.Accepted() {
			t.Errorf("the stranger passes on key %d", key)
		}
	}
	if variants := profile[policy.Password]; len(variants) != 1 || variants[0].History.Len() != 40 {
		t.Errorf("%d histories are left, the first with %d entries", len(variants), variants[0].History.Len())
	}
}

// docs/accuracy.md gives the figures that this logs.
func TestStraysOnRecordedTyping(t *testing.T) {
	const logins, later = 30, 10
	p, people := standard(), recordedPeople(t)
	var owners, strangers [2]int // first tries that pass, before and after
	for i := range people {
		row := func(person, login int) policy.Sample {
			entry := people[person%len(people)].Rows[200+5*login].Entry
			return policy.Sample{Entry: append(slices.Clone(entry[:10]), rhythm.Blank(1)...)}
		}
		var profile policy.Profile
		for login := range logins {
			if p.Observe(&profile, []policy.Sample{row(i, login)}); login == logins/2 {
				p.Observe(&profile, []policy.Sample{row(i+1, login)})
			}
		}
		for stage := range 2 {
			for login := logins; login < logins+later; login++ {
				if p.JudgeAlone(&profile, row(i, login)).Accepted() {
					owners[stage]++
				}
				if p.JudgeAlone(&profile, row(i+1, login)).Accepted() {
					strangers[stage]++
				}
			}
			p.DropStrays(&profile)
		}
	}
	t.Logf("of %d first tries, the owners pass %d and the strangers %d; with strays dropped, %d and %d", later*len(people), owners[0], strangers[0], owners[1], strangers[1])
	if strangers[1]*2 > strangers[0] || owners[1]*10 < owners[0]*8 {
		t.Error("that should halve the strangers' passes, and cost the owners under a fifth of theirs")
	}
}
