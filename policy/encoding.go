package policy

import (
	"encoding/binary"
	"errors"
	"math"

	"keyrhythm/detector"
	"keyrhythm/rhythm"
)

// A stored history is a header, the carried statistics if there are any, and the
// entries. Both are padded as if the password were the longest allowed.
const (
	formatVersion = 2

	ticksPerMilli = 4 // a time is stored as 16 bits of these
	missingTicks  = math.MaxUint16
	longestTime   = 16_000
	keySize       = 4
)

type header struct {
	Version   uint8
	Positions uint8
	Size      uint8 // History.Len
	Stored    uint8 // len(History.Entries)
	Carried   bool
	Smoothing detector.Smoothing
	_         float32 // unused, as is the byte that follows the header in version 2
}

func (h header) entriesSize() int { return keySize * min(int(h.Size)*maxPositions, maxKeys) }

func (h header) valid() bool {
	smoothing := h.Smoothing
	factors := between(smoothing.Owner, 0.01, 10) && between(smoothing.Impostor, 0.01, 10)
	return h.Version >= 1 && h.Version <= formatVersion && h.Stored <= h.Size && h.Size <= MaxHistory &&
		(possibleLength(int(h.Positions)) || h.Size == 0 && !h.Carried) &&
		keySize*int(h.Stored)*int(h.Positions) <= h.entriesSize() &&
		(factors || smoothing == detector.Smoothing{})
}

func between(x, low, high float32) bool { return x >= low && x <= high }

// storedSums is a detector.Sums.
type storedSums struct{ Count, Sum, Squares float32 }

type storedCarry [maxPositions][2]storedSums

var errMalformed = errors.New("malformed history")

// AppendBinary encodes the history in at most 15 KB. The size depends on Len, and not on the password's length.
func (h *History) AppendBinary(data []byte) ([]byte, error) {
	head := header{
		Version: formatVersion, Positions: uint8(h.Positions()),
		Size: uint8(min(h.Len(), math.MaxUint8)), Stored: uint8(min(len(h.Entries), math.MaxUint8)),
		Carried: h.carried != nil, Smoothing: h.smoothing,
	}
	if !head.valid() {
		return nil, errMalformed
	}
	data, err := binary.Append(data, binary.LittleEndian, head)
	data = append(data, 0)
	if err == nil && head.Carried {
		var carry storedCarry
		for i, key := range h.carried {
			carry[i] = [2]storedSums{narrow(key.hold), narrow(key.gap)}
		}
		data, err = binary.Append(data, binary.LittleEndian, carry)
	}
	if err != nil {
		return nil, err
	}
	end := len(data) + head.entriesSize()
	for _, entry := range h.Entries {
		for _, key := range entry {
			data = appendTime(appendTime(data, key.Hold), key.Gap)
		}
	}
	return append(data, make([]byte, end-len(data))...), nil
}

// UnmarshalBinary decodes what AppendBinary wrote.
func (h *History) UnmarshalBinary(data []byte) error {
	var head header
	n, err := binary.Decode(data, binary.LittleEndian, &head)
	if err != nil || !head.valid() {
		return errMalformed
	}
	data = data[n:]
	if head.Version > 1 && len(data) > 0 {
		data = data[1:]
	}
	positions := int(head.Positions)
	decoded := History{crowdedOut: int(head.Size - head.Stored), smoothing: head.Smoothing}
	if head.Carried {
		if decoded.carried, data, err = decodeCarried(data, positions); err != nil {
			return err
		}
	}
	if len(data) != head.entriesSize() {
		return errMalformed
	}
	keys := make(rhythm.Entry, int(head.Stored)*positions)
	for i := range keys {
		keys[i] = rhythm.Key{Hold: decodeTime(data[keySize*i:]), Gap: decodeTime(data[keySize*i+2:])}
	}
	for ; len(keys) > 0; keys = keys[positions:] {
		decoded.Entries = append(decoded.Entries, keys[:positions:positions])
	}
	*h = decoded
	return nil
}

func decodeCarried(data []byte, positions int) (carried []carriedKey, rest []byte, err error) {
	var carry storedCarry
	n, err := binary.Decode(data, binary.LittleEndian, &carry)
	if err != nil {
		return nil, nil, errMalformed
	}
	for _, key := range carry[:positions] {
		if !key[0].valid() || !key[1].valid() {
			return nil, nil, errMalformed
		}
		carried = append(carried, carriedKey{key[0].widen(), key[1].widen()})
	}
	return carried, data[n:], nil
}

func narrow(s detector.Sums) storedSums {
	return storedSums{float32(s.Count), float32(s.Sum), float32(s.Squares)}
}

func (s storedSums) widen() detector.Sums {
	return detector.Sums{Count: float64(s.Count), Sum: float64(s.Sum), Squares: float64(s.Squares)}
}

func (s storedSums) valid() bool {
	return between(s.Count, 0, MaxHistory) && between(s.Sum, 0, 10*s.Count) && between(s.Squares, 0, 100*s.Count)
}

func appendTime(data []byte, time rhythm.Millis) []byte {
	ticks := uint16(missingTicks)
	if time >= 0 {
		ticks = uint16(min(time, longestTime)*ticksPerMilli + 0.5)
	}
	return binary.LittleEndian.AppendUint16(data, ticks)
}

func decodeTime(data []byte) rhythm.Millis {
	ticks := binary.LittleEndian.Uint16(data)
	if ticks == missingTicks {
		return rhythm.Missing()
	}
	return rhythm.Millis(ticks) / ticksPerMilli
}
