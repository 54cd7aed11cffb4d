package admin

import (
	"cmp"
	"slices"

	"keyrhythm/account"
	"keyrhythm/internal/config"
	"keyrhythm/internal/groups"
	"keyrhythm/internal/wire"
	"keyrhythm/policy"
)

func (r *request) report() error {
	r.Everyone = true
	all, err := r.selected()
	if err != nil {
		return err
	}
	settings, disabled := r.Accounts.Settings(), r.Accounts.Disabled()
	rows := make([]wire.ReportRow, len(all))
	for i, l := range all {
		own, codes := settings.For(l.Name, l.Groups), r.Accounts.Codes.Get(l.Name)
		rows[i] = wire.ReportRow{
			User: l.Name, State: summaryOf(l, disabled).State, Required: l.Required(own), HasPhrase: l.HasPhrase,
			Logins: len(l.RecentOutcomes), Asked: l.Counted(policy.AskedForMore), Refused: l.Counted(policy.Refused), Recovered: l.Counted(policy.Recovered),
			CodesLeft: codes.Left(), ToDo: r.toDo(l, codes.Left()), Exceptions: l.exceptions,
		}
		if rows[i].Deadline, _ = l.Deadline(own); l.state == account.Damaged {
			rows[i].ToDo = []string{`import a backup, or run "keyrhythm enroll"`}
		}
	}
	rows = append(rows, r.unseenMembers(all)...)
	return wire.WriteRows(r.Conn, rows)
}

// unseenMembers lists those whom the configuration wants enrolled, but who have not logged in since.
func (r *request) unseenMembers(enrolled []listed) (rows []wire.ReportRow) {
	settings, seen := r.Accounts.Settings(), map[string]bool{}
	for i, members := range []config.Members{settings.Require, settings.AutoEnroll} {
		users, named := members.Split()
		inGroups, err := groups.Members(named)
		if err != nil {
			r.Say("some members may be missing from the report: " + err.Error())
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
