package daemon

import (
	"slices"
	"unicode/utf8"

	"keyrhythm/policy"
	"keyrhythm/profile"
)

// judge scores the typing against the history that it belongs to.
func (a *attempt) judge(typed typing) finding {
	relearning := a.purpose != toTest && a.relearning.active(a.relearnKey(typed.path))
	if typed.path == policy.Keyboard && len(a.secret.Ways) == 0 && !relearning {
		// A profile enrolled over ssh knows presses only.
		typed.path, typed.entry = policy.Terminal, typed.entry.PressesOnly()
	}
	var streak policy.Streak
	if a.counts() {
		streak = a.record.Streaks[typed.path]
	}
	rules := a.policyFor(&a.record.Account)
	var verdict policy.Verdict
	for _, i := range waysFor(a.secret, typed) {
		if next := rules.Judge(&a.secret.Ways[i].History, streak, typed.entry, typed.path); typed.way == noWay || better(next, verdict) {
			verdict, typed.way = next, i
		}
	}
	history := historyOf(a.secret, typed)
	if typed.way == noWay {
		verdict = rules.Judge(history, streak, typed.entry, typed.path)
	}

	found := finding{reason: reason(verdict.Reason), typing: typed, verdict: &verdict}
	switch {
	case verdict.Accepted():
	case relearning && a.fitToLearn(history, typed) && a.relearning.spend(a.relearnKey(typed.path)):
		found.reason = relearned
	case verdict.Reason == policy.Mismatch && typed.way != noWay && !slices.Contains(a.record.Keyboards, typed.keyboard):
		found.reason = newKeyboard
	}
	return found
}

func historyOf(secret *profile.Secret, typed typing) *policy.History {
	switch {
	case typed.path == policy.Terminal:
		return &secret.Terminal
	case typed.way == noWay:
		return &policy.History{}
	}
	return &secret.Ways[typed.way].History
}

// better prefers a pass, except over a replay, which is a replay whichever history holds it.
func better(next, best policy.Verdict) bool {
	switch {
	case next.Reason == policy.Replay || best.Reason == policy.Replay:
		return next.Reason == policy.Replay
	case next.Accepted() != best.Accepted():
		return next.Accepted()
	}
	return next.Score < best.Score
}

func (a *attempt) fitToLearn(history *policy.History, typed typing) bool {
	fits := typed.path == policy.Keyboard || len(typed.entry) == utf8.RuneCount(a.password)+1
	return fits && usable(a.password) && policy.Screen(history, typed.entry) == policy.Match
}

// waysFor returns the ways that have the typing's keys, or failing that are
// yet to learn theirs, narrowed to those that know its keyboard if any does.
func waysFor(secret *profile.Secret, typed typing) []int {
	if typed.path != policy.Keyboard {
		return nil
	}
	for _, keys := range [][]uint16{typed.keys, nil} {
		var all, familiar []int
		for i, way := range secret.Ways {
			if slices.Equal(way.Keys, keys) {
				all = append(all, i)
				if slices.Contains(way.Keyboards, typed.keyboard) {
					familiar = append(familiar, i)
				}
			}
		}
		if len(familiar) > 0 {
			return familiar
		}
		if len(all) > 0 {
			return all
		}
	}
	return nil
}
