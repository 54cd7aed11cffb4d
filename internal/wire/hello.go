package wire

import "encoding/binary"

// Operation is what a client wants.
type Operation uint8

// The operations.
const (
	OpAuthenticate Operation = iota + 1
	OpCheckChange            // the preliminary phase of a password change
	OpChange                 // its update phase
	OpCommand                // a Command follows
	OpFactorPassed           // the module after a hand-over has passed
)

// Flags are facts that only the client can see.
type Flags uint8

// The flags.
const (
	HasTerminal Flags = 1 << iota // the caller is in the foreground of a terminal
	Verified                      // the rhythm has already passed on this PAM handle
	ByRoot                        // root is setting the password
	Unchecked                     // no module has checked the password yet
	Fallback                      // the next module takes over where there is doubt
	Waits                         // the client knows KindBusy; a module that a locker loaded before an upgrade may not
)

// Hello says who is asking about whom. All of it is the client's own claim.
type Hello struct {
	Operation   Operation
	Flags       Flags
	RealUID     uint32
	UID         uint32
	User        string
	Service     string
	TTY         string
	RemoteHost  string
	Requester   string // PAM_RUSER
	Password    []byte // the old one, in a password change
	NewPassword []byte
}

const (
	helloNumbers = 10
	helloStrings = 7
)

// Encode returns the body of a Hello frame.
func (h *Hello) Encode() []byte {
	body := append(make([]byte, 0, MaxFrame), byte(h.Operation), byte(h.Flags))
	body = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(body, h.RealUID), h.UID)
	for _, field := range [helloStrings][]byte{
		[]byte(h.User), []byte(h.Service), []byte(h.TTY), []byte(h.RemoteHost), []byte(h.Requester),
		h.Password, h.NewPassword,
	} {
		body = append(binary.BigEndian.AppendUint16(body, uint16(len(field))), field...)
	}
	return body
}

// ParseHello decodes a Hello frame. The passwords stay in the frame's own
// memory, so that wiping the frame wipes them.
func ParseHello(frame Frame) (Hello, error) {
	body := frame.Body
	if frame.Kind != KindHello || len(body) < helloNumbers || body[0] == 0 || body[0] > byte(OpFactorPassed) {
		return Hello{}, ErrMalformed
	}
	var fields [helloStrings][]byte
	rest := body[helloNumbers:]
	for i := range fields {
		if len(rest) < 2 {
			return Hello{}, ErrMalformed
		}
		end := 2 + int(binary.BigEndian.Uint16(rest))
		if end > len(rest) {
			return Hello{}, ErrMalformed
		}
		fields[i], rest = rest[2:end:end], rest[end:]
	}
	if len(rest) > 0 {
		return Hello{}, ErrMalformed
	}
	return Hello{
		Operation: Operation(body[0]), Flags: Flags(body[1]),
		RealUID: binary.BigEndian.Uint32(body[2:]), UID: binary.BigEndian.Uint32(body[6:]),
		User: string(fields[0]), Service: string(fields[1]), TTY: string(fields[2]),
		RemoteHost: string(fields[3]), Requester: string(fields[4]),
		Password: fields[5], NewPassword: fields[6],
	}, nil
}
