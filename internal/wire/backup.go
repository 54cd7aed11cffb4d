package wire

import (
	"bytes"
	"encoding/binary"
	"io"
)

// Backup is one account in an export. Only the daemon reads Profile.
type Backup struct {
	User    string
	UID     uint32
	Profile []byte
}

// WriteBackup sends the uid, the name, a zero byte and the profile. JSON would cost most of a large export's time.
func WriteBackup(w io.Writer, backup Backup) error {
	body := binary.BigEndian.AppendUint32(make([]byte, 0, 5+len(backup.User)+len(backup.Profile)), backup.UID)
	return Write(w, KindBackup, append(append(body, backup.User+"\x00"...), backup.Profile...))
}

// ParseBackup decodes a Backup frame.
func ParseBackup(frame Frame) (Backup, error) {
	if frame.Kind == KindBackup && len(frame.Body) > 4 {
		if name, profile, ok := bytes.Cut(frame.Body[4:], []byte{0}); ok {
			return Backup{User: string(name), UID: binary.BigEndian.Uint32(frame.Body), Profile: profile}, nil
		}
	}
	return Backup{}, ErrMalformed
}
