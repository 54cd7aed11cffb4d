package wire

import (
	"bytes"
	"errors"
	"reflect"
	"testing"
	"time"

	"keyrhythm/internal/keystroke"

	"pgregory.net/rapid"
)

func framed(kind Kind, body []byte) []byte {
	var buffer bytes.Buffer
	_ = Write(&buffer, kind, body)
	return buffer.Bytes()
}

func TestHelloSurvivesTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return rapid.StringN(0, -1, 255).Draw(t, "text") }
		sent := Hello{
			Operation: Operation(rapid.IntRange(1, 4).Draw(t, "operation")), Flags: Flags(rapid.Uint8().Draw(t, "flags")),
			RealUID: rapid.Uint32().Draw(t, "real"), UID: rapid.Uint32().Draw(t, "uid"),
			User: text(), Service: text(), TTY: text(), RemoteHost: text(), Requester: text(),
			Password: []byte(text()), NewPassword: []byte(text()),
		}
		frame, err := Read(bytes.NewReader(framed(KindHello, sent.Encode())), MaxFrame)
		got, parseErr := ParseHello(frame)
		if err != nil || parseErr != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("got %+v, %v, %v", got, err, parseErr)
		}
	})
}

func TestFramesThatAreRefused(t *testing.T) {
	for _, frame := range []string{"\x00\x00\x00\x00", "\x00\x00\x00\x01\x01", "\x00\x00\x10\x01", "\x00\x00\x00\x02\x02\x01"} {
		if _, err := Read(bytes.NewReader([]byte(frame)), MaxFrame); !errors.Is(err, ErrMalformed) {
			t.Errorf("%q: %v", frame, err)
		}
	}
}

// FuzzRequest covers all that a peer can send: whatever parses must encode back to the same bytes.
func FuzzRequest(f *testing.F) {
	f.Add(framed(KindHello, (&Hello{Operation: OpAuthenticate, User: "alice", Password: []byte("secret")}).Encode()))
	f.Add(framed(KindAnswer, EncodeKeystrokes([]keystroke.Keystroke{{Byte: 'a'}, {Byte: '\r', At: time.Second}})))
	f.Add(framed(KindData, []byte(`{"action":"pause","duration":5}`)))
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := Read(bytes.NewReader(data), MaxFrame)
		if err != nil {
			return
		}
		if hello, err := ParseHello(frame); err == nil && !bytes.Equal(hello.Encode(), frame.Body) {
			t.Errorf("%+v encodes otherwise", hello)
		}
		if _, err := ParseData[Command](frame); err == nil && frame.Kind != KindData {
			t.Error("a command in another kind of frame")
		}
		if backup, err := ParseBackup(frame); err == nil && 5+len(backup.User)+len(backup.Profile) != len(frame.Body) {
			t.Errorf("%+v is not the whole frame", backup)
		}
		answer, _ := ParseAnswer(frame)
		if keys, err := ParseKeystrokes(answer); err == nil {
			if text, entry := keystroke.Replay(keys); len(entry) > len(text)+1 {
				t.Errorf("%d positions for %d bytes", len(entry), len(text))
			}
			if keys[0].At == 0 && !bytes.Equal(EncodeKeystrokes(keys), frame.Body) {
				t.Errorf("%v encodes otherwise", keys)
			}
		}
	})
}
