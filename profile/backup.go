package profile

import (
	"errors"
	"hash/crc32"
	"slices"
)

// Backup is what an export holds of one account. The phrase key stays behind.
type Backup struct {
	Record        *Record
	Codes, Escrow CodeSet
}

// Encode returns the format, then the record as it is stored, less its log, and
// the codes. Every part has a checksum that includes the name.
func (b Backup) Encode() []byte {
	stored, name := encodeRecord(b.Record), b.Record.Name
	return joinParts([]byte{backupVersion}, stored[summaryPart], stored[sealPart], withChecksum(name, b.Codes.encode()),
		stored[phrasePart], withChecksum(name, b.Escrow.encode()))
}

// DecodeBackup reads what Encode wrote for the named account.
func DecodeBackup(name string, encoded []byte) (Backup, error) {
	damaged := errors.New("it is damaged, or is another account's")
	parts, ok := splitParts(encoded)
	if !ok || len(parts) == 0 || len(parts[0]) != 1 {
		return Backup{}, damaged
	}
	if err := checkVersion(parts[0][0], backupVersion); err != nil {
		return Backup{}, err
	}
	if parts[0][0] == 1 { // which had no phrase and no escrow codes
		parts = append(parts, withChecksum(name, nil), withChecksum(name, new(noCodes()).encode()))
	}
	if len(parts) != 6 || slices.ContainsFunc(parts[1:], func(part []byte) bool { _, ok := verified(name, part); return !ok }) {
		return Backup{}, damaged
	}
	record, err := encodedRecord{summaryPart: parts[1], sealPart: parts[2], phrasePart: parts[4]}.decode(name)
	codes, codesWhole := decodeCodes(parts[3][crc32.Size:])
	escrow, escrowWhole := decodeCodes(parts[5][crc32.Size:])
	if err != nil || !codesWhole || !escrowWhole || record.Name != name {
		return Backup{}, damaged
	}
	return Backup{record, codes, escrow}, nil
}
