// Package wire is the protocol on the daemon's socket. pam/wire.h is its C half.
//
// A frame is a 32-bit big-endian length, then that many bytes: the version, a
// Kind, and a body. A client opens with Hello, and the CLI follows that with a
// Command. From then on the daemon leads: it shows messages and asks questions
// until it ends the exchange with Done or Fail.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Version is the protocol's version.
const Version = 1

// The longest frames: MaxFrame for all but Data and Backup.
const (
	MaxFrame = 4096
	MaxData  = 16 << 20
)

// Kind says what a frame's body is.
type Kind uint8

// The kinds of frame.
const (
	KindHello  Kind = iota + 1 // a Hello
	KindAnswer                 // a Status, then the answer
	KindInfo                   // text to show
	KindWarn                   // text to show as an error
	KindAsk                    // a question, to be answered without echo
	KindTime                   // the longest silence in seconds, then a prompt for a line to time on the terminal
	KindDone                   // a Result
	KindData                   // JSON, to or from the CLI
	KindFail                   // a hint.Error in JSON, to the CLI
	KindBackup                 // a Backup, to or from the CLI
	KindBusy                   // one byte, unused: the module starts its wait for a reply again
)

// Result ends an exchange.
type Result uint8

// The results.
const (
	Pass        Result = iota + 1
	Ignore             // not keyrhythm's business
	Refuse             // as if the password were wrong
	Unavailable        // the daemon cannot serve the request
	HandOver           // refuse, unless the next module passes
)

// ErrMalformed reports bytes that are not this protocol.
var ErrMalformed = errors.New("malformed message")

// Frame is one message.
type Frame struct {
	Kind Kind
	Body []byte
}

// Write sends a frame, and wipes its own copy of the body.
func Write(w io.Writer, kind Kind, body []byte) error {
	frame := binary.BigEndian.AppendUint32(make([]byte, 0, 6+len(body)), uint32(2+len(body)))
	frame = append(append(frame, Version, byte(kind)), body...)
	defer clear(frame)
	_, err := w.Write(frame)
	return err
}

// Read receives a frame of at most limit bytes.
func Read(r io.Reader, limit uint32) (Frame, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return Frame{}, err
	}
	length := binary.BigEndian.Uint32(prefix[:])
	if length < 2 || length > limit {
		return Frame{}, fmt.Errorf("%w: %d bytes long", ErrMalformed, length)
	}
	frame := make([]byte, length)
	if _, err := io.ReadFull(r, frame); err != nil {
		return Frame{}, err
	}
	if frame[0] != Version {
		return Frame{}, fmt.Errorf("%w: protocol version %d, not %d", ErrMalformed, frame[0], Version)
	}
	return Frame{Kind: Kind(frame[1]), Body: frame[2:]}, nil
}

// WriteData sends a value as a Data frame.
func WriteData[T Data](w io.Writer, value T) error { return writeJSON(w, value) }

// WriteRows sends rows in batches, so that no frame is too long.
func WriteRows[T Row](w io.Writer, rows []T) error {
	const batch = 1000
	for some := range slices.Chunk(rows, batch) {
		if err := writeJSON(w, some); err != nil {
			return err
		}
	}
	return nil
}

func writeJSON[T any](w io.Writer, value T) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Write(w, KindData, body)
}

// ParseData decodes a Data frame.
func ParseData[T Data](frame Frame) (T, error) { return parseJSON[T](frame) }

// ParseRows decodes one batch of rows.
func ParseRows[T Row](frame Frame) ([]T, error) { return parseJSON[[]T](frame) }

func parseJSON[T any](frame Frame) (value T, err error) {
	if frame.Kind != KindData {
		return value, ErrMalformed
	}
	err = json.Unmarshal(frame.Body, &value)
	return value, err
}
