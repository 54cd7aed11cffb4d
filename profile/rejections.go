package profile

import (
	"cmp"
	"fmt"
	"os"

	"keyrhythm/policy"
)

// Rejections is the folder of counts that the store would not take. Without it, each restart on a full disk
// would give a thief new tries. A count is the target of a symbolic link, which needs no free block.
type Rejections struct{ folder folder }

const rejectionsFormat = "%d %t %d %t" // each path's count, and whether it is locked

// OpenRejections returns the counts at path. It makes the folder now, while there may be room.
func OpenRejections(path string) Rejections {
	r := Rejections{privateFolder(path)}
	_ = r.folder.create() // Put reports it
	return r
}

// Put keeps an account's counts.
func (r Rejections) Put(name string, s policy.Streaks) error {
	text, draft := fmt.Sprintf(rejectionsFormat, s[0].Rejections, s[0].Locked, s[1].Rejections, s[1].Locked), "new-"+name
	return cmp.Or(r.folder.remove(draft), os.Symlink(text, r.folder.join(draft)), r.folder.rename(draft, namePrefix+name))
}

// Names lists the accounts that have counts.
func (r Rejections) Names() []string { return r.folder.accounts() }

// Restore raises the streaks to an account's counts.
func (r Rejections) Restore(name string, streaks *policy.Streaks) {
	var kept policy.Streaks
	text, _ := os.Readlink(r.folder.join(namePrefix + name))
	_, _ = fmt.Sscanf(text, rejectionsFormat, &kept[0].Rejections, &kept[0].Locked, &kept[1].Rejections, &kept[1].Locked) // what is unread stays zero
	for path := range streaks {
		s := &streaks[path]
		s.Rejections, s.Locked = max(s.Rejections, kept[path].Rejections), s.Locked || kept[path].Locked
	}
}

// Delete removes an account's counts, once the store has them.
func (r Rejections) Delete(name string) error { return r.folder.remove(namePrefix + name) }
