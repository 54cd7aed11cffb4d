package account

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"keyrhythm/detector"
	"keyrhythm/policy"
	"keyrhythm/rhythm/simulate"
)

var (
	now       = time.Unix(1_800_000_000, 0)
	enforcing = Settings{Mode: ModeEnforce, SelfService: true}
	requiring = Settings{Mode: ModeEnforce, SelfService: true, Required: true, Grace: time.Hour}
)

func alice(stage Stage, events ...func(*Account)) Account {
	a := Account{Identity: Identity{"alice", 1000}, Stage: stage}
	for _, event := range events {
		event(&a)
	}
	return a
}

func paused(a *Account)   { a.Pause(now.Add(time.Hour)) }
func observed(a *Account) { a.Mode = ModeObserve }
func overSSH(a *Account)  { a.TrialPath = policy.Terminal }
func seenNow(a *Account)  { a.Seen(requiring, now) }
func seenAgo(a *Account)  { a.Seen(requiring, now.Add(-time.Hour)) }
func lastDay(a *Account)  { a.LastDayFrom = now.Add(-day) }
func locked(a *Account) {
	a.Streaks = policy.Streaks{{Locked: true}, {Locked: true}}
}

func learned(a *Account) {
	for i := range leastJudged {
		a.Progress.Typed(&policy.Verdict{Reason: policy.Match}, policy.OneTypist, now.Add(time.Duration(i)*6*time.Hour))
	}
}

// The table in docs/architecture.md.
func TestStates(t *testing.T) {
	for _, c := range []struct {
		account       Account
		settings      Settings
		state         State
		module        Enforcement
		delete, codes Permission
	}{
		{alice(StageLearning), enforcing, Learning, Observe, NeedsNothing, NotConfirmed},
		{alice(StageLearning, learned), enforcing, Ready, Converse, NeedsLogin, NotConfirmed},
		{alice(StageLearning, seenNow), requiring, Learning, Converse, IsRequired, NotConfirmed},
		{alice(StageLearning, seenAgo), requiring, Overdue, Enforce, IsRequired, NotConfirmed},
		{alice(StageLearning, seenAgo, paused), requiring, Paused, Converse, IsRequired, NotConfirmed},
		{alice(StageLearning, seenAgo), enforcing, Learning, Observe, NeedsNothing, NotConfirmed},
		{alice(StageTrial), enforcing, Trial, Observe, NeedsNothing, NotConfirmed},
		{alice(StageTrial, overSSH), enforcing, Trial, Converse, NeedsNothing, NotConfirmed},
		{alice(StageTrial, overSSH, paused), enforcing, Paused, Converse, NeedsNothing, NotConfirmed},
		{alice(StageTrial, seenAgo), requiring, Overdue, Enforce, IsRequired, NotConfirmed},
		{alice(StageConfirmed, observed), enforcing, Observed, Observe, NeedsLogin, NeedsLogin},
		{alice(StageConfirmed, func(a *Account) { a.UID = 0 }), requiring, Observed, Observe, NeedsLogin, NeedsLogin},
		{alice(StageConfirmed, paused), enforcing, Paused, Observe, NeedsLogin, NeedsLogin},
		{alice(StageConfirmed), enforcing, Enforced, Enforce, NeedsLogin, NeedsLogin},
		{alice(StageConfirmed), Settings{Mode: ModeEnforce}, Enforced, Enforce, RootOnly, NeedsLogin},
		{alice(StageConfirmed), requiring, Enforced, Enforce, IsRequired, NeedsLogin},
		{alice(StageConfirmed, locked), enforcing, Locked, Enforce, NeedsLogin, NeedsLogin},
	} {
		a, s := c.account, c.settings
		state, module := a.State(s, now), a.Marker(s, now).At(now)
		if remove, codes := a.Permit(Delete, s, now), a.Permit(IssueCodes, s, now); state != c.state || module != c.module || remove != c.delete || codes != c.codes {
			t.Errorf("want %+v, got %s, %s, %d, %d", c, state, module, remove, codes)
		}
	}
}

