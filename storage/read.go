package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/ooc/ooc/internal/fault"
)

// Envelope bounds the bytes that a table adds to a value. At least eight of them follow it, so a
// decoder may load a whole word that starts at the value's last byte.
const Envelope = 64

const (
	// keyBytes is a Ref and Pebble's trailer.
	keyBytes = 16
	// largestValue is more than any value takes.
	largestValue = 1 << 20
)

// The end of a block: its restart point and their count, its compression type, and its checksum.
const (
	checksumBytes = 4
	trailerBytes  = 4 + 4 + 1 + checksumBytes
)

// Read returns a value. It lies in buffer, if that has room for it and its Envelope.
//
// This is one positioned read and one checksum. Pebble's iterators would copy the block into their
// cache, and on damage spend seconds searching it for a flipped bit.
func (db *DB) Read(ref Ref, buffer []byte) ([]byte, error) {
	table, err := db.acquire(ref.Table())
	if err != nil {
		return nil, err
	}
	defer table.mu.RUnlock()
	start, end, err := table.locate(ref)
	if err != nil {
		return nil, err
	}
	block := slices.Grow(buffer[:0], int(end-start))[:end-start]
	if _, err := table.file.ReadAt(block, int64(start)); errors.Is(err, io.EOF) {
		return nil, fault.Damaged(table.path, io.ErrUnexpectedEOF)
	} else if err != nil {
		return nil, err
	}
	value, err := valueOf(block, ref)
	if err != nil {
		return nil, fault.Damaged(table.path, fmt.Errorf("block %d: %w", ref.index(), err))
	}
	return value, nil
}

// Size returns the buffer that Read needs for a value.
func (db *DB) Size(ref Ref) (int, error) {
	table, err := db.acquire(ref.Table())
	if err != nil {
		return 0, err
	}
	defer table.mu.RUnlock()
	start, end, err := table.locate(ref)
	return int(end - start), err
}

func (t *table) locate(ref Ref) (start, end uint32, err error) {
	if ref.index() >= len(t.offsets)-1 {
		return 0, 0, fault.Damaged(t.path, fmt.Errorf("block %d is missing", ref.index()))
	}
	return t.offsets[ref.index()], t.offsets[ref.index()+1], nil
}

// entryLengths returns the size of a block's value, and where its key starts. The block starts with
// three lengths: of the shared key (0), of the entry's own key, and of its value.
func entryLengths(block []byte) (size uint64, key int) {
	size, width := binary.Uvarint(block[2:])
	return size, 2 + width
}

// valueOf checks a row block that holds a single entry, and returns the entry's value.
func valueOf(block []byte, ref Ref) ([]byte, error) {
	covered := len(block) - checksumBytes
	sum := crc32.Checksum(block[:covered], castagnoli)
	if masked := (sum>>15 | sum<<17) + 0xa282ead8; masked != binary.LittleEndian.Uint32(block[covered:]) {
		return nil, errChecksum
	}
	size, key := entryLengths(block)
	end := len(block) - trailerBytes
	if key+keyBytes+int(size) != end || Ref(binary.BigEndian.Uint64(block[key:])) != ref {
		return nil, errors.New("it holds another key")
	}
	return block[key+keyBytes : end], nil
}

// each reads every value of a table, in order.
func (db *DB) each(number Table, use func(value []byte) error) error {
	count, err := db.count(number)
	if err != nil {
		return err
	}
	buffer := make([]byte, 256<<10)
	for i := range count {
		value, err := db.Read(number.At(i), buffer)
		if err != nil {
			return err
		}
		if err := use(value); err != nil {
			return err
		}
	}
	return nil
}

// Verify reads every value of a table.
func (db *DB) Verify(number Table) error {
	return db.each(number, func([]byte) error { return nil })
}

// Copy writes a checked copy of a table in dir.
func (db *DB) Copy(number Table, dir string) error {
	writer := NewWriter(db.fs, dir, func() Table { return number })
	defer writer.Abort()
	err := db.each(number, func(value []byte) error {
		_, err := writer.Append(value)
		return err
	})
	if err == nil {
		_, err = writer.Finish()
	}
	return err
}
