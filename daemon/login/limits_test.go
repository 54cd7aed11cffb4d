package login

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"keyrhythm/daemon/caller"
	"keyrhythm/policy"
)

func TestARateLimitAllowsABurstAndThenOneAnInterval(t *testing.T) {
	var uptime time.Duration
	limit := newRateLimit(2, time.Minute, func() time.Duration { return uptime })
	alice, bob := caller.Source{Account: "alice"}, caller.Source{Account: "bob"}
	expect := func(from caller.Source, wantAllowed, wantRepeated bool) {
		t.Helper()
		if allowed, repeated := limit.take(from); allowed != wantAllowed || repeated != wantRepeated {
			t.Fatalf("allowed %t, a repeated refusal %t", allowed, repeated)
		}
	}
	expect(alice, true, false)
	expect(alice, true, false)
	expect(alice, false, false)
	expect(alice, false, true)
	expect(bob, true, false)
	uptime += time.Minute
	expect(alice, true, false)
	limit.refund(alice)
	expect(alice, true, false)
	expect(alice, false, false)
	limit.forgive("alice")
	expect(alice, true, false)
}

func TestAValueExpiresThroughASuspendAndIsDiscarded(t *testing.T) {
	var uptime time.Duration
	var discarded []int
	values := newExpiring[string](time.Hour, func() time.Duration { return uptime }, func(n int) { discarded = append(discarded, n) })
	values.put("a", 1)
	values.put("a", 2)
	values.put("b", 3)
	if got, ok := values.take("a"); !ok || got != 2 || values.has("a") {
		t.Errorf("took %d, %t", got, ok)
	}
	uptime += time.Hour // the timer has not run
	if has := values.has("b"); has {
		t.Error("it is still there")
	}
	if _, ok := values.take("b"); ok || !slices.Equal(discarded, []int{1, 3}) {
		t.Errorf("discarded %v", discarded)
	}
}

// SDDM takes such a prompt for a password change, and hangs.
func TestNoPromptLooksLikeAPasswordChange(t *testing.T) {
	a := &attempt{caller: &caller.Caller{}}
	for reason, explained := range explanations {
		if explained.what == "" || explained.next == "" {
			t.Errorf("%s does not say both what happened and what to do", reason)
		}
		for request := policy.ForPassword; request <= policy.ForCode; request++ {
			message, prompt := a.question(policy.Step{Reason: reason, Request: request})
			prompt = strings.ToLower(prompt)
			if strings.Contains(prompt, "password") && regexp.MustCompile(`old|current|new`).MatchString(prompt) || !strings.Contains(strings.ToLower(message), "type") {
				t.Errorf("%s, request %d: %q and %q", reason, request, message, prompt)
			}
		}
	}
}