func drawSettings(t *rapid.T) Settings {
	mode := rapid.SampledFrom(Modes)
	return Settings{
		Mode: mode.Draw(t, "mode"), Required: rapid.Bool().Draw(t, "required"), Grace: time.Hour, SelfService: true,
		Services: rapid.MapOf(rapid.SampledFrom([]string{"sudo", "login"}), mode).Draw(t, "services"),
		Exempt:   rapid.SliceOfN(rapid.Just("cups"), 0, 1).Draw(t, "exempt"),
	}
}

func drawAccount(t *rapid.T) Account {
	events := []func(*Account){
		paused, observed, overSSH, seenNow, seenAgo, locked, learned, (*Account).Resume, func(a *Account) { a.Confirm(enforcing) }, lastDay, (*Account).Unlock,
		func(a *Account) { a.Mode = ModeEnforce }, func(a *Account) { a.Pause(now.Add(9 * time.Hour)) },
	}
	stage := rapid.SampledFrom([]Stage{StageLearning, StageTrial, StageConfirmed}).Draw(t, "stage")
	return alice(stage, rapid.SliceOfN(rapid.SampledFrom(events), 0, 4).Draw(t, "events")...)
}

// A marker is written once and read much later, with no daemon to bring it up to date.
func TestAMarkerAgreesWithTheStateAtAnyLaterTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, s := drawAccount(t), drawSettings(t)
		later := now.Add(time.Duration(rapid.IntRange(0, 20).Draw(t, "half hours")) * 30 * time.Minute)
		state := a.State(s, later)
		refuses := a.Marker(s, now).Strictest(later).At(later) == Enforce
		if refuses != (state == Enforced || state == Locked || state == Overdue) {
			t.Fatalf("the account is %s, and the module refuses: %t", state, refuses)
		}
		if refuses && a.Permit(Delete, s, later) > NeedsLogin {
			t.Fatalf("an account that is %s can be deleted without proof", state)
		}
	})
}

func TestAdoptingAStricterMarkerLeavesNothingLaxer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, other, s := drawAccount(t), drawAccount(t), drawSettings(t)
		marker := other.Marker(s, now)
		if !marker.Stricter(a.Marker(s, now), now) {
			return
		}
		if a.Adopt(marker, s, now); marker.Stricter(a.Marker(s, now), now) {
			t.Fatalf("%+v is still laxer than %+v", a.Marker(s, now), marker)
		}
	})
}

