package profile

import (
	"encoding/json"
	"slices"

	"keyrhythm/account"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// Format 1 is migrated as it is read, and stored anew at its next write. So it
// opens on a disk that takes no writes, and a seal can wait for its password.

// summary1 has the fields of a format 1 record that have since changed.
type summary1 struct {
	Summary
	OnTrial bool       `json:"on_trial"`
	Untold  Unreported `json:"untold"`
	Streaks [2]struct {
		Rejections int     `json:"rejections"`
		Total      float64 `json:"total"`
	} `json:"streaks"`
}

// retryAllowance1 is what format 1 took off a terminal streak's total at each retry.
const retryAllowance1 = 0.5

func decodeSummary1(value []byte) (Summary, error) {
	var old summary1
	if json.Unmarshal(value, &old) != nil {
		return Summary{}, ErrDamaged
	}
	summary := old.Summary
	summary.Stage, summary.Unreported = account.StageConfirmed, old.Untold
	if old.OnTrial {
		summary.Stage = account.StageTrial
		summary.Resume() // anyone could pause a trial in format 1
	}
	for path, before := range old.Streaks {
		streak := policy.Streak{Rejections: before.Rejections}
		if before.Total > 0 {
			if policy.Path(path) == policy.Terminal {
				before.Total += retryAllowance1 * float64(before.Rejections-1)
			}
			streak.Texts[policy.Password] = policy.Tally{Count: before.Rejections, Total: before.Total}
		}
		streak.Locked = summary.Streaks[path].Locked
		summary.Streaks.Set(policy.Path(path), streak)
	}
	return summary, nil
}

// tagBox1 gives a format 1 box the version byte that it was encrypted with.
func tagBox1(box []byte) []byte {
	if len(box) == 0 {
		return nil
	}
	return append([]byte{1}, box...)
}

// decodeSecret1 reads the terminal's history, then each keyboard variant's keys, keyboards and history.
func decodeSecret1(plain []byte) (*Secret, error) {
	parts, ok := splitParts(plain)
	if !ok || len(parts)%3 != 1 {
		return nil, ErrDamaged
	}
	terminal, err := decodeVariant(policy.Terminal, nil, nil, parts[0])
	if err != nil {
		return nil, err
	}
	variants := []policy.Variant{terminal}
	for fields := range slices.Chunk(parts[1:], 3) {
		v, err := decodeVariant(policy.Keyboard, fields[0], fields[1], fields[2])
		if err != nil || len(v.Keys) != rhythm.MaxLength {
			return nil, ErrDamaged
		}
		v.Keys = v.Keys[:slices.Index(append(v.Keys, 0), 0)]
		variants = append(variants, v)
	}
	return &Secret{Profile: policy.Profile{policy.Password: variants}}, nil
}
