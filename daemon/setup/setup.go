// Package setup is the only place where entries are asked for and an owner's codes are issued. Each
// command takes its proof, collects what it needs, and stores all of it in one commit or not at all.
package setup

import (
	"cmp"
	"errors"
	"slices"

	"keyrhythm/account"
	"keyrhythm/daemon/accounts"
	"keyrhythm/daemon/authority"
	"keyrhythm/daemon/login"
	"keyrhythm/daemon/typing"
	"keyrhythm/internal/hint"
	"keyrhythm/internal/wire"
	"keyrhythm/phrase"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// need says whether a step is taken.
type need uint8

const (
	omitted  need = iota
	optional      // Enter skips it
	required
)

// plan is the steps of one command.
type plan struct {
	replace         bool // the whole enrollment
	passwordHistory need
	phraseHistory   need // of the phrase that there is
	newPhrase       need
	codes           bool
}

// session is one command.
type session struct {
	*authority.Request
	plan
	*collector
	seal   profile.Seal
	key    *profile.Key
	groups []string
	issued int64 // the codes that were delivered
	stored bool
}

var errUncheckable = hint.New(login.UncheckableRule, `choose another with "passwd"; 10 characters or more work best`)

// Run carries out setup, or one of its single steps.
func Run(r *authority.Request) error {
	s := &session{Request: r, collector: &collector{conn: r.Conn, accounts: r.Accounts, password: r.Hello.Password}}
	defer s.wipe()
	var summary profile.Summary
	found := r.With(func(h *accounts.LockedAccount) error {
		if h.Record != nil {
			summary, s.seal = h.Record.Summary, h.Record.Seal
		}
		return h.Readable()
	}) == nil
	var err error
	switch setup := r.Action == wire.ActionSetup; {
	case r.Action == wire.ActionRecovery:
		s.codes, err = true, r.Authorize(account.IssueCodes)
	case r.Action == wire.ActionEnroll, setup && (!found || summary.Stage != account.StageConfirmed && !summary.Learned()):
		err = s.planEnrollment(r.Caller.Root || summary.PhraseWaived && !summary.HasPhrase && summary.Stage == account.StageConfirmed)
	case r.Action == wire.ActionAdd:
		s.passwordHistory, err = required, s.open(account.AddHistory, nil)
	case r.Action == wire.ActionPhrase:
		s.newPhrase, err = optional, s.open(account.SetPhrase, nil)
	case summary.Learned():
		err = s.open(account.Finish, s.planTasks)
	default:
		err = s.open(account.AddHistory, s.planTasks)
	}
	if err == nil && s.passwordHistory == required && !typing.Checkable(s.password) {
		err = errUncheckable
	}
	if err == nil && s.plan != (plan{codes: true}) {
		err = r.Accounts.Listening(s.collect)
	}
	if err != nil {
		return err
	}
	return s.store()
}

func (s *session) planEnrollment(needsNoPhrase bool) error {
	s.plan, s.seal = plan{replace: true, passwordHistory: required, newPhrase: required, codes: true}, profile.NewSeal()
	checkable := typing.Checkable(s.password)
	switch {
	case !s.Target.Valid():
		return hint.New("that account cannot be enrolled", "name an existing account, of at most 200 bytes")
	case !checkable && (s.Action == wire.ActionEnroll || len(s.password) == 0):
		return errUncheckable
	case !checkable:
		s.passwordHistory = omitted
		s.Say("Note that " + login.UncheckableRule + ". You will be asked for your phrase at each login.")
	case s.NoPhrase && !needsNoPhrase:
		return hint.New("only root can enroll an account without a phrase", "leave out --no-phrase, or run it with sudo")
	case s.NoPhrase:
		s.newPhrase = omitted
	case needsNoPhrase:
		s.newPhrase = optional
	}
	if err := cmp.Or(s.Accounts.Store.OpenErr(), s.Accounts.CheckUnclaimed(s.Target, s.Target)); err != nil {
		return err
	}
	return s.Authorize(account.Replace)
}

// open takes the proof for an action, and the password that opens the profile. It lets look plan from what that holds.
func (s *session) open(action account.Action, look func(*accounts.LockedAccount, *accounts.Unsealed)) error {
	if err := s.Authorize(action); err != nil {
		return err
	}
	if s.key = s.Proof.Key; s.key != nil {
		s.password = s.Proof.Password
	} else if len(s.password) == 0 {
		line, err := s.ask("Password for " + s.Target.Name + ": ")
		if s.password = line.Text; err != nil {
			return err
		}
	}
	return s.unsealed(func(h *accounts.LockedAccount, u *accounts.Unsealed) error {
		if look != nil {
			look(h, u)
		}
		return nil
	})
}

// unsealed runs use while the proof holds. Only root's CLI is believed that a password which opens nothing is right.
func (s *session) unsealed(use func(*accounts.LockedAccount, *accounts.Unsealed) error) error {
	if s.key == nil {
		s.key = s.Logins.Derive(s.Conn, &s.seal, s.password)
	}
	confirmed := s.Caller.Root && len(s.Hello.Password) > 0
	return s.WithProof(func(h *accounts.LockedAccount) error {
		return h.Unseal(s.key, confirmed, func(u *accounts.Unsealed) error {
			if !s.replace && (!u.Opened && !confirmed || u.Damaged) {
				return cmp.Or(h.Readable(), login.Refusal(policy.WrongPassword))
			}
			return use(h, u)
		})
	})
}

// planTasks takes the steps that are wanting. Where none is, or typing did not pass, it offers to learn another way of typing.
func (s *session) planTasks(h *accounts.LockedAccount, u *accounts.Unsealed) {
	tasks, checkable := h.Tasks(), typing.Checkable(s.password)
	finishes, hasPhrase := slices.Contains(tasks, account.FinishTask), u.CanJudge(policy.Phrase, policy.Keyboard)
	switch {
	case hasPhrase && phrase.Check(u.Phrase, s.password) == nil:
		s.phrase = u.Phrase
	case hasPhrase:
		s.Say("Your phrase gives away part of your password, so it needs replacing.")
		s.newPhrase = required
	case checkable && (s.Caller.Root || h.Record.PhraseWaived && !slices.Contains(tasks, account.PhraseTask)):
		s.newPhrase = optional
	default:
		s.newPhrase = required
	}
	s.codes = finishes || slices.Contains(tasks, account.CodesTask)
	if !account.SetPhrase.PermitsWith(s.Proof.By) {
		s.newPhrase, s.codes = omitted, false
	}
	offers := s.Proof.By.IsCode() || s.newPhrase != required && !s.codes
	if offers && s.phrase != "" {
		s.phraseHistory = optional
	}
	if checkable && !u.CanJudge(policy.Password, policy.Keyboard) {
		s.passwordHistory = required
	} else if checkable && offers {
		s.passwordHistory = optional
	}
	if s.passwordHistory == required && !s.Proof.By.IsCode() {
		s.phraseHistory = omitted
	}
}

func (s *session) collect() error {
	skipped := false
	step := func(text policy.Text, need need, introduction string) error {
		if need == omitted {
			return nil
		}
		if need == optional {
			introduction += " Enter skips this."
		}
		s.Say(introduction)
		err := s.all(text, need == optional)
		if skipped = errors.Is(err, errSkipped); skipped {
			return nil
		}
		return err
	}
	introduction := "Type the password ten more times, the way you always do. Ctrl-C cancels."
	if s.passwordHistory == optional {
		introduction = "To teach it another keyboard or layout, or a hurt hand, type the password ten times that way."
	}
	err := step(policy.Password, s.passwordHistory, introduction)
	if err == nil && !skipped {
		err = step(policy.Phrase, s.phraseHistory, "Now teach it your phrase that way too.")
	}
	if err == nil {
		err = step(policy.Phrase, s.newPhrase, "Now a phrase. It lets you in when your password's typing does not.")
	}
	return err
}
