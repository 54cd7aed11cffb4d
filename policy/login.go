package policy

import "time"

// Login is what holds for the whole of one conversation with someone who has given a password.
type Login struct {
	Policy
	Waiver        Reason // why the settings leave this login to the other modules, if they do
	Denied        bool   // the settings allow this caller no password login
	Observed      bool   // the outcome refuses nobody, so one try is judged by itself
	Privileged    bool   // the caller is believed about what other modules have done
	Authorizes    bool   // a pass lets a command change the profile
	CanAsk        bool   // the caller can put a further question to the person
	PasswordTimed bool   // an ssh client has timed the password already, and sends that when asked
	AlwaysPhrase  bool
	Fallback      bool // another PAM module takes over where there is doubt
}

// Facts is what is known of the account at one step. Other logins may change it between steps.
type Facts struct {
	Profile *Profile // as much of it as could be decrypted
	Streaks Streaks
	Uptime  time.Duration

	SealOpened      bool // by the password
	PasswordClaimed bool // the caller says that an earlier module has checked it
	PasswordChanged bool // to one whose typing the profile does not hold

	Blocker    Reason // why no typing can be judged, if none can
	NoPassword Reason // why the password's typing cannot be, though the phrase's can
	CanTime    bool   // an answer's typing can be timed
	Learns     bool   // the account's state lets a match teach
	Doubted    bool   // the login before this one did not pass at once
}

// Evidence is what the person has just given.
type Evidence struct {
	Path       Path
	Samples    []Sample // in the order typed
	Unjudged   []Sample // may be the password in keys that the profile does not know
	Missing    Reason   // why there are no samples
	OtherProof Reason   // a code, OtherFactor or AlreadyPassed, once verified
}

// Action is what to do next.
type Action uint8

// The actions. The zero value refuses.
const (
	Refuse Action = iota
	Accept
	Waive    // the other modules decide
	HandOver // refuse, unless the next module's factor passes
	Ask
)

// Request is what to ask for. Whatever it is, the answer may be the phrase, the password or a code.
type Request uint8

// The requests.
const (
	ForPassword Request = iota + 1
	ForPhrase
	ForOldPassword
	ForPasswordOrCode // one more try, where there is no phrase
	ForCode
)

// Decision is the result of one step, with all that follows from it.
type Decision struct {
	Action  Action
	Request Request
	Path    Path
	Verdict *Verdict // if typing was scored
	Reason  Reason   // of this step
	Cause   Reason   // to explain to the person: giving up is not why a login failed
	Effects
	Progress Progress // for the next step
}

// Progress is what the earlier steps of a conversation have left. The zero value starts one.
type Progress struct {
	asked           []Reason // why each question was put
	askedForCode    bool
	unusable        int            // answers with nothing to score
	valid           [textCount]int // entries that were evidence
	failed          bool           // one of them was judged, and did not match
	passwordUseless bool           // it was pasted, say, so typing it again would not help
	deferred        []score        // these passed, but are weighed again with an entry that is still to come
	typed           []typedAt
}

// Conversation is the world outside a login.
type Conversation interface {
	// Consider calls decide with the facts and the latest evidence, and applies the effects.
	// It returns that decision, or a refusal if a code that it accepts cannot be spent.
	Consider(decide func(Facts, Evidence) Decision) Decision
	// Ask puts the decision's request to the person.
	Ask(Decision)
}

// Run holds the conversation to its last decision.
func (l Login) Run(c Conversation) (d Decision) {
	for {
		d = c.Consider(func(f Facts, e Evidence) Decision { return l.Decide(d.Progress, f, e) })
		if d.Action != Ask {
			return d
		}
		c.Ask(d)
	}
}
