package policy_test

import (
	"math"
	"slices"
	"testing"

	"keyrhythm/detector"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
	"keyrhythm/rhythm/simulate"
)

type failer interface {
	Fatalf(format string, args ...any)
}

func encode(t failer, history *policy.History) []byte {
	data, err := history.AppendBinary(nil)
	if err != nil {
		t.Fatalf("encoding: %v", err)
	}
	return data
}

func decode(t failer, data []byte) *policy.History {
	var history policy.History
	if err := history.UnmarshalBinary(data); err != nil {
		t.Fatalf("decoding: %v", err)
	}
	return &history
}

func password(length int) []rune { return slices.Repeat([]rune("pässword"), 8)[:length] }

func TestNeitherSizeNorCountShowsThePasswordsLength(t *testing.T) {
	p := named("euclidean") // it has nothing to tune, and a tuning is stored at a fixed size
	for _, n := range []int{0, 1, 10, 50, 51, 120, 200, 230} {
		var first [4]int
		for length := rhythm.MinLength; length <= rhythm.MaxLength; length++ {
			owner := simulate.Owner(length)
			history := decode(t, encode(t, enrolled(p, policy.Keyboard, owner, n)))
			carried := history.CarryOver(password(length), password(length))
			shown := [4]int{history.Len(), len(encode(t, history)), len(encode(t, &carried))}
			p.Learn(history, policy.Keyboard, owner.Type())
			shown[3] = history.Len()
			if length == rhythm.MinLength {
				first = shown
			}
			if shown != first || shown[0] != min(n, policy.MaxHistory) || shown[1] > 15_000 {
				t.Fatalf("%d entries of %d keys show %v, and of the shortest password %v", n, length, shown, first)
			}
		}
	}
}

func TestEncodingKeepsTheVerdict(t *testing.T) {
	for _, name := range detector.Names() {
		p, owner := named(name), simulate.Owner(9)
		full := enrolled(p, policy.Keyboard, owner, 30)
		p.Learn(full, policy.Keyboard, withoutGaps(owner.Type(), 3))
		carried := full.CarryOver(password(9), password(9))
		p.Learn(&carried, policy.Keyboard, owner.Type())
		for _, history := range []*policy.History{full, &carried} {
			entry := owner.Type()
			before := p.Judge(history, policy.Streak{}, entry, policy.Keyboard)
			after := p.Judge(decode(t, encode(t, history)), policy.Streak{}, entry, policy.Keyboard)
			if math.Abs(before.Score-after.Score) > 0.05 {
				t.Errorf("%s: %+v became %+v", name, before, after)
			}
		}
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	history := enrolled(named("pnn"), policy.Keyboard, simulate.Owner(6), 5)
	carried := history.CarryOver(password(6), password(7))
	f.Add(encode(f, &policy.History{}))
	f.Add(encode(f, history))
	f.Add(encode(f, &carried))
	f.Fuzz(func(t *testing.T, data []byte) {
		var history policy.History
		if history.UnmarshalBinary(data) != nil {
			return
		}
		for _, name := range detector.Names() {
			for _, length := range []int{6, 7} {
				if verdict := named(name).Judge(&history, policy.Streak{}, simulate.Owner(length).Type(), policy.Keyboard); !finite(verdict) {
					t.Fatalf("%s: %+v", name, verdict)
				}
			}
		}
		if again := decode(t, encode(t, &history)); again.Len() != history.Len() {
			t.Fatalf("%d entries became %d", history.Len(), again.Len())
		}
	})
}

func TestTruncatedHistoryIsRefused(t *testing.T) {
	data := encode(t, enrolled(standard(), policy.Keyboard, simulate.Owner(8), 3))
	for size := range data {
		if new(policy.History).UnmarshalBinary(data[:size]) == nil {
			t.Fatalf("%d of %d bytes were accepted", size, len(data))
		}
	}
}

func TestLearnIgnoresAnotherLength(t *testing.T) {
	p := standard()
	history := enrolled(p, policy.Keyboard, simulate.Owner(8), 3)
	p.Learn(history, policy.Keyboard, simulate.Owner(9).Type(), nil)
	p.Learn(history, policy.Keyboard, simulate.Owner(9).Type())
	if history.Len() != 3 {
		t.Errorf("the history holds %d entries", history.Len())
	}
}

func TestCarryOver(t *testing.T) {
	old := []rune("abcdefghij")
	for name, changed := range map[string][]rune{"one key added": []rune("abcdefghij7"), "nothing shared": []rune("0123456789+=")} {
		t.Run(name, func(t *testing.T) {
			p, owner := standard(), simulate.Owner(len(changed))
			history := new(enrolled(p, policy.Keyboard, simulate.Owner(len(old)), 40).CarryOver(old, changed))
			for n := range policy.EnrollmentSize {
				assertLockedOut(t, p, history, policy.Keyboard, simulate.Impostor(len(changed)))
				entry := owner.Type()
				verdict := p.Judge(history, policy.Streak{}, entry, policy.Keyboard)
				if sure := n >= 2 || changed[0] == old[0]; history.Len() != n || verdict.Reason == policy.TooLittle || sure && !verdict.Accepted() {
					t.Errorf("after %d entries Len is %d and the verdict %+v", n, history.Len(), verdict)
				}
				p.Learn(history, policy.Keyboard, entry)
			}
			var fresh policy.History
			p.Learn(&fresh, policy.Keyboard, history.Entries...)
			if !slices.Equal(encode(t, history), encode(t, &fresh)) {
				t.Error("carried statistics outlasted a full enrollment")
			}
		})
	}
}

func TestCarryOverFollowsKeysToTheirNewPlaces(t *testing.T) {
	p, owner := standard(), simulate.Owner(10)
	history := enrolled(p, policy.Keyboard, owner, 40).CarryOver([]rune("abcdefghij"), []rune("fghijabcde"))
	entry := owner.Type()
	moved := slices.Concat(entry[5:10], entry[:5], entry[10:])
	follows, stays := p.Judge(&history, policy.Streak{}, moved, policy.Keyboard), p.Judge(&history, policy.Streak{}, entry, policy.Keyboard)
	if !follows.Accepted() || stays.Accepted() {
		t.Errorf("rhythm that follows the keys: %+v; that stays in place: %+v", follows, stays)
	}
}

func TestCarryOverNeedsTheHistorysPassword(t *testing.T) {
	p := standard()
	history := enrolled(p, policy.Keyboard, simulate.Owner(10), 10).CarryOver(password(9), password(10))
	if verdict := p.Judge(&history, policy.Streak{}, simulate.Owner(10).Type(), policy.Keyboard); verdict.Reason != policy.TooLittle {
		t.Errorf("%+v", verdict)
	}
}

func TestWipeOverwritesTheTimings(t *testing.T) {
	history := enrolled(standard(), policy.Keyboard, simulate.Owner(8), 3)
	entry := history.Entries[1]
	if history.Wipe(); history.Positions() != 0 || !slices.Equal(entry, make(rhythm.Entry, 9)) {
		t.Errorf("%v is left", entry)
	}
}
