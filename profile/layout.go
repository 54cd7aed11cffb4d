package profile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
)

// A record is several values under the account's name, each in a bucket of its
// own, so that listing accounts does not read their seals.
const (
	summaryPart = iota
	sealPart
	phrasePart
	recentPart
	partCount
)

var (
	buckets    = [partCount][]byte{[]byte("accounts"), []byte("seals"), []byte("phrases"), []byte("recent")}
	metaBucket = []byte("keyrhythm")
	formatKey  = []byte("format")
)

// upgrade prepares a new store, or one of an earlier format, for writing.
func upgrade(tx *bolt.Tx) error {
	if meta := tx.Bucket(metaBucket); meta != nil && bytes.Equal(meta.Get(formatKey), []byte{storeVersion}) {
		return nil
	}
	for _, name := range append(buckets[:], metaBucket) {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	return tx.Bucket(metaBucket).Put(formatKey, []byte{storeVersion})
}

func checkFormat(tx *bolt.Tx) error {
	meta := tx.Bucket(metaBucket)
	if meta == nil || len(meta.Get(formatKey)) != 1 {
		return errors.New("it has no format version")
	}
	return checkVersion(meta.Get(formatKey)[0], storeVersion)
}

func checkVersion(found, latest byte) error {
	if found < 1 || found > latest {
		return fmt.Errorf("it has format %d, and this keyrhythm reads formats 1 to %d", found, latest)
	}
	return nil
}

// encodedRecord holds a record's values. Each starts with a checksum, since bbolt has none.
type encodedRecord [partCount][]byte

func checksum(name string, value []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.Update(crc32.ChecksumIEEE([]byte(name)), crc32.IEEETable, value))
}

func withChecksum(name string, value []byte) []byte { return append(checksum(name, value), value...) }

func verified(name string, value []byte) ([]byte, bool) {
	if len(value) < crc32.Size || !bytes.Equal(value[:crc32.Size], checksum(name, value[crc32.Size:])) {
		return nil, false
	}
	return value[crc32.Size:], true
}

func encodeRecord(record *Record) encodedRecord {
	summary, _ := json.Marshal(record.Summary) // on failure the empty value reads as damaged
	encoded := encodedRecord{
		summaryPart: append([]byte{storeVersion}, summary...),
		sealPart:    joinParts(record.Seal.Salt, record.Seal.Current, record.Seal.Previous),
		phrasePart:  record.PhraseBox,
		recentPart:  record.Recent,
	}
	for part, value := range encoded {
		encoded[part] = withChecksum(record.Name, value)
	}
	return encoded
}

// decodeSummary also returns the record's format. Format 1 had no version byte before its JSON.
func decodeSummary(name string, value []byte) (summary Summary, version byte, err error) {
	value, _ = verified(name, value)
	switch {
	case bytes.HasPrefix(value, []byte("{")):
		summary, err = decodeSummary1(value)
		return summary, 1, err
	case !bytes.HasPrefix(value, []byte{storeVersion}) || json.Unmarshal(value[1:], &summary) != nil:
		return Summary{}, 0, ErrDamaged
	}
	return summary, storeVersion, nil
}

// decode copies what it returns, since bbolt's memory lasts only for the transaction.
func (e encodedRecord) decode(name string) (*Record, error) {
	if e[summaryPart] == nil && e[sealPart] == nil {
		return nil, ErrNotEnrolled
	}
	summary, version, err := decodeSummary(name, e[summaryPart])
	if err != nil {
		return nil, err
	}
	seal, _ := verified(name, e[sealPart])
	parts, ok := splitParts(bytes.Clone(seal))
	if !ok || len(parts) != 3 {
		return nil, ErrDamaged
	}
	if version == 1 {
		parts[1], parts[2] = tagBox1(parts[1]), tagBox1(parts[2])
	}
	// A damaged log or phrase is no reason to refuse a login.
	recent, _ := verified(name, e[recentPart])
	phrase, _ := verified(name, e[phrasePart])
	summary.HasPhrase = summary.HasPhrase && len(phrase) > 0
	return &Record{summary, Seal{parts[0], parts[1], parts[2]}, bytes.Clone(phrase), bytes.Clone(recent)}, nil
}

func readRecord(tx *bolt.Tx, name string) (encoded encodedRecord) {
	for part, bucketName := range buckets {
		if bucket := tx.Bucket(bucketName); bucket != nil {
			encoded[part] = bucket.Get([]byte(name))
		}
	}
	return encoded
}

// write stores the values that have changed, and deletes those that are nil.
func (e encodedRecord) write(tx *bolt.Tx, name string) (err error) {
	if err := upgrade(tx); err != nil {
		return err
	}
	for part, stored := range readRecord(tx, name) {
		bucket := tx.Bucket(buckets[part])
		if e[part] == nil {
			err = errors.Join(err, bucket.Delete([]byte(name)))
		} else if !bytes.Equal(e[part], stored) {
			err = errors.Join(err, bucket.Put([]byte(name), e[part]))
		}
	}
	return err
}
