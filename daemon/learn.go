package daemon

import (
	"slices"

	"keyrhythm/policy"
	"keyrhythm/profile"
	"keyrhythm/rhythm"
)

// learn adds a passing entry, after the rejected tries that led up to it at the same prompt.
func (a *attempt) learn(found finding) {
	lesson := lesson{typing: found.typing, vouched: found.reason != matched}
	for _, try := range a.tries.take(a.prompt()) {
		if try.path == found.path && try.way == found.way && slices.Equal(try.keys, found.keys) {
			lesson.entries = append(lesson.entries, try.entry)
		}
		defer try.wipe()
	}
	rules := a.policyFor(&a.record.Account)
	if !lesson.vouched {
		lesson.entries = rules.NearMisses(historyOf(a.secret, found.typing), found.path, lesson.entries)
	}
	if found.reason != recoveryCode && found.reason != granted { // there, the entry is among the tries
		lesson.entries = append(lesson.entries, found.entry)
	}
	if len(lesson.entries) > 0 {
		lesson.teach(a.secret, rules, a.password)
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
