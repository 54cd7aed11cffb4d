package profile

import (
	"encoding/binary"
	"slices"
	"strings"

	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// MaxWays is how many ways of typing a profile can hold.
const MaxWays = 4

const maxKeyboards = 8

// Secret is the sealed part of a record. It would give away much of the password.
type Secret struct {
	Ways     []Way
	Terminal policy.History // presses alone, by character
}

// Way is one way of typing the password at a keyboard: a layout, or a very different keyboard.
type Way struct {
	Keys      []uint16 // empty until an entry has shown them
	Keyboards []string
	History   policy.History
}

// Remember adds a keyboard to those that this way has passed on.
func (w *Way) Remember(keyboard string) {
	if keyboard != "" && !slices.Contains(w.Keyboards, keyboard) {
		w.Keyboards = append(w.Keyboards[max(0, len(w.Keyboards)+1-maxKeyboards):], keyboard)
	}
}

// Wipe zeroes the keys and timings.
func (s *Secret) Wipe() {
	s.Terminal.Wipe()
	for _, way := range s.Ways {
		clear(way.Keys)
		way.History.Wipe()
	}
}

// encode lays the secret out as parts: the terminal history, then each way's
// keys, keyboards and history. No part's size depends on the password's length.
func (s *Secret) encode() ([]byte, error) {
	terminal, err := s.Terminal.AppendBinary(nil)
	if err != nil {
		return nil, err
	}
	parts := [][]byte{terminal}
	for _, way := range s.Ways {
		keys := make([]byte, 2*rhythm.MaxLength)
		for i, code := range way.Keys {
			binary.BigEndian.PutUint16(keys[2*i:], code)
		}
		history, err := way.History.AppendBinary(nil)
		if err != nil {
			return nil, err
		}
		parts = append(parts, keys, []byte(strings.Join(way.Keyboards, "\x00")), history)
	}
	encoded := joinParts(parts...)
	for _, part := range parts {
		clear(part)
	}
	return encoded, nil
}

func decodeSecret(encoded []byte) (*Secret, error) {
	parts, ok := splitParts(encoded)
	if !ok || len(parts)%3 != 1 {
		return nil, ErrDamaged
	}
	secret := &Secret{}
	if secret.Terminal.UnmarshalBinary(parts[0]) != nil {
		return nil, ErrDamaged
	}
	for fields := range slices.Chunk(parts[1:], 3) {
		keys, keyboards, history := fields[0], fields[1], fields[2]
		way := Way{Keys: make([]uint16, 0, rhythm.MaxLength)}
		if len(keys) != 2*rhythm.MaxLength || way.History.UnmarshalBinary(history) != nil {
			return nil, ErrDamaged
		}
		for ; len(keys) > 0 && binary.BigEndian.Uint16(keys) != 0; keys = keys[2:] {
			way.Keys = append(way.Keys, binary.BigEndian.Uint16(keys))
		}
		if len(keyboards) > 0 {
			way.Keyboards = strings.Split(string(keyboards), "\x00")
		}
		secret.Ways = append(secret.Ways, way)
	}
	return secret, nil
}

// joinParts puts a 32-bit length before each part.
func joinParts(parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += 4 + len(part)
	}
	joined := make([]byte, 0, size)
	for _, part := range parts {
		joined = append(binary.BigEndian.AppendUint32(joined, uint32(len(part))), part...)
	}
	return joined
}

func splitParts(joined []byte) (parts [][]byte, ok bool) {
	for len(joined) >= 4 {
		end := 4 + uint64(binary.BigEndian.Uint32(joined))
		if end > uint64(len(joined)) {
			return nil, false
		}
		parts, joined = append(parts, joined[4:end]), joined[end:]
	}
	return parts, len(joined) == 0
}
