package login

import (
	"regexp"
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
	expect := func(from caller.Source, want allowance) {
		t.Helper()
		if got := limit.take(from); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	}
	expect(alice, allowed)
	expect(alice, allowed)
	expect(alice, refused)
	expect(alice, refusedAgain)
	expect(bob, allowed)
	uptime += time.Minute
	expect(alice, allowed)
	limit.refund(alice)
	expect(alice, allowed)
	expect(alice, refused)
	limit.forgive("alice")
	expect(alice, allowed)
}

// SDDM takes such a prompt for a password change, and hangs.
func TestNoPromptLooksLikeAPasswordChange(t *testing.T) {
	a := &attempt{caller: &caller.Caller{}}
	for reason, explained := range explanations {
		if explained.what == "" || explained.next == "" {
			t.Errorf("%s does not say both what happened and what to do", reason)
		}
		for request := policy.ForPassword; request <= policy.ForCode; request++ {
			message, prompt := a.question(policy.Decision{Reason: reason, Cause: reason, Request: request})
			prompt = strings.ToLower(prompt)
			if strings.Contains(prompt, "password") && regexp.MustCompile(`old|current|new`).MatchString(prompt) || !strings.Contains(strings.ToLower(message), "type") {
				t.Errorf("%s, request %d: %q and %q", reason, request, message, prompt)
			}
		}
	}
}
