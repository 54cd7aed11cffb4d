// Package exportfile is the text that "keyrhythm export" writes:
//
//	keyrhythm-export 2
//	alice BASE64
//	bob BASE64
//	end
//
// The last line keeps a file that was cut short from passing for a whole one.
package exportfile

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"keyrhythm/internal/wire"
)

const (
	header  = "keyrhythm-export 2"
	header1 = "keyrhythm-export 1" // the same but for what the base64 holds
	trailer = "end"
	// MaxSize is the largest file that Read takes.
	MaxSize = 4 << 30
)

// ErrTooLarge reports a file over MaxSize.
var ErrTooLarge = errors.New("it is over 4 GiB")

// Writer writes a file. Errors are kept for Close.
type Writer struct {
	out     *bufio.Writer
	written map[string]bool
}

// NewWriter starts a file.
func NewWriter(file io.Writer) *Writer {
	w := &Writer{out: bufio.NewWriterSize(file, 1<<20), written: map[string]bool{}}
	_, _ = w.out.WriteString(header + "\n")
	return w
}

// Add writes an account, unless it is there already.
func (w *Writer) Add(backup wire.Backup) error {
	if w.written[backup.User] {
		return nil
	}
	w.written[backup.User] = true
	line := append(w.out.AvailableBuffer(), backup.User+" "...)
	_, err := w.out.Write(append(base64.StdEncoding.AppendEncode(line, backup.Profile), '\n'))
	return err
}

// Close ends the file.
func (w *Writer) Close() error {
	_, _ = w.out.WriteString(trailer + "\n")
	return w.out.Flush()
}

// Read returns the accounts of a whole file, without their uids.
func Read(file io.Reader) (backups []wire.Backup, err error) {
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), wire.MaxData)
	seen, size := map[string]bool{}, int64(0)
	var begun, ended bool
	for number := 1; lines.Scan(); number++ {
		if size += int64(len(lines.Bytes())) + 1; size > MaxSize {
			return nil, ErrTooLarge
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		switch {
		case len(line) == 0:
		case !begun && string(line) != header && string(line) != header1:
			return nil, fmt.Errorf("line %d is not %q", number, header)
		case !begun:
			begun = true
		case ended:
			return nil, fmt.Errorf("line %d comes after %q", number, trailer)
		case string(line) == trailer:
			ended = true
		default:
			backup, ok := parseLine(line)
			if !ok || seen[backup.User] {
				return nil, fmt.Errorf("line %d is not a new name followed by base64", number)
			}
			backups, seen[backup.User] = append(backups, backup), true
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if !ended {
		return nil, fmt.Errorf("it stops before the line %q", trailer)
	}
	return backups, nil
}

func parseLine(line []byte) (wire.Backup, bool) {
	split := bytes.LastIndexAny(line, " \t") // a name may have spaces
	profile, err := base64.StdEncoding.AppendDecode(nil, line[split+1:])
	return wire.Backup{User: string(bytes.TrimSpace(line[:split+1])), Profile: profile}, split > 0 && err == nil
}
