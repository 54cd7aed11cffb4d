package daemon

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"keyrhythm/internal/hint"
	"keyrhythm/profile"
)

// owners returns the enrollments that an account's name or uid points to, the
// name's first. After a rename they are not the account that was asked about.
func (d *Daemon) owners(id profile.Identity) []profile.Marker {
	var owners []profile.Marker
	if marker, ok := d.markers.ByName(id); ok {
		owners = append(owners, marker)
	}
	if marker, ok := d.markers.ByUID(id); ok && !slices.Contains(owners, marker) {
		owners = append(owners, marker)
	}
	return owners
}

// stanceNow resolves a pause into what it means at this moment.
func stanceNow(marker profile.Marker) profile.Stance {
	switch {
	case marker.Stance == profile.Observe, marker.Stance == profile.Trial:
		return marker.Stance
	case marker.Stance == profile.Pause && time.Now().Unix() < marker.Until:
		return profile.Observe
	}
	return profile.Enforce
}

// checkUnclaimed refuses an account whose name or uid is in anyone's enrollment but owner's.
func (d *Daemon) checkUnclaimed(id, owner profile.Identity) error {
	for _, marker := range d.owners(id) {
		if marker.Identity != owner {
			return hint.New(
				fmt.Sprintf("%s (uid %d) clashes with the profile of %s (uid %d)", id.Name, id.UID, marker.Name, marker.UID),
				fmt.Sprintf(`if they are one person, run "sudo keyrhythm unlock %s"; if not, "sudo keyrhythm delete %s"`,
					id.Name, marker.Name))
		}
	}
	return nil
}

// commit writes records and then their markers. After a crash between the two,
// SyncMarkers finishes the job.
func (d *Daemon) commit(records ...*profile.Record) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	markers := make([]profile.Marker, len(records))
	for i, record := range records {
		markers[i] = d.settings.Load().markerFor(&record.Account)
	}
	if err := d.store.Put(records...); err != nil {
		return err
	}
	return d.markers.Write(markers...)
}

// remove unenrolls an account. The markers go first, since without a record they would refuse
// its owner. The codes go last, since a record that survives gets its markers back.
func (d *Daemon) remove(id profile.Identity) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	if err := d.markers.Remove(id); err != nil {
		return err
	}
	if err := d.store.Delete(id.Name); err != nil {
		return err
	}
	return errors.Join(d.codes.Delete(id.Name), d.store.Scrub())
}

// rebind moves a record to its account's present name and uid.
func (d *Daemon) rebind(record *profile.Record, id profile.Identity) error {
	old := *record
	if !id.Valid() {
		return hint.New(fmt.Sprintf("there is no account %q", id.Name), "name the account as it is called now")
	}
	if err := d.checkUnclaimed(id, old.Identity); err != nil {
		return err
	}
	moved := old
	moved.Identity = id
	if id.UID == 0 && old.UID != 0 {
		moved.Mode = "" // enforcing root takes its own flag
	}
	if _, err := d.codes.Merge(map[string]profile.CodeSet{id.Name: d.codes.Get(old.Name)}); err != nil {
		return err
	}
	if err := d.commit(&moved); err != nil {
		return err
	}
	*record = moved
	if id.Name == old.Name {
		return d.markers.Remove(old.Identity)
	}
	return d.remove(old.Identity)
}

// SyncMarkers makes the markers agree with the store and the configuration. It
// never removes one: a marker without a record is damage, not an unenrollment.
func (d *Daemon) SyncMarkers() {
	defer d.idle.Reset(idleAfter)
	d.changing.Lock()
	accounts, err := d.store.Accounts()
	markers := make([]profile.Marker, len(accounts))
	for i := range accounts {
		markers[i] = d.settings.Load().markerFor(&accounts[i])
	}
	logFault(d.markers.Write(markers...))
	d.changing.Unlock()
	d.listenIfNeeded()
	if damaged := d.damaged(d.markers.Names()); err == nil && len(damaged) > 0 {
		logFault(fmt.Errorf("the profiles of these accounts are damaged or missing: %q", damaged))
	}
}

// damaged keeps the names whose record cannot be read.
func (d *Daemon) damaged(names []string) []string {
	intact, _ := d.store.Intact() // what a failure hides counts as damaged
	names = slices.DeleteFunc(names, func(name string) bool { return intact[name] })
	slices.Sort(names)
	return names
}
