package daemon

import (
	"slices"
	"unicode/utf8"

	"keyrhythm/policy"
	"keyrhythm/profile"
	"keyrhythm/rhythm"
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

	history := &a.secret.Terminal
	if typed.path == policy.Keyboard {
		history = &policy.History{}
	}
	var verdict policy.Verdict
	for _, i := range waysFor(a.secret, typed) {
		way := &a.secret.Ways[i]
		if next := rules.Judge(&way.History, streak, typed.entry, typed.path); typed.way == noWay || better(next, verdict) {
			verdict, typed.way, history = next, i, &way.History
		}
	}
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

// learn adds a passing entry, after the rejected tries that led up to it at the same prompt.
func (a *attempt) learn(found finding) {
	lesson := lesson{typing: found.typing, vouched: found.reason != matched}
	for _, try := range a.tries.take(a.prompt()) {
		if try.path == found.path && try.way == found.way && slices.Equal(try.keys, found.keys) {
			lesson.entries = append(lesson.entries, try.entry)
		}
		defer try.wipe()
	}
	if found.reason != recoveryCode && found.reason != granted { // there, the entry is among the tries
		lesson.entries = append(lesson.entries, found.entry)
	}
	if len(lesson.entries) > 0 {
		lesson.teach(a.secret, a.policyFor(&a.record.Account), a.password)
		a.reseal()
	}
}

// lesson is entries that are known to be the owner's, all typed the same way.
type lesson struct {
	typing
	entries []rhythm.Entry
	vouched bool // they did not match, so the history must give way to them
}

func (l *lesson) teach(secret *profile.Secret, rules policy.Policy, password []byte) {
	add := func(history *policy.History, path policy.Path, entries []rhythm.Entry) {
		if history.Positions() != len(entries[0]) {
			*history = policy.History{} // empty, or carried over by character but typed with dead keys
		}
		if !l.vouched {
			rules.Learn(history, path, entries...)
			return
		}
		for _, entry := range entries {
			rules.Relearn(history, path, entry)
		}
	}
	if l.path == policy.Terminal {
		add(&secret.Terminal, policy.Terminal, l.entries)
		return
	}
	if l.way == noWay {
		// With no room left, the way added last makes room.
		secret.Ways = append(secret.Ways[:min(len(secret.Ways), profile.MaxWays-1)], profile.Way{})
		l.way = len(secret.Ways) - 1
	}
	way := &secret.Ways[l.way]
	way.Keys = slices.Clone(l.keys)
	way.Remember(l.keyboard)
	add(&way.History, policy.Keyboard, l.entries)

	// The main way also teaches the terminal history. The reverse never happens.
	var presses []rhythm.Entry
	for _, entry := range l.entries {
		if seen, ok := asTerminalSees(entry, password); ok && l.way == 0 {
			presses = append(presses, seen)
		}
	}
	if len(presses) > 0 {
		add(&secret.Terminal, policy.Terminal, presses)
	}
}
