package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// backup is one account as it is exported. The seal stays sealed.
type backup struct {
	Format   int    `json:"format"`
	Record   Record `json:"record"`
	Codes    []byte `json:"codes"`
	Checksum []byte `json:"checksum"`
}

// sum guards what JSON's own syntax cannot, so that a mangled backup never replaces a good profile.
func (b *backup) sum() []byte {
	seal := b.Record.Seal
	return checksum(b.Record.Name, joinParts(seal.Salt, seal.Current, seal.Previous, b.Codes))
}

// EncodeBackup returns an account's record and codes as JSON.
func EncodeBackup(record *Record, codes CodeSet) ([]byte, error) {
	b := backup{Format: Format, Record: *record, Codes: codes.Encode()}
	b.Checksum = b.sum()
	return json.Marshal(b)
}

// DecodeBackup reads what EncodeBackup wrote.
func DecodeBackup(encoded []byte) (*Record, CodeSet, error) {
	var b backup
	switch err := json.Unmarshal(encoded, &b); {
	case err != nil:
		return nil, CodeSet{}, err
	case b.Format != Format:
		return nil, CodeSet{}, fmt.Errorf("it has format %d, and this keyrhythm reads format %d", b.Format, Format)
	case !bytes.Equal(b.Checksum, b.sum()) || !b.Record.Seal.whole():
		return nil, CodeSet{}, errors.New("its checksum does not match")
	}
	codes, err := DecodeCodes(b.Codes)
	return &b.Record, codes, err
}
