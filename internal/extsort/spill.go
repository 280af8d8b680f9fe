// Package extsort sorts more records than fit in memory.
//
// Writers deal records into the buckets of a Spill, by ranges of key that the caller chooses. A
// Sorter then takes one bucket at a time, and splits it further if it is too large. Records that one
// Writer gave equal keys keep their order. It may import only the leaf packages.
package extsort

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

// A Record is a key with a value, which is free of pointers and may be empty.
type Record[V any] struct {
	Value V
	Key   uint64
}

// A Device holds spilled bytes. It is used from many goroutines, at distinct offsets.
type Device interface {
	io.ReaderAt
	io.WriterAt
}

// A Link locates a chunk. On the Device a chunk is the Link to its bucket's chunk before, then its
// records. The checksum covers both.
type Link struct {
	Offset   int64
	Count    uint32
	Checksum uint32
}

const linkBytes = 16

// A Bucket is a chain of chunks, and the number of records in it. Checkpoints hold its fields as they lie.
type Bucket struct {
	Last  Link
	Count int64
}

// LeastKeyBytes is the least KeyBytes of a Spill.
const LeastKeyBytes = 4

// State is all that a Spill keeps in memory. Saved while no Writer is at work, it reopens the Spill
// as it then was: later chunks never change earlier ones.
type State struct {
	End     int64
	Buckets []Bucket
}

// A Spill is a set of buckets on a Device.
type Spill[V any] struct {
	State
	// KeyBytes, if it is not 0, is how many low bytes of a key are stored. The others must be zero.
	// A chunk then has more records, so a buffer for reading needs twice the least.
	KeyBytes int
	// Aligned gives full chunks a size that is a power of two, and puts them at multiples of it.
	// A file system takes those in half the time. The Device must allow holes.
	Aligned bool
	device  Device
	mu      sync.Mutex
}

// NewSpill returns empty buckets, which fill the device from its start.
func NewSpill[V any](device Device, buckets int) *Spill[V] {
	return &Spill[V]{device: device, State: State{Buckets: make([]Bucket, buckets)}}
}

// Reset empties every bucket.
func (s *Spill[V]) Reset() {
	s.End = 0
	clear(s.Buckets)
}

// storedSize returns the bytes that a record takes on the Device. It ends in its key, whose high bytes are cut off.
func storedSize[V any](keyBytes int) int { return raw.Size[Record[V]]() - 8 + cmp.Or(keyBytes, 8) }

// widen makes whole records, in place, of those whose keys were cut.
func widen[V any](bytes []byte, count, stored int) {
	records := raw.View[Record[V]](bytes, count)
	mask := uint64(math.MaxUint64) >> (8 * (raw.Size[Record[V]]() - stored))
	for i, at := len(records)-1, uint((count-1)*stored); i >= 0; i, at = i-1, at-uint(stored) {
		record := raw.ValueAt[Record[V]](bytes, at)
		record.Key &= mask
		records[i] = record
	}
}

// append writes a chunk, whose first linkBytes are left for it to fill in. One that is to be aligned is
// written up to its capacity.
func (s *Spill[V]) append(bucket int, chunk []byte, count int, align bool) error {
	written := chunk
	s.mu.Lock()
	if align {
		written = chunk[:cap(chunk)]
		s.End += -s.End & int64(len(written)-1)
	}
	chain, offset := &s.Buckets[bucket], s.End
	copy(chunk, raw.BytesOf(&chain.Last))
	chain.Last = Link{offset, uint32(count), uint32(xxh3.Hash(chunk))}
	chain.Count += int64(count)
	s.End += int64(len(written))
	s.mu.Unlock()
	_, err := s.device.WriteAt(written, offset)
	return err
}

// linkRecords is how many records' room a Link takes.
func linkRecords[V any]() int { return (linkBytes + raw.Size[Record[V]]() - 1) / raw.Size[Record[V]]() }

// Scan yields a bucket's records in the order they were written, in as few batches as fit in
// buffer, which must have at least LeastBuffer records. The batches may be changed.
func (s *Spill[V]) Scan(bucket Bucket, buffer []Record[V], yield func([]Record[V]) error) error {
	lead := linkRecords[V]()
	if room := int64(len(buffer) - lead); bucket.Count > room {
		batches, err := s.divide(bucket, room)
		for i := 0; err == nil && i < len(batches); i++ {
			err = s.Scan(batches[i], buffer, yield)
		}
		return err
	}
	if bucket.Count == 0 {
		return nil
	}
	// The chain runs backwards, so fill from the end. Each Link lands where the next read will go.
	bytes, size, stored := raw.Bytes(buffer), raw.Size[Record[V]](), storedSize[V](s.KeyBytes)
	for link, end := bucket.Last, lead+int(bucket.Count); end > lead; {
		start := end - int(link.Count)
		if start < lead || start == end {
			return errDamaged
		}
		chunk := bytes[start*size-linkBytes:][:linkBytes+(end-start)*stored]
		if err := s.read(chunk, link); err != nil {
			return err
		}
		if uint32(xxh3.Hash(chunk)) != link.Checksum {
			return errDamaged
		}
		copy(raw.BytesOf(&link), chunk)
		if stored < size {
			widen[V](bytes[start*size:], end-start, stored)
		}
		end = start
	}
	return yield(buffer[lead : lead+int(bucket.Count)])
}

// divide cuts a chain into batches of at most room records, oldest first.
func (s *Spill[V]) divide(bucket Bucket, room int64) ([]Bucket, error) {
	var batches []Bucket
	for link, left := bucket.Last, bucket.Count; left > 0; {
		count := int64(link.Count)
		if count == 0 || count > min(left, room) {
			return nil, errDamaged
		}
		if len(batches) == 0 || batches[len(batches)-1].Count+count > room {
			batches = append(batches, Bucket{Last: link})
		}
		batches[len(batches)-1].Count += count
		left -= count
		if err := s.read(raw.BytesOf(&link), link); err != nil {
			return nil, err
		}
	}
	slices.Reverse(batches)
	return batches, nil
}

func (s *Spill[V]) read(into []byte, link Link) error {
	if link.Offset < 0 {
		return errDamaged
	}
	if n, err := s.device.ReadAt(into, link.Offset); n < len(into) {
		if errors.Is(err, io.EOF) {
			return errDamaged
		}
		return err
	}
	return nil
}

var errDamaged = fault.Damaged("a scratch file", errors.New("wrong checksum"))
