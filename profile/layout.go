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

// A record is three values under the account's name, each in a bucket of its
// own, so that listing accounts does not read their seals.
const (
	accountPart = iota
	sealPart
	recentPart
	partCount
)

var (
	buckets    = [partCount][]byte{[]byte("accounts"), []byte("seals"), []byte("recent")}
	metaBucket = []byte("keyrhythm")
	formatKey  = []byte("format")
)

func createBuckets(tx *bolt.Tx) error {
	for _, name := range append(buckets[:], metaBucket) {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	return tx.Bucket(metaBucket).Put(formatKey, []byte{Format})
}

func checkFormat(tx *bolt.Tx) error {
	meta := tx.Bucket(metaBucket)
	if meta == nil || len(meta.Get(formatKey)) != 1 {
		return errors.New("it has no format version")
	}
	if format := meta.Get(formatKey)[0]; format != Format {
		return fmt.Errorf("it has format %d, and this keyrhythm reads format %d", format, Format)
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
	account, _ := json.Marshal(record.Account) // on failure the empty value reads as damaged
	seal := joinParts(record.Seal.Salt, record.Seal.Current, record.Seal.Previous)
	encoded := encodedRecord{accountPart: account, sealPart: seal, recentPart: record.Recent}
	for part, value := range encoded {
		encoded[part] = withChecksum(record.Name, value)
	}
	return encoded
}

func decodeAccount(name string, value []byte) (account Account, err error) {
	if value, ok := verified(name, value); !ok || json.Unmarshal(value, &account) != nil {
		return Account{}, ErrDamaged
	}
	return account, nil
}

// decode copies what it returns, since bbolt's memory lasts only for the transaction.
func (e encodedRecord) decode(name string) (*Record, error) {
	if e[accountPart] == nil && e[sealPart] == nil {
		return nil, ErrNotEnrolled
	}
	account, err := decodeAccount(name, e[accountPart])
	if err != nil {
		return nil, err
	}
	seal, _ := verified(name, e[sealPart])
	parts, ok := splitParts(bytes.Clone(seal))
	if !ok || len(parts) != 3 {
		return nil, ErrDamaged
	}
	recent, _ := verified(name, e[recentPart]) // a damaged log is no reason to refuse a login
	return &Record{Account: account, Seal: Seal{parts[0], parts[1], parts[2]}, Recent: bytes.Clone(recent)}, nil
}

func readRecord(tx *bolt.Tx, name string) (encoded encodedRecord) {
	for part, bucket := range buckets {
		encoded[part] = tx.Bucket(bucket).Get([]byte(name))
	}
	return encoded
}

// write stores the values that have changed, and deletes those that are nil.
func (e encodedRecord) write(tx *bolt.Tx, name string) (err error) {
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
