//go:build linux

package e2e

import (
	"time"
)

// logInForDays has the owner log in ten times a day, and decline any offer.
func (p people) logInForDays(password string, days int) {
	for range days {
		for range 10 {
			p.theOwner(password).getsIn(console())
		}
		p.must(p.StepClock(24 * time.Hour))
	}
}