func TestWhatKeepsAnAccountFromBeingReady(t *testing.T) {
	judged := func(readiness policy.Readiness, passes, misses int, apart time.Duration) (p Progress) {
		for i := range passes + misses {
			p.Typed(&policy.Verdict{Reason: map[bool]policy.Reason{true: policy.Match, false: policy.Mismatch}[i < passes]}, readiness, now.Add(time.Duration(i)*apart))
		}
		return p
	}
	var pasted Progress
	for range mostUntimed {
		pasted.NotTyped()
	}
	for want, progress := range map[NotReadyReason]Progress{
		"":           judged(policy.OneTypist, 8, 2, 6*time.Hour),
		Unsteady:     judged(policy.OneTypist, 7, 3, 6*time.Hour),
		TooFewLogins: judged(policy.OneTypist, 9, 0, 6*time.Hour),
		OneDayOnly:   judged(policy.OneTypist, 20, 0, 0),
		Shared:       judged(policy.TwoTypists, 20, 0, 6*time.Hour),
		NotTyped:     pasted,
	} {
		if got := progress.NotReadyReason(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAReadyAccountIsLearnedAgainWhenItsTypingChanges(t *testing.T) {
	chosen, _ := detector.ByName(detector.Default)
	rules, owner := policy.Policy{Detector: chosen, Strictness: policy.Balanced}, simulate.Owner(10)
	var progress Progress
	var profile policy.Profile
	at := time.Unix(1e9, 0)
	logIn := func(key uint16, times int) {
		for range times {
			at = at.Add(3 * time.Hour)
			progress.Learn(rules, &profile, []policy.Sample{{Entry: owner.Type(), Keys: []uint16{key}}}, at)
		}
	}
	for key, change := range []string{"nothing", "the layout", "the password"} {
		if change == "the password" {
			profile = policy.Profile{}
		}
		if logIn(uint16(key+1), 6); progress.NotReadyReason() == "" {
			t.Errorf("still ready after a change of %s", change)
		}
		logIn(uint16(key+1), 40*(key+1))
		if keys := profile.Keys(policy.Password); progress.NotReadyReason() != "" || len(keys) != 1 || keys[0][0] != uint16(key+1) {
			t.Errorf("after a change of %s: %q, with keys %v", change, progress.NotReadyReason(), keys)
		}
	}
}

func TestAnOverdueAccountGetsOneLastDayUnlessItIsReady(t *testing.T) {
	a := alice(StageLearning, seenAgo)
	later := now.Add(100 * day)
	if !a.Seen(requiring, later) || a.State(requiring, later.Add(day-time.Second)) != Learning {
		t.Errorf("after leave, the first login leaves it %s", a.State(requiring, later))
	}
	if later = later.Add(day); a.Seen(requiring, later) || a.State(requiring, later) != Overdue || a.Permit(Replace, requiring, later) != IsOverdue {
		t.Errorf("a day later it is %s", a.State(requiring, later))
	}
	if ready := alice(StageLearning, seenAgo, learned); ready.Seen(requiring, now) || ready.State(requiring, now) != Overdue {
		t.Error("a ready profile was given another day")
	}
	observing := Settings{Mode: ModeObserve, Required: true, Grace: time.Hour}
	if a.Marker(observing, later).At(later) == Enforce || a.State(observing, later) != Learning {
		t.Error("an overdue account is refused in observe mode")
	}
}

func TestNoClockOrSettingRevivesOrStretchesAPeriod(t *testing.T) {
	a := alice(StageLearning, seenAgo)
	a.Follow(enforcing, now)
	later := now.Add(100 * day)
	if a.Seen(requiring, later); a.State(requiring, later) != Learning || !a.LastDayFrom.IsZero() {
		t.Errorf("required again after 100 days: %+v", a)
	}
	fast := alice(StageConfirmed, func(a *Account) { a.Pause(now.Add(3650 * day)) })
	if fast.State(enforcing, now) != Enforced {
		t.Error("a pause that was set on a fast clock holds")
	}
	over := alice(StageConfirmed, paused)
	if over.Follow(enforcing, now.Add(2*time.Hour)); over.State(enforcing, now) != Enforced {
		t.Error("setting the clock back revived a pause")
	}
}

func TestTasks(t *testing.T) {
	for _, c := range []struct {
		account Account
		has     Contents
		phrase  PhraseUse
		codes   int
		want    []Task
	}{
		{alice(StageLearning), Contents{}, WhenUnsure, 0, []Task{EnrollTask}},
		{alice(StageLearning, learned), Contents{}, WhenUnsure, 0, []Task{FinishTask}},
		{alice(StageTrial), Contents{HasPhrase: true}, WhenUnsure, 8, []Task{LoginTask}},
		{alice(StageConfirmed), Contents{HasPhrase: true}, Always, 3, nil},
		{alice(StageConfirmed), Contents{PhraseWaived: true}, WhenUnsure, 8, nil},
		{alice(StageConfirmed), Contents{PhraseWaived: true}, Always, 8, []Task{PhraseTask}},
		{alice(StageConfirmed), Contents{PasswordChanged: true}, WhenUnsure, 2, []Task{PasswordTask, PhraseTask, CodesTask}},
	} {
		if got := c.account.Tasks(c.has, c.phrase, c.codes); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
