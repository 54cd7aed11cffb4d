package policy

// Tally sums up the scored entries of one text in a streak.
type Tally struct {
	Count  int     `json:"count"`
	Total  float64 `json:"total"`           // of their scores' excess over the threshold, each capped, in the detector's units
	Script float64 `json:"script,omitzero"` // the same for their being an average rhythm, if the detector scores that
}

// Streak is the evidence since the last pass on one path. Time never clears it.
type Streak struct {
	Rejections int              `json:"rejections"`
	Texts      [textCount]Tally `json:"texts"`
	Locked     bool             `json:"locked,omitzero"`
}

// Streaks holds an account's streak on each Path.
type Streaks [2]Streak

// Rejections counts the failed entries on both paths.
func (s *Streaks) Rejections() int { return s[Keyboard].Rejections + s[Terminal].Rejections }

// TriesLeft is how many more failed entries lock the account.
func (s *Streaks) TriesLeft() int {
	left := MaxRejections
	for _, streak := range s {
		if !streak.Locked {
			left -= streak.Rejections
		}
	}
	return left
}

// Set replaces one path's streak. The paths share their tries, so the last one locks both.
// Each is then unlocked by itself: a code at the desk gives a remote thief no new tries.
func (s *Streaks) Set(path Path, streak Streak) {
	if s[path] = streak; s.TriesLeft() <= 0 {
		s[Keyboard].Locked, s[Terminal].Locked = true, true
	}
}
