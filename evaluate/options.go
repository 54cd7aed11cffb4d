package evaluate

import (
	"fmt"
	"strconv"
	"strings"

	"keyrhythm/detector"
	"keyrhythm/internal/hint"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// Protocol says how a file's rows become histories and tries.
type Protocol string

// The protocols.
const (
	// Classic freezes the history after enrollment (Killourhy and Maxion, 2009).
	Classic Protocol = "classic"
	// Daily plays logins, with their retries, and learns from those that pass.
	Daily Protocol = "daily"
	// Split trains the PNN on 70% of both classes and tests it on the rest (Revett et al.).
	Split Protocol = "split"
)

// Options is a protocol and its variations. Start from Preset.
type Options struct {
	Protocol     Protocol
	Policy       policy.Policy
	Enroll       int   // entries of the password
	EnrollOthers int   // of the phrase and the name, which take the last so many of those moments
	Phrase, Name *Data // the same people's other texts, if any
	AlwaysPhrase bool
	Every        int // only every so many of an owner's rows is used
	Impostors    Impostors
	Subject      string // the only owner, if set
	Keys         int    // how many keys to keep, or zero for all
	PressesOnly  bool
	Relearn      bool  // in Daily, an owner who is locked out gives a recovery code and retrains with setup
	Route        Route // of impostors, in Daily
	Intervals    bool
	Blank        Blanking // of impostors' timings
	From         *Data    // the same people's old password, whose statistics carry over
	Progress     func(done, total int)
}

// Preset returns a protocol's usual options.
func Preset(protocol Protocol, p policy.Policy) (Options, error) {
	options := Options{Protocol: protocol, Policy: p, Enroll: policy.MaxHistory, EnrollOthers: policy.MaxHistory, Every: 1, Route: Plain, Impostors: Impostors{First, 5}}
	switch protocol {
	case Classic, Split:
	case Daily:
		options.Enroll, options.EnrollOthers = policy.EnrollmentSize, policy.PhraseEnrollmentSize
		options.Every, options.Relearn = 5, true
	default:
		return options, hint.New(fmt.Sprintf("there is no protocol %q", protocol), "choose classic, daily or split")
	}
	return options, nil
}

func (o Options) check(data *Data) error {
	least := 1
	if o.From != nil && o.Phrase == nil && o.Name == nil {
		least = 0
	}
	_, isPNN := o.Policy.Detector.(detector.PNN)
	switch {
	case o.Enroll < least || o.Enroll > policy.MaxHistory:
		return hint.New(fmt.Sprintf("cannot enroll %d entries", o.Enroll), fmt.Sprintf("give --enroll %d to %d, the most that a profile holds", least, policy.MaxHistory))
	case o.Every < 1:
		return hint.New(fmt.Sprintf("cannot keep one row in every %d", o.Every), "give --every 1 or more")
	case o.Keys < 0 || o.Keys > len(data.Keys):
		return hint.New(fmt.Sprintf("cannot keep %d keys: %s has %d", o.Keys, data.Name, len(data.Keys)), fmt.Sprintf("give --keys 1 to %d", len(data.Keys)))
	case len(data.Subjects) < 2:
		return hint.New(data.Name+" has one subject, so nobody can be the impostor", "use a file with two or more subjects")
	case o.Protocol == Split && !isPNN:
		return hint.New("only pnn can be trained on impostors, as the split protocol needs", "add --detector pnn")
	case o.Protocol == Split && (o.Phrase != nil || o.Name != nil):
		return hint.New("the split protocol judges one text", "leave out --phrase and --name")
	case o.Protocol != Daily && (o.Relearn || o.Route != Plain || o.AlwaysPhrase):
		return hint.New("--relearn, --poison, --route and --always-phrase apply to whole logins", "add --protocol daily")
	case o.Phrase == nil && (o.AlwaysPhrase || o.Route == ByPaste || o.Route == PhraseFirst):
		return hint.New("--always-phrase, --route paste and --route phrase-first need a phrase", "add --phrase FILE")
	case o.Name == nil && o.Route == WithoutName:
		return hint.New("--route hide-name needs a name to hide", "add --name FILE")
	case o.PressesOnly && (o.Name != nil || o.Route == ByTerminal):
		return hint.New("--name and --route terminal need an owner at a keyboard", "leave out --presses-only")
	case o.From != nil && (o.Keys > 0 || o.Protocol == Split || max(len(data.Keys), len(o.From.Keys)) > rhythm.MaxLength):
		return hint.New(fmt.Sprintf("--from needs whole passwords of up to %d keys, under classic or daily", rhythm.MaxLength), "leave out --keys and --protocol split")
	}
	return nil
}

// ParseFeatures reads a list such as "H,DD".
func ParseFeatures(names []string) (detector.Features, error) {
	known := map[string]detector.Features{"H": detector.H, "DD": detector.DD, "UD": detector.UD}
	var features detector.Features
	for _, name := range names {
		feature, ok := known[strings.ToUpper(strings.TrimSpace(name))]
		if !ok {
			return 0, hint.New(fmt.Sprintf("there is no feature %q", name), "choose among H, DD and UD, as in --features H,DD")
		}
		features |= feature
	}
	if features == 0 {
		return 0, hint.New("no feature is named", "choose among H, DD and UD, as in --features H,DD")
	}
	return features, nil
}

// kindAndCount reads "kind:N", where N is positive.
func kindAndCount(text string) (kind string, count int, ok bool) {
	kind, number, _ := strings.Cut(text, ":")
	count, err := strconv.Atoi(number)
	return kind, count, err == nil && count > 0
}
