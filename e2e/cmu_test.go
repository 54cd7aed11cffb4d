//go:build linux

package e2e

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"testing"

	"keyrhythm/detector"
	"keyrhythm/e2e/rig"
	"keyrhythm/evaluate"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// TestRealTypistsThroughLibpam plays the CMU subjects (Killourhy and Maxion, 2009)
// as key events. Each score must be the one that the policy gives the recorded row.
func TestRealTypistsThroughLibpam(t *testing.T) {
	const path, password, logins = "../../shared/data/cmu.csv", ".tie5Roanl", 6
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		t.Skip("../shared/data/cmu.csv is absent")
	}
	m := newMachine(t)
	data, err := evaluate.Load(path)
	m.must(errors.Join(err, m.SetPassword("alice", password)))
	chosen, _ := detector.ByName(detector.Default)
	rules := policy.Policy{Detector: chosen, Strictness: policy.Balanced}
	row := func(subject, number int) rhythm.Entry {
		entry := slices.Clone(data.Subjects[subject%len(data.Subjects)].Rows[number].Entry)
		entry[len(entry)-1].Hold = rhythm.Missing()
		return entry
	}

	var passed [2]int // owners, impostors
	for subject := range data.Subjects {
		var known policy.Profile
		var enrollment []policy.Sample
		next := 195 // the last row of the fourth day, and then every fifth
		owner := func() rhythm.Entry { next += 5; return row(subject, next) }
		_, err := m.Enroll(rig.Alice, m.atKeyboard(password, func() rhythm.Entry {
			enrollment = append(enrollment, policy.Sample{Entry: owner()})
			return enrollment[len(enrollment)-1].Entry
		}))
		m.must(err)
		rules.Enroll(&known, enrollment...)
		for i := range 2 * logins {
			entry, call := row(subject+1+i, 0), withPassword(console(), password)
			if i%2 == 0 {
				entry = owner()
			}
			want := rules.JudgeAlone(&known, policy.Sample{Entry: entry, Characters: []rune(password)})
			accepted := m.login(call, always(entry)).Result == rig.Success
			recent := m.status().Recent
			if got := recent[len(recent)-1]; got.Score == nil || math.Abs(*got.Score-want.Score) > 0.05 || math.Abs(*got.Combined-want.Combined) > 0.05 ||
				accepted != (*got.Combined <= want.Threshold) {
				t.Fatalf("subject %d, login %d: %+v, want %+v", subject, i, got, want)
			}
			if accepted {
				passed[i%2]++
				rules.Teach(&known, []policy.Sample{{Entry: entry, Characters: []rune(password)}})
			} else {
				m.cli("unlock", "alice")
			}
		}
		m.must(m.Restart())
	}
	each := logins * len(data.Subjects)
	t.Logf("of %d first tries each, %d owners' and %d impostors' passed", each, passed[0], passed[1])
	if passed[0] < each*8/10 || passed[1] > each/10 {
		t.Error("those rates are far from the measured ones")
	}
}
