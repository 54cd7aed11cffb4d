package profile

import (
	"errors"
	"fmt"
)

// EncodeBackup returns the format, then an account's record as it is stored,
// less its log, and its codes. Every part has a checksum that includes the name.
func EncodeBackup(record *Record, codes CodeSet) []byte {
	stored := encodeRecord(record)
	return joinParts([]byte{Format}, stored[accountPart], stored[sealPart], withChecksum(record.Name, codes.encode()))
}

// DecodeBackup reads what EncodeBackup wrote for the named account.
func DecodeBackup(name string, encoded []byte) (*Record, CodeSet, error) {
	parts, ok := splitParts(encoded)
	if ok && len(parts) > 0 && len(parts[0]) == 1 && parts[0][0] != Format {
		return nil, CodeSet{}, fmt.Errorf("it has format %d, and this keyrhythm reads format %d", parts[0][0], Format)
	}
	if ok && len(parts) == 4 {
		record, recordErr := encodedRecord{accountPart: parts[1], sealPart: parts[2]}.decode(name)
		encodedCodes, _ := verified(name, parts[3])
		if codes, ok := decodeCodes(encodedCodes); ok && recordErr == nil && record.Name == name {
			return record, codes, nil
		}
	}
	return nil, CodeSet{}, errors.New("it is damaged, or is another account's")
}
