package wire

import (
	"encoding/binary"
	"errors"
	"time"

	"keyrhythm/internal/keystroke"
)

// The first byte of an answer.
const (
	Answered byte = iota
	Unanswered
)

// A timed answer is a record for each byte typed: the byte, and 32 bits of microseconds.
const keystrokeSize = 5

// ErrUnanswered reports a question that was cancelled, timed out or could not be put.
var ErrUnanswered = errors.New("no answer")

// ParseAnswer returns what an Answer frame holds.
func ParseAnswer(frame Frame) ([]byte, error) {
	switch {
	case frame.Kind != KindAnswer || len(frame.Body) == 0:
		return nil, ErrMalformed
	case frame.Body[0] != Answered:
		return nil, ErrUnanswered
	}
	return frame.Body[1:], nil
}

// EncodeKeystrokes returns the body of the answer to a Time frame.
func EncodeKeystrokes(keys []keystroke.Keystroke) []byte {
	body := append(make([]byte, 0, 1+keystrokeSize*len(keys)), Answered)
	for _, key := range keys {
		body = binary.BigEndian.AppendUint32(append(body, key.Byte), uint32((key.At - keys[0].At).Microseconds()))
	}
	return body
}

// ParseKeystrokes decodes the answer to a Time frame.
func ParseKeystrokes(answer []byte) ([]keystroke.Keystroke, error) {
	if len(answer) == 0 || len(answer)%keystrokeSize != 0 {
		return nil, ErrMalformed
	}
	keys := make([]keystroke.Keystroke, len(answer)/keystrokeSize)
	for i := range keys {
		record := answer[i*keystrokeSize:]
		keys[i] = keystroke.Keystroke{Byte: record[0], At: time.Duration(binary.BigEndian.Uint32(record[1:])) * time.Microsecond}
		if i > 0 && keys[i].At < keys[i-1].At {
			return nil, ErrMalformed
		}
	}
	return keys, nil
}
