package profile

import (
	"encoding/binary"
	"slices"
	"strings"

	"keyrhythm/policy"
	"keyrhythm/rhythm"
)

// encodeVariants lays out each variant as four parts: its path, keys, keyboards
// and history. No part's size depends on the text's length.
func encodeVariants(variants []policy.Variant) ([]byte, error) {
	var parts [][]byte
	defer func() {
		for _, part := range parts {
			clear(part)
		}
	}()
	for _, v := range variants {
		keys := append(make([]byte, 2*rhythm.MaxLength), byte(min(len(v.Keys), rhythm.MaxLength)))
		for i, code := range v.Keys[:keys[len(keys)-1]] {
			binary.BigEndian.PutUint16(keys[2*i:], code)
		}
		history, err := v.History.AppendBinary(nil)
		if err != nil {
			return nil, err
		}
		parts = append(parts, []byte{byte(v.Path)}, keys, []byte(strings.Join(v.Keyboards, "\x00")), history)
	}
	return joinParts(parts...), nil
}

func decodeVariants(encoded []byte) (variants []policy.Variant, err error) {
	parts, ok := splitParts(encoded)
	if !ok || len(parts)%4 != 0 {
		return nil, ErrDamaged
	}
	for fields := range slices.Chunk(parts, 4) {
		path, keys := fields[0], fields[1]
		if len(path) != 1 || path[0] > byte(policy.Terminal) || len(keys) != 2*rhythm.MaxLength+1 || keys[len(keys)-1] > rhythm.MaxLength {
			return nil, ErrDamaged
		}
		v, err := decodeVariant(policy.Path(path[0]), keys[:2*int(keys[len(keys)-1])], fields[2], fields[3])
		if err != nil {
			return nil, err
		}
		variants = append(variants, v)
	}
	return variants, nil
}

func decodeVariant(path policy.Path, keys, keyboards, history []byte) (policy.Variant, error) {
	v := policy.Variant{Path: path, Keys: make([]uint16, len(keys)/2)}
	for i := range v.Keys {
		v.Keys[i] = binary.BigEndian.Uint16(keys[2*i:])
	}
	if len(keyboards) > 0 {
		v.Keyboards = strings.Split(string(keyboards), "\x00")
	}
	if v.History.UnmarshalBinary(history) != nil {
		return v, ErrDamaged
	}
	return v, nil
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
