package accounts

import (
	"time"

	"keyrhythm/daemon/journal"
	"keyrhythm/policy"
	"keyrhythm/profile"
)

// A grant is a code to log in with and a code for setup, which last a day.
const grantCodes, grantPeriod = 2, 24 * time.Hour

// CodesOf returns the folder of the codes that are accepted for a reason, or nil.
func (a *Accounts) CodesOf(reason policy.Reason) *profile.Codes {
	return map[policy.Reason]*profile.Codes{policy.RecoveryCode: a.Codes, policy.EscrowCode: a.Escrow, policy.GrantCode: a.Grants}[reason]
}

// FindCode says which kind an unspent code is, or is empty.
func (h *LockedAccount) FindCode(code profile.Digest) policy.Reason {
	granted, _ := h.Grant()
	for _, kind := range []policy.Reason{policy.RecoveryCode, policy.EscrowCode, policy.GrantCode} {
		set := h.accounts.CodesOf(kind).Get(h.Name)
		if _, usable := set.Holds(code); usable && (kind != policy.GrantCode || granted > 0) {
			return kind
		}
	}
	return ""
}

// Grant returns how many of root's codes are out, and until when. Those past their time are removed.
func (h *LockedAccount) Grant() (left int, until time.Time) {
	set := h.accounts.Grants.Get(h.Name)
	if set.Issued == 0 {
		return 0, until
	}
	if h.accounts.grantIsOver(set) {
		journal.Fault(h.accounts.Grants.Delete(h.Name))
		return 0, until
	}
	return set.Left(), time.Unix(0, set.Issued).Add(grantPeriod).Truncate(time.Second)
}

// grantIsOver goes by uptime too, from when it first sees a set, so that setting the clock back extends nothing.
func (a *Accounts) grantIsOver(set profile.CodeSet) bool {
	age := a.Clock.Now().Sub(time.Unix(0, set.Issued))
	a.timersMu.Lock()
	defer a.timersMu.Unlock()
	if _, seen := a.grantEnds[set.Issued]; !seen {
		a.grantEnds[set.Issued] = a.Clock.Uptime() + grantPeriod - age
	}
	return set.Left() == 0 || age < -time.Hour || age >= grantPeriod || a.Clock.Uptime() >= a.grantEnds[set.Issued]
}
