package account

import (
	"maps"
	"math"
	"slices"
	"time"

	"keyrhythm/policy"
)

// Enforcement is what the PAM module does for an account. pam/markers.c reads these words.
type Enforcement string

// The kinds of enforcement.
const (
	Exempt   Enforcement = "exempt"  // leave the login alone
	Observe  Enforcement = "observe" // tell the daemon, and do not wait
	Converse Enforcement = "trial"   // let the daemon ask, but never refuse
	Enforce  Enforcement = "enforce"
	Pause    Enforcement = "pause" // observe until a time, then enforce
	Grace    Enforcement = "grace" // converse until a time, then enforce
)

// Rule is an enforcement and, for Pause and Grace, when it ends.
type Rule struct {
	Enforcement Enforcement
	Until       int64 // Unix time
}

// At resolves the rule to Exempt, Observe, Converse or Enforce.
func (r Rule) At(now time.Time) Enforcement {
	running := now.Unix() < r.Until
	switch {
	case r.Enforcement == Exempt, r.Enforcement == Observe, r.Enforcement == Converse:
		return r.Enforcement
	case r.Enforcement == Pause && running && r.Until-now.Unix() <= int64((LongestPause+day).Seconds()):
		return Observe
	case r.Enforcement == Grace && running:
		return Converse
	}
	return Enforce
}

// checksFrom is when the rule has a finished profile checked from.
func (r Rule) checksFrom(now time.Time) int64 {
	switch {
	case r.Enforcement != Enforce && r.Enforcement != Pause:
		return math.MaxInt64
	case r.At(now) == Enforce:
		return now.Unix()
	}
	return r.Until
}

// Marker is what the module knows of an account without the daemon.
type Marker struct {
	Identity
	Rule
	Services map[string]Rule // where the rule differs
}

// Marker derives the account's marker.
func (a *Account) Marker(s Settings, now time.Time) Marker {
	mode, services := a.modes(s)
	marker := Marker{Identity: a.Identity, Rule: a.rule(mode, s, now)}
	except := func(service string, rule Rule) {
		if marker.Services == nil {
			marker.Services = map[string]Rule{}
		}
		marker.Services[service] = rule
	}
	for service, mode := range services {
		if rule := a.rule(mode, s, now); rule != marker.Rule {
			except(service, rule)
		}
	}
	for _, service := range s.Exempt {
		except(service, Rule{Enforcement: Exempt})
	}
	return marker
}

func (a *Account) rule(mode Mode, s Settings, now time.Time) Rule {
	switch deadline, required := a.Deadline(s); {
	case required && mode == ModeEnforce:
		return Rule{Grace, max(deadline.Unix(), a.PausedUntil.Unix())}
	case required, a.Learned(), a.Stage == StageTrial && a.TrialPath == policy.Terminal: // these show a line, or take a prompt
		return Rule{Enforcement: Converse}
	case a.Stage != StageConfirmed, mode == ModeObserve:
		return Rule{Enforcement: Observe}
	case a.IsPaused(now):
		return Rule{Pause, a.PausedUntil.Unix()}
	}
	return Rule{Enforcement: Enforce}
}

// For returns the rule for logging in through a service.
func (m Marker) For(service string) Rule {
	if rule, ok := m.Services[service]; ok {
		return rule
	}
	return m.Rule
}

// Strictest returns the rule that has typing checked soonest. It holds for a password change, which no exception loosens.
func (m Marker) Strictest(now time.Time) Rule {
	strictest := m.Rule
	for _, rule := range m.Services {
		if rule.checksFrom(now) < strictest.checksFrom(now) || rule.Enforcement == Grace {
			strictest = rule
		}
	}
	return strictest
}

// Stricter reports whether the marker has typing checked sooner than the other does, at any service.
func (m Marker) Stricter(other Marker, now time.Time) bool {
	services := slices.AppendSeq(slices.AppendSeq([]string{""}, maps.Keys(m.Services)), maps.Keys(other.Services))
	return slices.ContainsFunc(services, func(service string) bool { return m.For(service).checksFrom(now) < other.For(service).checksFrom(now) })
}

// Equal reports whether two markers say the same.
func (m Marker) Equal(other Marker) bool {
	return m.Identity == other.Identity && m.Rule == other.Rule && maps.Equal(m.Services, other.Services)
}

// State is the most that can be said of an account from its marker alone.
func (m Marker) State(now time.Time) State {
	switch rule := m.Strictest(now); {
	case rule.Enforcement == Grace && rule.At(now) == Enforce:
		return Overdue
	case rule.At(now) == Enforce:
		return Enforced
	case rule.Enforcement == Pause:
		return Paused
	}
	return Observed
}
