package login

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/conversation"
	"keyrhythm/internal/config"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// purpose is why the owner has to be recognised.
type purpose uint8

const (
	toLogIn  purpose = iota
	toChange         // the password
	toManage         // a profile, through the CLI
	toTest           // one entry, through the CLI
)

func (p purpose) isCommand() bool { return p == toManage || p == toTest }

// attempt is one password being checked against one profile. It is policy's Conversation.
type attempt struct {
	*Service
	conn     *conversation.Conn
	caller   *caller.Caller
	settings *accounts.Settings
	purpose  purpose

	// These are as the attempt found them.
	owner       account.Identity
	summary     profile.Summary
	seal        profile.Seal // its salt alone
	state       account.State
	marker      account.Marker
	staleMarker bool // the module saw a laxer one than the record calls for

	password []byte
	checked  bool // by an earlier PAM module
	key      *profile.Key
	tooFast  bool
	skipLog  bool // it is one more of a run of rate-limited attempts

	login    policy.Login
	enforced bool // the module will act on the result
	inquiry
}

// newAttempt returns an attempt on the target's profile, or nil if there is none.
func (s *Service) newAttempt(conn *conversation.Conn, why purpose) *attempt {
	owner, ok := s.owner(conn.Target)
	if !ok {
		return nil
	}
	a := &attempt{Service: s, conn: conn, caller: &conn.Caller, settings: s.accounts.Settings(), purpose: why}
	_ = s.accounts.With(owner, func(h *accounts.Held) error {
		a.owner, a.state, a.marker = h.Identity, h.State(), h.Marker
		if h.Marker.Stricter(h.Found, h.Now) { // it was mended too late for this login
			a.state, a.marker = h.Found.State(h.Now), h.Found
			a.staleMarker = true
		}
		if h.Record != nil {
			a.summary, a.seal.Salt = h.Record.Summary, h.Record.Seal.Salt
		}
		return nil
	})
	if a.state == account.Unenrolled {
		return nil
	}
	return a
}

func (a *attempt) now() time.Time { return a.accounts.Clock.Now() }

func (a *attempt) source() caller.Source { return a.caller.Source(a.owner.Name) }

func (a *attempt) prompt() prompt { return prompt{a.source(), a.caller.Service, a.caller.TTY} }

// vouched reports whether a privileged stack says that the password is right.
func (a *attempt) vouched() bool { return a.checked && a.caller.PeerIsRoot }

// passwordIsRight reports whether the password is known to be right, and not merely claimed to be.
func (a *attempt) passwordIsRight() bool { return a.opened || a.vouched() }

// authenticate serves pam_sm_authenticate.
func (a *attempt) authenticate() {
	enforcement := a.marker.For(a.caller.Service).At(a.now())
	// Anyone can claim to be a service that is only observed, and must not get free tries by it.
	if enforcement == account.Exempt || !a.caller.PeerIsRoot && enforcement != account.Enforce && a.marker.At(a.now()) == account.Enforce {
		a.conn.Finish(wire.Ignore)
		return
	}
	if a.state != account.Damaged && a.summary.Stage != account.StageConfirmed && a.enrollByLogin() {
		return
	}
	a.enforced = enforcement == account.Enforce
	a.run(policy.Login{
		Observed: !a.enforced,
		// A terminal cannot be timed without a prompt, so a trial there may ask too.
		CanAsk:   a.enforced || a.state == account.Trial && a.summary.TrialPath == policy.Terminal,
		Fallback: a.conn.Hello.Flags&wire.Fallback != 0,
	})
}

// run holds the conversation, and sends the result.
func (a *attempt) run(login policy.Login) policy.Step {
	step := a.runPolicy(login)
	if step.Action == policy.Accept && a.hasOffers(step) {
		a.offer(step)
	}
	a.finish(step)
	return step
}

func (a *attempt) runPolicy(login policy.Login) policy.Step {
	a.login = login
	a.login.Policy, a.login.AlwaysPhrase = a.policy(), a.alwaysPhrase()
	a.login.CanAsk = login.CanAsk && a.caller.CanAsk()
	a.login.PasswordTimed = a.caller.SSHD
	allowed, repeated := a.attempts.take(a.source())
	a.tooFast, a.skipLog = !allowed, repeated

	a.applyWaivers()
	if a.login.Waiver == "" && !a.login.Denied && !a.tooFast {
		a.obtainPassword()
		a.deriveKey()
	}
	step := a.login.Run(a)
	if allowed && (step.Action == policy.Accept || step.Action == policy.Waive && a.caller.PeerIsRoot) {
		a.attempts.refund(a.source())
	}
	return step
}

// applyWaivers applies the settings that leave a login to the other modules, or deny it.
func (a *attempt) applyWaivers() {
	// The remote rule is only for a caller known to be remote, or looking less than local would be a way to be skipped.
	if a.caller.Remote && !a.purpose.isCommand() {
		rule := a.remoteRule()
		if a.login.Denied = rule == config.Deny; rule == config.Skip {
			a.login.Waiver = policy.RemoteSkipped
		}
	}
	if len(a.password) == 0 && a.purpose == toLogIn && a.settings.WithoutPassword == config.SkipCheck {
		a.login.Waiver = cmp.Or(a.login.Waiver, policy.NoPasswordSkipped)
	}
}

func (a *attempt) remoteRule() config.Remote {
	rules := &a.settings.Remote
	if len(rules.Group) == 0 {
		return rules.For(a.conn.Target.Name, nil, a.caller.Service)
	}
	groups, err := a.accounts.GroupsOf(a.conn.Target.Name, a.summary.Groups)
	if err != nil {
		return rules.ForUnknownGroups(a.conn.Target.Name, a.caller.Service)
	}
	return rules.For(a.conn.Target.Name, groups, a.caller.Service)
}

