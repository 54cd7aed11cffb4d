package profile

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"os"
)

// bbolt's file layout, from its internal/common package.
const (
	pageHeaderSize = 16 // id, flags, count, overflow
	elementSize    = 16
	leafPageFlag   = 0x02
	bucketLeafFlag = 0x01
	metaSize       = 56 // up to its checksum
)

var errLoop = errors.New("the store is damaged: its pages form a loop")

// verifyFile looks for two kinds of damage that bbolt does not report. It follows a
// loop among pages until the stack overflows, which no recover can catch. And if
// its newer meta page is damaged it uses the older, which undoes the last write.
func verifyFile(path string, pageSize int) (lostWrite bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	read := func(page uint64, offset, size int) []byte {
		content := make([]byte, size)
		_, _ = file.ReadAt(content, int64(page)*int64(pageSize)+int64(offset)) // what is missing reads as zeros
		return content
	}
	number := binary.NativeEndian.Uint64

	var root, newest uint64
	for page := range uint64(2) {
		meta, sum := read(page, pageHeaderSize, metaSize+8), fnv.New64a()
		_, _ = sum.Write(meta[:metaSize])
		if sum.Sum64() != number(meta[metaSize:]) {
			lostWrite = true
		} else if transaction := number(meta[48:]); transaction >= newest {
			root, newest = number(meta[16:]), transaction
		}
	}

	type node struct {
		page       uint64
		holdsTrees bool // the root bucket's leaves point to the other buckets
	}
	seen := map[uint64]bool{}
	for pending := []node{{root, true}}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		header := read(next.page, 0, pageHeaderSize)
		leaf, count := binary.NativeEndian.Uint16(header[8:]) == leafPageFlag, int(binary.NativeEndian.Uint16(header[10:]))
		if number(header) != next.page || leaf && !next.holdsTrees {
			continue // bbolt checks a page's id itself
		}
		if seen[next.page] {
			return lostWrite, errLoop
		}
		seen[next.page] = true
		elements := read(next.page, pageHeaderSize, max(count, 1)*elementSize) // bbolt follows an empty branch's first element
		for at := 0; at < len(elements); at += elementSize {
			field := func(i int) int { return int(binary.NativeEndian.Uint32(elements[at+4*i:])) }
			if !leaf {
				pending = append(pending, node{number(elements[at+8:]), next.holdsTrees})
			} else if bucket := number(read(next.page, pageHeaderSize+at+field(1)+field(2), 8)); field(0) == bucketLeafFlag && bucket != 0 {
				pending = append(pending, node{page: bucket})
			}
		}
	}
	return lostWrite, nil
}
