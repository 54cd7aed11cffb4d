package policy

import (
	"slices"

	"keyrhythm/detector"
	"keyrhythm/rhythm"
)

const (
	// MaxHistory is the most entries that are kept.
	MaxHistory = 200

	maxPositions = rhythm.MaxLength + 1
	// maxKeys bounds the time to judge and the size on disk. Passwords of over 15
	// characters keep fewer entries, down to 50, and have evidence to spare.
	maxKeys = 50 * maxPositions
)

// History is what is known of one way of typing one password. The zero value is empty.
type History struct {
	Entries []rhythm.Entry // oldest first

	crowdedOut int // entries that Len counts but that maxKeys left no room for
	carried    []carriedKey
	smoothing  detector.Smoothing
}

// Len counts the entries typed for this password, up to MaxHistory. It says nothing of the password's length.
func (h *History) Len() int { return len(h.Entries) + h.crowdedOut }

// Learn adds trusted entries. It ignores any that are not as long as the history's.
func (p Policy) Learn(history *History, path Path, entries ...rhythm.Entry) {
	for _, entry := range entries {
		if history.fits(entry) {
			size := min(history.Len()+1, MaxHistory)
			history.Entries = append(slices.Clip(history.Entries), tidy(entry, path))
			history.keepLatest(min(size, maxKeys/len(entry)))
			history.crowdedOut = size - len(history.Entries)
		}
	}
	if history.syntheticCount() == 0 {
		history.carried = nil
	}
	history.smoothing = detector.Smoothing{}
	if tuner, ok := p.Detector.(detector.Tuner); ok && history.Positions() > 0 {
		history.smoothing = tuner.Tune(history.Entries)
	}
}

// Wipe overwrites the timings and empties the history.
func (h *History) Wipe() {
	for _, entry := range h.Entries {
		clear(entry)
	}
	clear(h.carried)
	*h = History{}
}

func (h *History) keepLatest(n int) { h.Entries = h.Entries[max(0, len(h.Entries)-n):] }

func (h *History) fits(entry rhythm.Entry) bool {
	if len(h.Entries) == 0 && h.carried == nil {
		return possibleLength(len(entry))
	}
	return len(entry) == h.Positions() && len(entry) > 0
}

func possibleLength(positions int) bool { return positions >= 2 && positions <= maxPositions }

// Positions is the length of the entries that the history can judge, or zero if it can judge none.
func (h *History) Positions() int {
	positions := len(h.carried)
	if positions == 0 && len(h.Entries) > 0 {
		positions = len(h.Entries[0])
	}
	if !possibleLength(positions) || slices.ContainsFunc(h.Entries, func(e rhythm.Entry) bool { return len(e) != positions }) {
		return 0
	}
	return positions
}

// past is what a detector is fitted to.
func (h *History) past() detector.Past {
	if h.Positions() == 0 {
		return detector.Past{}
	}
	return detector.Past{Entries: append(h.synthesize(), h.Entries...), Synthetic: h.syntheticCount(), Smoothing: h.smoothing}
}
