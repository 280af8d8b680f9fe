package extsort

import (
	"math/bits"

	"github.com/ooc/ooc/internal/raw"
)

const (
	// chunkBytes bounds a chunk, so that any reader's buffer holds one.
	chunkBytes = 64 << 10
	// leastAligned is the least chunk that gains by being aligned.
	leastAligned = 4 << 10
	// stagger keeps buffers whose size is a power of two from sharing the sets of the processor's cache.
	stagger = 5 * 64
	// MostBufferBytes is the most that a Writer of Aligned spills can use for each bucket.
	MostBufferBytes = chunkBytes + stagger
)

// LeastBuffer returns the fewest records that a buffer for reading may have.
func LeastBuffer[V any]() int { return chunkBytes/raw.Size[Record[V]]() + 1 + linkRecords[V]() }

// A Writer buffers records for each bucket of some Spills. It is for one goroutine.
type Writer[V any] struct {
	spills []*Spill[V]
	buffer []byte
	slots  []slot
	// A bucket's chunk starts at a multiple of stride.
	stride, chunk int
	aligned       bool
	err           error
}

// A slot says where a bucket's next record goes, the last offset that has room for one, and how many
// of its bytes are kept. The next record overwrites the others.
type slot struct{ next, last, size uint32 }

// Writer returns a Writer that divides buffer among the buckets. Each needs room for three
// records, and a few kilobytes to be fast.
func (s *Spill[V]) Writer(buffer []Record[V]) *Writer[V] { return NewWriter(buffer, s) }

// NewWriter is Spill.Writer for the buckets of one Spill after another. None has more than the first,
// and only the last has fewer.
func NewWriter[V any](buffer []Record[V], spills ...*Spill[V]) *Writer[V] {
	buckets, size := 0, raw.Size[Record[V]]()
	for _, spill := range spills {
		buckets += len(spill.Buckets)
	}
	w := &Writer[V]{spills: spills, buffer: raw.Bytes(buffer), slots: make([]slot, buckets)}
	room := min(len(buffer), 1<<31/size) / buckets * size
	w.chunk = min(room, LeastBuffer[V]()*size)
	w.stride = w.chunk
	w.aligned = spills[0].Aligned && room >= leastAligned
	if w.aligned {
		w.chunk = 1 << (bits.Len(uint(min(room, chunkBytes))) - 1)
		w.stride = min(room, w.chunk+stagger)
	}
	for i := range w.slots {
		start := i * w.stride
		w.slots[i] = slot{uint32(start + linkBytes), uint32(start + w.chunk - size), uint32(storedSize[V](spills[0].KeyBytes))}
	}
	return w
}

// SetKeyBytes takes the place of the first Spill's KeyBytes for one bucket, before any record is added.
// Whoever reads that bucket must use the same.
func (w *Writer[V]) SetKeyBytes(bucket, keyBytes int) {
	w.slots[bucket].size = uint32(storedSize[V](keyBytes))
}

// owner returns the Spill that has one of the Writer's buckets, and its index there.
func (w *Writer[V]) owner(bucket int) (*Spill[V], int) {
	each := len(w.spills[0].Buckets)
	return w.spills[bucket/each], bucket % each
}

// Add adds a record to a bucket. A failure is kept for Err and Flush.
func (w *Writer[V]) Add(bucket int, record Record[V]) {
	slot := &w.slots[bucket]
	raw.PutAt(w.buffer, uint(slot.next), record)
	slot.next += slot.size
	if slot.next > slot.last {
		w.flush(bucket)
	}
}

// An Addressed is a record with its bucket.
type Addressed[V any] struct {
	Record[V]
	Bucket uint32
}

// AddEach is Add for each record.
func (w *Writer[V]) AddEach(records []Addressed[V]) {
	for len(records) > 0 {
		added, full := fill(w.buffer, w.slots, records)
		if full {
			w.flush(int(records[added-1].Bucket))
		}
		records = records[added:]
	}
}

// fill adds records until a chunk is full. With no call in it, its loop stays in registers.
//
//go:noinline
func fill[V any](buffer []byte, slots []slot, records []Addressed[V]) (added int, full bool) {
	for i := range records {
		slot := &slots[records[i].Bucket]
		next := slot.next
		raw.PutAt(buffer, uint(next), records[i].Record)
		next += slot.size
		slot.next = next
		if next > slot.last {
			return i + 1, true
		}
	}
	return len(records), false
}

func (w *Writer[V]) flush(index int) {
	slot, start := &w.slots[index], index*w.stride
	count := (int(slot.next) - start - linkBytes) / int(slot.size)
	if w.err == nil {
		spill, bucket := w.owner(index)
		w.err = spill.append(bucket, w.buffer[start:slot.next:start+w.chunk], count, w.aligned && slot.next > slot.last)
	}
	slot.next = uint32(start + linkBytes)
}

// Flush writes out what is buffered, and returns the first failure.
func (w *Writer[V]) Flush() error {
	for i := range w.slots {
		if int(w.slots[i].next) > i*w.stride+linkBytes {
			w.flush(i)
		}
	}
	return w.err
}

// Err returns the first failure.
func (w *Writer[V]) Err() error { return w.err }
