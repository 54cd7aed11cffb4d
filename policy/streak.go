package policy

// reservedTries is how many of a path's tries the other path cannot use up: two of each text.
const reservedTries = 4

// Tally sums up the scored entries of one text in a streak.
type Tally struct {
	Count  int     `json:"count"`
	Total  float64 `json:"total"`           // of the evidence that they are another person's, each capped, in the detector's units
	Script float64 `json:"script,omitzero"` // the same for their being an average rhythm
}

// Streak is the evidence since the last pass on one path. Time never clears it.
type Streak struct {
	Rejections int              `json:"rejections"`
	Excused    int              `json:"excused,omitzero"` // the other path's rejections from before this one's last pass
	Texts      [textCount]Tally `json:"texts"`
	Locked     bool             `json:"locked,omitzero"`
}

// Streaks holds an account's streak on each Path.
type Streaks [2]Streak

// Rejections counts the failed entries on both paths.
func (s *Streaks) Rejections() int { return s[Keyboard].Rejections + s[Terminal].Rejections }

// Locked reports whether either path is.
func (s *Streaks) Locked() bool { return s[Keyboard].Locked || s[Terminal].Locked }

// LockedOut reports whether a path is locked, and nobody has since been accepted on the other.
func (s *Streaks) LockedOut() bool {
	return s[Keyboard].Locked && s[Terminal].Excused == 0 || s[Terminal].Locked && s[Keyboard].Excused == 0
}

// TriesLeft is how many more failed entries lock a path. The paths share their tries, so that a thief
// does not get ten on each. But each keeps a few, so that he cannot lock the one that he cannot reach.
func (s *Streaks) TriesLeft(path Path) int {
	elsewhere := s[path.other()].Rejections - s[path].Excused
	return MaxRejections - s[path].Rejections - min(elsewhere, MaxRejections-reservedTries)
}

// reject stores a streak that has grown by a failed entry.
func (s *Streaks) reject(path Path, streak Streak) {
	s[path] = streak
	s[path].Locked = s.TriesLeft(path) <= 0
}

// pass clears one path's evidence. A code at the desk gives a remote thief no new tries.
func (s *Streaks) pass(path Path) {
	s[path], s[path.other()].Excused = Streak{Excused: s[path.other()].Rejections}, 0
}

func (p Path) other() Path { return Keyboard + Terminal - p }
