package train

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"keyrhythm/detector"
	"keyrhythm/policy"
)

// Rates is what became of the held-out logins to one kind of account. All but FurtherTries are shares of logins.
type Rates struct {
	account
	Owners int

	Again, FurtherTries, Code               float64 // for owners
	Impostor, BeforeOwner, Blanking, Script float64 // that get in
}

// pooled is every group's logins to one kind of account.
type pooled struct {
	account
	owners int
	logins [loginKinds][]weighted
}

// weighted is a login, with a weight that makes every owner count alike.
type weighted struct {
	tries  []try
	weight float64
}

func pool(all []*logins, kinds []account) (pools []pooled) {
	for _, a := range kinds {
		p := pooled{account: a}
		groups := slices.DeleteFunc(slices.Clone(all), func(l *logins) bool { return l.account != a })
		for _, l := range groups {
			p.owners += l.owners
		}
		for _, l := range groups {
			for kind, logins := range l.tries {
				for _, tries := range logins {
					// Most impostors have no try in their favour, and fail under any numbers.
					if kind == ownerLogins || slices.ContainsFunc(tries, func(t try) bool { return t.person < 0 }) {
						p.logins[kind] = append(p.logins[kind], weighted{tries, float64(l.owners) / float64(p.owners*len(logins))})
					}
				}
			}
		}
		if p.owners > 0 {
			pools = append(pools, p)
		}
	}
	return pools
}

func play(pools []pooled, c detector.Calibration) (rates []Rates) {
	for i := range pools {
		rates = append(rates, pools[i].play(&c))
	}
	return rates
}

func (p *pooled) play(c *detector.Calibration) Rates {
	scale := c.Scale()
	// passes returns how many tries it takes, or zero if they all fail.
	passes := func(tries []try) int {
		var streak policy.Streak
		for n, t := range tries {
			person, script := c.Adjust(t.person, t.script, t.keys, t.entries)
			if streak.Add(t.text, &scale, person+t.blanks*c.Blank, script+t.blanks*c.Blank); streak.Excess(&scale) <= 0 {
				return n + 1
			}
		}
		return 0
	}
	share := func(kind int, test func(tries []try) bool) (total float64) {
		for _, login := range p.logins[kind] {
			if test(login.tries) {
				total += login.weight
			}
		}
		return total
	}
	getsIn := func(tries []try) bool { return passes(tries) > 0 }
	r := Rates{
		account: p.account, Owners: p.owners,
		Impostor: share(impostorLogins, getsIn), Blanking: share(blankingLogins, getsIn), Script: share(scriptLogins, getsIn),
		// The owner's login clears the first try, and the next starts with the password again.
		BeforeOwner: share(impostorLogins, func(tries []try) bool {
			again := 1 + slices.IndexFunc(tries[1:], func(t try) bool { return t.text == policy.Password })
			return getsIn(tries[:1]) || getsIn(tries[again:])
		}),
	}
	for _, login := range p.logins[ownerLogins] {
		tries := passes(login.tries)
		if tries != 1 {
			r.Again += login.weight
		}
		if tries == 0 {
			if tries = len(login.tries) + 1; tries > policy.MaxRejections {
				r.Code += login.weight
			}
		}
		r.FurtherTries += login.weight * float64(tries-1)
	}
	return r
}

// WriteRates writes a table with a row for each kind of account.
func WriteRates(w io.Writer, rates []Rates) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "presses only\tentries\tkeys\tphrase\towners\ttypes again\tcode\timpostor\tbefore owner\tblanking\tscript\t")
	for _, r := range rates {
		fmt.Fprintf(table, "%t\t%d\t%d\t%t\t%d\t", r.pressesOnly, r.entries, r.keys, r.phrase, r.Owners)
		for _, share := range []float64{r.Again, r.Code, r.Impostor, r.BeforeOwner, r.Blanking, r.Script} {
			fmt.Fprintf(table, "%.1f%%\t", 100*share)
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}
