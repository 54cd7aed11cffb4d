package policy

import (
	"encoding/binary"
	"errors"

	"keyrhythm/rhythm"
)

const maxHistory = 200

// History is what is known of one way of typing one password. The zero value is empty.
type History struct {
	Entries []rhythm.Entry // oldest first
}

// Learn adds trusted entries: an enrollment, or the tries of a streak that ended in a pass.
func (p Policy) Learn(history *History, _ Path, entries ...rhythm.Entry) {
	all := append(history.Entries, entries...)
	history.Entries = all[max(0, len(all)-maxHistory):]
}

// Relearn adds an entry that was rejected but that a recovery code vouches for.
func (p Policy) Relearn(history *History, path Path, entry rhythm.Entry) {
	p.Learn(history, path, entry)
}

// Len counts the entries typed for this password.
func (h *History) Len() int { return len(h.Entries) }

// CarryOver returns the history with which a new password starts.
func (h *History) CarryOver(_, _ []rune) History { return History{} }

const encodedEntry = (rhythm.MaxLength + 1) * 8

// AppendBinary encodes the history. The size does not depend on the password's length.
func (h *History) AppendBinary(data []byte) ([]byte, error) {
	for _, entry := range h.Entries {
		padded := rhythm.Blank(rhythm.MaxLength + 1)
		copy(padded, entry)
		data, _ = binary.Append(append(data, byte(len(entry))), binary.LittleEndian, padded)
	}
	return data, nil
}

// UnmarshalBinary decodes what AppendBinary wrote.
func (h *History) UnmarshalBinary(data []byte) error {
	for ; len(data) > encodedEntry && data[0] <= rhythm.MaxLength+1; data = data[1+encodedEntry:] {
		entry := make(rhythm.Entry, data[0])
		if _, err := binary.Decode(data[1:], binary.LittleEndian, entry); err != nil {
			return err
		}
		h.Entries = append(h.Entries, entry)
	}
	if len(data) > 0 {
		return errors.New("malformed history")
	}
	return nil
}