// settingFor resolves a setting. The service that an unprivileged peer claims to be can only make it stricter.
func settingFor[T ~string](a *attempt, override T, setting *config.Setting[T]) T {
	value := setting.For(a.owner.Name, a.summary.Groups, a.caller.Service)
	if !a.caller.PeerIsRoot || a.purpose != toLogIn {
		value = setting.Strictest(value, setting.For(a.owner.Name, a.summary.Groups, ""))
	}
	return cmp.Or(override, value)
}

func (a *attempt) policy() policy.Policy {
	rules := a.settings.Policy()
	rules.Strictness = settingFor(a, a.summary.Strictness, &a.settings.Strictness)
	return rules
}

func (a *attempt) alwaysPhrase() bool {
	return settingFor(a, a.summary.Phrase, &a.settings.Phrase) == account.Always && a.purpose != toTest
}

// obtainPassword asks for the password if no module has. No password is not a pass.
func (a *attempt) obtainPassword() {
	if len(a.password) > 0 {
		return
	}
	switch {
	case a.purpose.isCommand():
		a.firstLine, _ = a.conn.AskTimed("Password for "+a.conn.Target.Name+": ", conversation.Attentive)
	case a.enforced:
		a.firstLine, _ = a.conn.AskPassword()
	}
	a.password = a.firstLine.Text
}

// deriveKey is the slow step, so it comes before the account is locked.
func (a *attempt) deriveKey() {
	if a.key = nil; len(a.seal.Salt) > 0 && len(a.password) > 0 {
		a.key = a.Derive(a.conn, &a.seal, a.password)
	}
}

// unsealed runs use with the account locked and its profile decrypted.
func (a *attempt) unsealed(use func(*accounts.Held, *accounts.Unsealed) error) error {
	return a.accounts.With(a.owner, func(h *accounts.Held) error {
		if h.Record != nil && !bytes.Equal(a.seal.Salt, h.Record.Seal.Salt) && !a.tooFast { // it was enrolled anew meanwhile
			a.seal.Salt, a.oldKey = h.Record.Seal.Salt, nil
			a.deriveKey()
		}
		return h.Unseal(cmp.Or(a.oldKey, a.key), a.vouched(), func(u *accounts.Unsealed) error { return use(h, u) })
	})
}

// Consider implements policy.Conversation.
func (a *attempt) Consider(decide func(policy.Standing, policy.Evidence) policy.Step) (step policy.Step) {
	_ = a.unsealed(func(h *accounts.Held, u *accounts.Unsealed) error {
		standing := a.standing(h, u)
		step = decide(standing, a.evidence(u))
		step = a.spend(h, step)
		a.locked = standing.Streaks[step.Path].Locked && !a.login.Observed
		a.record(h, u, step)
		return nil
	})
	return step
}

func (a *attempt) standing(h *accounts.Held, u *accounts.Unsealed) policy.Standing {
	a.opened, a.passwordChanged = u.Opened && a.oldKey == nil, !u.Damaged && a.key != nil && (!u.Opened || a.oldKey != nil)
	a.phrase = ""
	if u.CanJudge(policy.Phrase, policy.Keyboard) {
		a.phrase = u.Phrase
	}
	s := policy.Standing{Profile: &u.Profile, Streaks: &policy.Streaks{}, RightPassword: a.opened || a.checked}
	if h.Record != nil {
		s.Streaks = &h.Record.Streaks
	}
	a.streaksBefore = *s.Streaks
	switch {
	case a.tooFast:
		s.Obstacle = policy.TooFast
	case len(a.password) == 0:
		s.Obstacle = policy.Unanswered
	case u.Damaged:
		s.Obstacle = policy.Damaged
	case a.renamed():
		s.Obstacle = policy.Renamed
	case a.passwordChanged && (Checkable(a.password) || a.phrase == ""):
		s.NoPassword = policy.PasswordChanged
	case !Checkable(a.password) && (a.passwordChanged || len(u.Profile[policy.Password]) == 0):
		s.NoPassword = policy.Uncheckable
	}
	if a.enforced && !a.purpose.isCommand() && !a.tooFast {
		s.Grant = a.vouched() && a.accounts.Grants.Get(h.Name).Admits(a.key, h.Now)
		s.ScreenUnlock = a.isLocker() && a.screenUnlocks.has(h.Name)
	}
	return s
}

// renamed reports whether the name or the uid is no longer the profile's. A uid that cannot be looked up has not changed.
func (a *attempt) renamed() bool {
	target := a.conn.Target
	return target.Name != a.owner.Name || !slices.Contains([]uint32{a.owner.UID, account.NoUID}, target.UID)
}

func (a *attempt) isLocker() bool {
	return a.purpose == toLogIn && a.caller.Local && !a.caller.PeerIsRoot
}

// finish says why a login was refused, and sends the result.
func (a *attempt) finish(step policy.Step) {
	if a.purpose.isCommand() {
		return
	}
	switch {
	case step.Action == policy.Accept && (a.enforced || !a.login.Observed):
		a.conn.Finish(wire.Pass)
	case !a.enforced, step.Action == policy.Waive:
		a.conn.Finish(wire.Ignore)
	case step.Action == policy.HandOver:
		a.handovers.put(a.prompt(), step.Path)
		a.conn.Finish(wire.HandOver)
	default:
		a.explainRefusal(step)
		a.conn.Finish(wire.Refuse)
	}
}

func (a *attempt) wipe() {
	wipeSamples(a.login.Samples())
	wipeSamples(a.unjudged)
}
