package daemon

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"keyrhythm/detector"
	"keyrhythm/internal/config"
	"keyrhythm/internal/hint"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// settings is the configuration in force, and why it is not the file's, if it is not.
type settings struct {
	config.Config
	err error
}

// loadSettings reads the configuration. A bad file leaves the last good one in
// force, even across a restart: the defaults could be laxer or stricter than the admin chose.
func (d *Daemon) loadSettings() {
	lastGood := filepath.Join(d.root.State(), "last-good.toml")
	text, err := config.Read(d.root.Config())
	var loaded config.Config
	if err == nil {
		loaded, err = config.Parse(d.root.Config(), text)
	}
	if err == nil {
		d.settings.Store(&settings{Config: loaded})
		if old, _ := os.ReadFile(lastGood); !bytes.Equal(old, text) {
			logFault(profile.ReplaceFile(lastGood, text))
		}
		return
	}
	logFault(fmt.Errorf("%w (%s); keeping the last good configuration", err, hint.Of(err, "")))
	kept := &settings{Config: config.Default(), err: err}
	if current := d.settings.Load(); current != nil {
		kept.Config = current.Config
	} else if saved, err := config.Load(lastGood); err == nil {
		kept.Config = saved
	}
	d.settings.Store(kept)
}

// Reload applies the configuration file anew.
func (d *Daemon) Reload() {
	d.loadSettings()
	if d.settings.Load().err == nil {
		logLine("configuration reloaded", field{"ACTION", "reload"})
	}
	d.SyncMarkers()
}

func (s *settings) policyFor(account *profile.Account) policy.Policy {
	chosen, _ := detector.ByName(s.Detector) // config has checked the name
	return policy.Policy{Detector: chosen, Strictness: cmp.Or(account.Strictness, s.Strictness)}
}

// markerFor says what the module is to do for an account.
func (s *settings) markerFor(account *profile.Account) profile.Marker {
	mode := cmp.Or(config.Mode(account.Mode), s.Mode)
	marker := profile.Marker{Identity: account.Identity, Stance: profile.Enforce}
	switch {
	case mode == config.Observe, account.UID == 0 && account.Mode == "":
		marker.Stance = profile.Observe
	case account.OnTrial && account.TrialPath == policy.Terminal && !time.Now().Before(account.PausedUntil):
		marker.Stance = profile.Trial // a terminal cannot be timed without a prompt
	case account.OnTrial:
		marker.Stance = profile.Observe
	case time.Now().Before(account.PausedUntil):
		marker.Stance, marker.Until = profile.Pause, account.PausedUntil.Unix()
	}
	return marker
}
