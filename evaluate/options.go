package evaluate

import (
	"fmt"
	"strconv"
	"strings"

	"keyrhythm/detector"
	"keyrhythm/internal/hint"
	"keyrhythm/policy"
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
	Protocol    Protocol
	Policy      policy.Policy
	Enroll      int // entries
	Every       int // only every so many of an owner's rows is used
	Impostors   Impostors
	Subject     string // the only owner, if set
	Keys        int    // how many keys to keep, or zero for all
	PressesOnly bool
	Relearn     bool     // in Daily, an owner who is locked out gives a recovery code
	Poison      bool     // in Daily, each impostor first makes one try just before a login of the owner's
	Blank       Blanking // of impostors' timings
	From        *Data    // the same people's old password, whose statistics carry over
	Progress    func(done, total int)
}

// Preset returns a protocol's usual options.
func Preset(protocol Protocol, p policy.Policy) (Options, error) {
	options := Options{Protocol: protocol, Policy: p, Enroll: policy.MaxHistory, Every: 1, Impostors: Impostors{First, 5}}
	switch protocol {
	case Classic, Split:
	case Daily:
		options.Enroll, options.Every = policy.EnrollmentSize, 5
	default:
		return options, hint.New(fmt.Sprintf("there is no protocol %q", protocol), "choose classic, daily or split")
	}
	return options, nil
}

func (o Options) check(data *Data) error {
	least := 1
	if o.From != nil {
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
	case o.Protocol != Daily && (o.Relearn || o.Poison):
		return hint.New("--relearn and --poison need a profile that learns", "add --protocol daily")
	case o.From != nil && (o.Keys > 0 || o.Protocol == Split || max(len(data.Keys), len(o.From.Keys)) > maxPassword):
		return hint.New(fmt.Sprintf("--from needs whole passwords of up to %d keys, under classic or daily", maxPassword), "leave out --keys and --protocol split")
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
