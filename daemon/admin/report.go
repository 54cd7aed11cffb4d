package admin

import (
	"cmp"
	"slices"
	"strings"

	"keyrhythm/account"
	"keyrhythm/internal/config"
	"keyrhythm/internal/groups"
	"keyrhythm/internal/wire"
	"keyrhythm/profile"
)

func (r *request) report() error {
	r.Everyone = true
	all, err := r.selected()
	if err != nil {
		return err
	}
	settings, disabled := r.accounts.Settings(), r.accounts.Disabled()
	rows := make([]wire.ReportRow, len(all))
	for i, l := range all {
		own, codes := settings.For(l.Name, l.Groups), r.accounts.Codes.Get(l.Name)
		outcomes := func(outcome profile.Outcome) int { return strings.Count(l.Lately, string(outcome)) }
		rows[i] = wire.ReportRow{
			User: l.Name, State: summaryOf(l, disabled).State, Required: l.Required(own), HasPhrase: l.HasPhrase,
			Logins: len(l.Lately), Asked: outcomes(profile.AskedForMore), Refused: outcomes(profile.Refused), Recovered: outcomes(profile.Recovered),
			CodesLeft: codes.Left(), ToDo: toDo(l.Summary, l.state, codes.Left()),
		}
		if rows[i].Deadline, _ = l.Deadline(own); l.state == account.Damaged {
			rows[i].ToDo = []string{`import a backup, or run "keyrhythm enroll"`}
		}
	}
	rows = append(rows, r.unseenMembers(all)...)
	return wire.WriteRows(r.conn, rows)
}

// unseenMembers lists those whom the configuration wants enrolled, but who have not logged in since.
func (r *request) unseenMembers(enrolled []listed) (rows []wire.ReportRow) {
	settings, seen := r.accounts.Settings(), map[string]bool{}
	for i, members := range []config.Members{settings.Require, settings.AutoEnroll} {
		users, named := members.Split()
		inGroups, err := groups.Members(named)
		if err != nil {
			r.conn.Say("some members may be missing from the report: " + err.Error())
		}
		for _, name := range append(users, inGroups...) {
			_, found := slices.BinarySearchFunc(enrolled, name, func(l listed, name string) int { return cmp.Compare(l.Name, name) })
			if !found && !seen[name] {
				rows = append(rows, wire.ReportRow{User: name, State: string(account.Unenrolled), Required: i == 0 && name != "root", ToDo: []string{"log in, so that learning starts"}})
			}
			seen[name] = true
		}
	}
	return rows
}
