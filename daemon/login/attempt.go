package login

import (
	"cmp"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/caller"
	"keyrhythm/daemon/conversation"
	"keyrhythm/daemon/journal"
	"keyrhythm/daemon/typing"
	"keyrhythm/internal/config"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// attempt is one password being checked against one enrollment. It is policy's Conversation.
type attempt struct {
	*Service
	conn   *conversation.Conn
	caller *caller.Caller
	action account.Action // that a command wants proof for
	snapshot

	password        []byte
	passwordClaimed bool // to have been checked by an earlier PAM module
	key             *profile.Key

	login    policy.Login
	enforced bool // the result will be acted on
	limit    allowance
	facts    policy.Facts // of the latest step
	answers
}

// snapshot is the account as the attempt found it.
type snapshot struct {
	owner       account.Identity
	enrollment  profile.EnrollmentID
	summary     profile.Summary
	seal        profile.Seal
	state       account.State
	marker      account.Marker
	staleMarker bool // the module saw a laxer one than the record calls for
	guarded     bool // a change of the password takes what a login takes
}

func (a *attempt) takeSnapshot(h *accounts.LockedAccount) error {
	a.snapshot = snapshot{owner: h.Identity, enrollment: h.Record.Enrollment(), state: h.State(), marker: h.Marker, guarded: true}
	if a.staleMarker = h.Marker.Stricter(h.Found, h.Now); a.staleMarker { // it was reconciled too late for this login
		a.state, a.marker = h.Found.State(h.Now), h.Found
	}
	if h.Record != nil {
		a.summary, a.seal, a.guarded = h.Record.Summary, h.Record.Seal, h.Record.GuardsPassword(h.Settings(), h.Now)
	}
	return nil
}

func (a *attempt) source() caller.Source { return a.caller.Source(a.owner.Name) }

// passwordConfirmed reports whether a privileged stack says that the password is right.
func (a *attempt) passwordConfirmed() bool { return a.passwordClaimed && a.caller.PeerIsRoot }

// isLogin is false for a password change and for a command.
func (a *attempt) isLogin() bool {
	return a.conn.Hello.Operation == wire.OpAuthenticate || a.conn.Hello.Operation == wire.OpFactorPassed
}

// isSamePerson looks at a profile whose name or uid has left the system. It follows whoever's password
// opens it. Someone with another name and another password has only been given the uid.
func (a *attempt) isSamePerson() bool {
	target := a.conn.Target
	if target == a.owner || !target.Valid() || a.enrollment == "" || !accounts.Gone(a.owner) || a.Limit(a.conn) != nil {
		return true
	}
	if a.deriveKey(); a.seal.Opens(a.key) {
		if err := a.accounts.Rename(a.owner, target); err != nil {
			journal.Fault(err)
		} else {
			a.caller.LogAction(target.Name, "rename", "was "+a.owner.Name)
			_ = a.accounts.With(target, a.takeSnapshot)
		}
		return true
	}
	stranger := target.Name != a.owner.Name && !a.summary.PasswordChanged && (a.passwordClaimed || a.conn.Hello.Operation == wire.OpChange)
	if stranger && a.passwordConfirmed() && a.summary.Stage == account.StageLearning && !a.summary.Learned() {
		journal.Fault(a.accounts.With(a.owner, (*accounts.LockedAccount).Remove)) // so that this person can be learned
	}
	return !stranger || len(a.accounts.Find(target)) > 1
}

// authenticate serves pam_sm_authenticate.
func (a *attempt) authenticate() {
	now := a.accounts.Clock.Now()
	enforcement := a.marker.For(a.caller.Service).At(now)
	// Anyone can claim to be a service that is only observed, and must not get free tries by it.
	if enforcement == account.Exempt || !a.caller.PeerIsRoot && enforcement != account.Enforce && a.marker.At(now) == account.Enforce {
		return
	}
	if a.conn.Hello.Operation == wire.OpFactorPassed {
		if a.handedOver = a.swapHandOver(a.owner.Name, handOver{}); !a.caller.PeerIsRoot && a.handedOver.service != a.caller.Service {
			return // anyone can say that a factor passed
		}
	}
	a.enforced = enforcement == account.Enforce
	if a.state != account.Damaged && a.summary.Stage != account.StageConfirmed && !a.serveUnfinished() {
		return
	}
	a.finish(a.run(policy.Login{
		Observed: !a.enforced,
		// A terminal cannot be timed without a prompt, so a trial there may ask too.
		CanAsk:   a.enforced || a.state == account.Trial && a.summary.TrialPath == policy.Terminal,
		Fallback: a.conn.Hello.Flags&wire.Fallback != 0,
	}))
}

// run holds the conversation.
func (a *attempt) run(login policy.Login) policy.Decision {
	a.login = a.withSettings(login)
	a.limit = a.attempts.take(a.source())
	if a.login.Waiver == "" && !a.login.Denied && a.limit == allowed {
		a.obtainPassword()
	}
	d := a.login.Run(a)
	if a.limit == allowed && (d.Action == policy.Accept || d.Action == policy.Waive && a.caller.PeerIsRoot) {
		a.attempts.refund(a.source())
	}
	return d
}

// withSettings adds what the caller can do, and what the configuration says of it.
func (a *attempt) withSettings(login policy.Login) policy.Login {
	settings := a.accounts.Settings()
	login.Policy, login.Privileged, login.PasswordTimed = settings.Policy(), a.caller.PeerIsRoot, a.caller.SSHD
	login.CanAsk = login.CanAsk && a.caller.CanAsk()
	login.Strictness = settingFor(a, a.summary.Strictness, &settings.Strictness)
	login.AlwaysPhrase = settingFor(a, a.summary.Phrase, &settings.Phrase) == account.Always && a.action != account.Test
	switch {
	case a.conn.IsCommand():
		a.terminalDenied = !a.caller.Root && a.remoteRule("") == config.Deny
		login.Denied = a.terminalDenied && !a.caller.Local
	// The remote rule is only for a caller known to be remote, or looking less than local would be a way to be skipped.
	case a.caller.Remote:
		rule := a.remoteRule(a.caller.Service)
		if login.Denied = rule == config.Deny; rule == config.Skip {
			login.Waiver = policy.RemoteSkipped
		}
	}
	if len(a.password) == 0 && a.isLogin() && settings.WithoutPassword == config.SkipCheck {
		login.Waiver = cmp.Or(login.Waiver, policy.NoPasswordSkipped)
	}
	return login
}

func (a *attempt) remoteRule(service string) config.Remote {
	rules, name := &a.accounts.Settings().Remote, a.conn.Target.Name
	if len(rules.Group) == 0 {
		return rules.For(name, nil, service)
	}
	groups, err := a.accounts.GroupsOf(name, a.summary.Groups)
	if err != nil {
		return rules.ForUnknownGroups(name, service)
	}
	return rules.For(name, groups, service)
}

// settingFor resolves a setting. The service that an unprivileged peer claims to be can only make it stricter.
func settingFor[T ~string](a *attempt, override T, setting *config.Setting[T]) T {
	value := setting.For(a.owner.Name, a.summary.Groups, a.caller.Service)
	if a.conn.IsCommand() {
		value = setting.ForAnyService(a.owner.Name, a.summary.Groups)
	} else if !a.caller.PeerIsRoot || !a.isLogin() {
		value = setting.Strictest(value, setting.For(a.owner.Name, a.summary.Groups, ""))
	}
	return cmp.Or(override, value)
}

// obtainPassword asks for the password if no module has. No password is not a pass.
func (a *attempt) obtainPassword() {
	if len(a.password) == 0 && a.conn.IsCommand() {
		a.firstLine, _ = a.conn.AskTimed("Password for "+a.conn.Target.Name+": ", conversation.Attentive)
		a.password = a.firstLine.Text
	} else if len(a.password) == 0 && a.enforced {
		a.firstLine, _ = a.conn.AskPassword()
		a.password = a.firstLine.Text
	}
	a.deriveKey()
}

// deriveKey is the slow step, so it comes before the account is locked.
func (a *attempt) deriveKey() {
	if a.key == nil && a.enrollment != "" && len(a.password) > 0 {
		a.key = a.Derive(a.conn, &a.seal, a.password)
	}
}

// unsealed runs use with the account locked and its profile decrypted, unless it is now another enrollment.
func (a *attempt) unsealed(use func(*accounts.LockedAccount, *accounts.Unsealed) error) error {
	return a.accounts.With(a.owner, func(h *accounts.LockedAccount) error {
		if h.Record.Enrollment() != a.enrollment {
			return Refusal(policy.Replaced)
		}
		return h.Unseal(cmp.Or(a.oldKey, a.key), a.passwordConfirmed(), func(u *accounts.Unsealed) error { return use(h, u) })
	})
}

// Consider implements policy.Conversation.
func (a *attempt) Consider(decide func(policy.Facts, policy.Evidence) policy.Decision) (d policy.Decision) {
	err := a.unsealed(func(h *accounts.LockedAccount, u *accounts.Unsealed) error {
		a.gatherFacts(h, u)
		evidence := a.evidence(h, u)
		a.facts.CanTime = a.caller.Local || a.canTimeTerminal()
		d = a.spend(h, decide(a.facts, evidence))
		a.apply(h, u, d)
		return nil
	})
	if err != nil {
		return decide(policy.Facts{Blocker: policy.Replaced}, policy.Evidence{})
	}
	return d
}

func (a *attempt) gatherFacts(h *accounts.LockedAccount, u *accounts.Unsealed) {
	f := policy.Facts{Profile: &u.Profile, Uptime: a.accounts.Clock.Uptime(), PasswordClaimed: a.passwordClaimed}
	record, untrained := h.Record, len(u.Profile[policy.Password]) == 0
	if a.phrase = ""; u.CanJudge(policy.Phrase, policy.Keyboard) {
		a.phrase = u.Phrase
	}
	if record != nil {
		f.Streaks, f.Doubted = record.Streaks, record.Doubted()
	}
	if !u.Damaged {
		f.SealOpened = u.Opened && (a.oldKey == nil || record.Seal.Opens(a.key))
		f.PasswordChanged = a.key != nil && (!u.Opened || a.oldKey != nil || untrained && record.PasswordChanged)
		f.Learns = record.LearnsFromMatch(!a.login.Observed, h.Settings(), h.Now) && !a.conn.IsCommand() && !a.staleMarker
	}
	switch {
	case a.limit != allowed:
		f.Blocker = policy.TooFast
	case len(a.password) == 0:
		f.Blocker = policy.Unanswered
	case u.Damaged:
		f.Blocker = policy.Damaged
	case record.Stage == account.StageLearning && !record.Learned():
		f.Blocker = policy.Overdue
	case f.PasswordChanged && (typing.Checkable(a.password) || a.phrase == ""):
		f.NoPassword = policy.PasswordChanged
	case !typing.Checkable(a.password) && (f.PasswordChanged || untrained):
		f.NoPassword = policy.Uncheckable
	}
	a.facts = f
}

// finish sends the module the result. Only the first call counts.
func (a *attempt) finish(d policy.Decision) {
	switch {
	case d.Action == policy.Accept && !a.login.Observed:
		a.conn.Finish(wire.Pass)
	case !a.enforced, d.Action == policy.Waive:
		a.conn.Finish(wire.Ignore)
	case d.Action == policy.HandOver:
		a.swapHandOver(a.owner.Name, handOver{a.caller.Service, d.Path, d.Warn})
		a.conn.Finish(wire.HandOver)
	default:
		a.explainRefusal(d)
		a.conn.Finish(wire.Refuse)
	}
}

func (a *attempt) wipe() { typing.Wipe(a.samples) }
