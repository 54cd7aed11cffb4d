// Package config reads /etc/keyrhythm/config.toml.
package config

import (
	"keyrhythm/detector"
	"keyrhythm/policy"
)

// Mode says whether verdicts are acted on.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Observe Mode = "observe"
)

// WithoutPassword says what to do when no earlier module took a password.
type WithoutPassword string

// The choices for a login without a password.
const (
	AskForPassword WithoutPassword = "ask"
	SkipCheck      WithoutPassword = "skip"
)

// Remote says what to do with a remote caller.
type Remote string

// The choices for a remote caller.
const (
	Skip   Remote = "skip"
	Verify Remote = "verify"
	Deny   Remote = "deny"
)

// The values that each setting can take. Remotes runs from laxest to strictest.
var (
	Modes        = []Mode{Enforce, Observe}
	Strictnesses = []policy.Strictness{policy.Lenient, policy.Balanced, policy.Strict}
	remotes      = []Remote{Skip, Verify, Deny}
)

// Config is the machine's settings.
type Config struct {
	Detector        string
	Strictness      policy.Strictness
	Mode            Mode
	SelfService     bool
	WithoutPassword WithoutPassword
	Remote          Remote
	RemoteFor       Exceptions
}

// Exceptions override Remote by name.
type Exceptions struct {
	User, Group, Service map[string]Remote
}

// Default returns the settings that hold with no file.
func Default() Config {
	return Config{
		Detector: detector.Default, Strictness: policy.Balanced, Mode: Enforce,
		SelfService: true, WithoutPassword: AskForPassword, Remote: Verify,
		RemoteFor: Exceptions{map[string]Remote{}, map[string]Remote{}, map[string]Remote{}},
	}
}
