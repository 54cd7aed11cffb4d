package profile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"os"
	"slices"
	"time"

	"keyrhythm/account"
	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// Format 1 is migrated as it is read, and stored anew at its next write. So it
// opens on a disk that takes no writes. A seal can be migrated only at a login, when the password is known.

// summary1 has the fields of a format 1 record that have since changed.
type summary1 struct {
	Summary
	OnTrial  bool       `json:"on_trial"`
	Refusals Unreported `json:"untold"`
	Streaks  [2]struct {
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
	summary.Stage, summary.Unreported = account.StageConfirmed, old.Refusals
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
		streak.Locked = old.Streaks[0].Rejections+old.Streaks[1].Rejections >= policy.MaxRejections
		summary.Streaks[path] = streak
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

// TakeOldGrants empties the folder of format 2's grants, which came with no codes. It returns when each was to end.
func TakeOldGrants(path string) map[string]time.Time {
	grants, ends := privateFolder(path), map[string]time.Time{}
	for _, name := range grants.accounts() {
		encoded, _ := grants.read(namePrefix + name)
		if encoded, _ = verified(name, encoded); len(encoded) > 8 { // a version, then Unix time
			ends[name] = time.Unix(int64(binary.BigEndian.Uint64(encoded[1:])), 0)
		}
	}
	_ = os.RemoveAll(path) // what is left is read again at the next start
	return ends
}

// VoidOldGrant takes note of a grant of format 1, or of one of format 2 that was to end at a time, if it is still outstanding.
func (r *Record) VoidOldGrant(until, now time.Time) (voided bool) {
	if until = cmp.Or(until, r.GrantedUntil); !until.After(now) {
		return false
	}
	r.GrantedUntil, r.VoidedGrant = time.Time{}, until
	r.Note(Decision{At: now.Truncate(time.Second), Service: "keyrhythm", Verdict: "refused", Reason: "grant-from-earlier-release"})
	return true
}
