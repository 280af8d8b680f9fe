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

// The end of a block: its restart point and their count, its compression type, and its checksum.
const (
	checksumBytes = 4
	trailerBytes  = 4 + 4 + 1 + checksumBytes
)

func (db *DB) table(number Table) (*table, error) {
	db.mu.RLock()
	defer db.mu.RUnlock()
	if table := db.tables[number]; table != nil {
		return table, nil
	}
	return nil, fault.Damaged(db.dir, fmt.Errorf("table %d is missing", number))
}

// Read returns a value. It lies in buffer, if that has room for it and its Envelope.
//
// This is one positioned read and one checksum. Pebble's iterators would copy the block into their
// cache, and on damage spend seconds searching it for a flipped bit.
func (db *DB) Read(ref Ref, buffer []byte) ([]byte, error) {
	table, err := db.acquire(ref)
	if err != nil {
		return nil, err
	}
	defer table.mu.RUnlock()
	start, end := table.offsets[ref.index()], table.offsets[ref.index()+1]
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

// valueOf checks a row block that holds a single entry, and returns the entry's value.
func valueOf(block []byte, ref Ref) ([]byte, error) {
	covered := len(block) - checksumBytes
	sum := crc32.Checksum(block[:covered], castagnoli)
	if masked := (sum>>15 | sum<<17) + 0xa282ead8; masked != binary.LittleEndian.Uint32(block[covered:]) {
		return nil, errChecksum
	}
	// The entry starts with three lengths: of the shared key (0), of its own (16), and of the value.
	size, width := binary.Uvarint(block[2:])
	key, end := 2+width, len(block)-trailerBytes
	if key+16+int(size) != end || Ref(binary.BigEndian.Uint64(block[key:])) != ref {
		return nil, errors.New("it holds another key")
	}
	return block[key+16 : end], nil
}

// Verify reads every value of a table.
func (db *DB) Verify(number Table) error {
	table, err := db.table(number)
	buffer := make([]byte, 256<<10)
	for i := 0; err == nil && i < table.values; i++ {
		_, err = db.Read(number.At(i), buffer)
	}
	return err
}

// Copy stages a checked copy of a table in dir, for another database to Load.
func (db *DB) Copy(number Table, dir string) error {
	table, err := db.table(number)
	if err != nil {
		return err
	}
	writer, buffer := NewWriter(db.fs, dir, func() Table { return number }), make([]byte, 256<<10)
	defer writer.Abort()
	for i := range table.values {
		value, err := db.Read(number.At(i), buffer)
		if err == nil {
			_, err = writer.Append(value)
		}
		if err != nil {
			return err
		}
	}
	_, err = writer.Finish()
	return err
}
