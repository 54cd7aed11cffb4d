package network

import "keyrhythm/rhythm"

// Scorer sets entries against one history. It is not safe for concurrent use.
type Scorer struct {
	net     *Network
	summary *Summary

	// These would give away the password, so they are wiped after each entry.
	keys  []Key
	batch Batch
	pass  Pass
}

// Fit digests a history, as Summarize does.
func (n *Network) Fit(history []rhythm.Entry) *Scorer {
	return &Scorer{net: n, summary: Summarize(history), keys: make([]Key, len(history[0]))}
}

// LogOdds returns both outputs. The characters count only if each position has one, apart from Enter.
func (s *Scorer) LogOdds(entry rhythm.Entry, characters []rune) (person, script float64) {
	if enter := len(s.keys) - len(characters); enter == 0 || enter == 1 {
		for i, character := range characters {
			s.keys[i] = KeyOf(character)
		}
	}
	s.summary.Describe(&s.batch, entry, s.keys, &s.net.People)
	s.net.Forward(&s.pass, &s.batch)

	clear(s.keys)
	s.batch.wipe()
	s.pass.wipe()
	return float64(s.pass.LogOdds[Person][0]), float64(s.pass.LogOdds[Script][0])
}
