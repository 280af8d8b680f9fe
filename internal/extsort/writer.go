package extsort

import "github.com/ooc/ooc/internal/raw"

// chunkBytes bounds a chunk, so that any reader's buffer holds one.
const chunkBytes = 64 << 10

// LeastBuffer returns the fewest records that a buffer for reading may have.
func LeastBuffer[V any]() int { return chunkBytes/raw.Size[Record[V]]() + 1 + linkRecords[V]() }

// A Writer buffers records for each bucket of a Spill. It is for one goroutine.
type Writer[V any] struct {
	spill  *Spill[V]
	buffer []Record[V]
	slots  []slot
	each   int // records in a slot, room for a Link included
	err    error
}

// A slot is one bucket's part of the buffer: its next free record, and its end.
type slot struct{ next, end uint32 }

// Writer returns a Writer that divides buffer among the buckets. Each needs room for three
// records, and a few kilobytes to be fast.
func (s *Spill[V]) Writer(buffer []Record[V]) *Writer[V] {
	w := &Writer[V]{spill: s, buffer: buffer, slots: make([]slot, len(s.Buckets))}
	w.each = min(min(len(buffer), 1<<31)/len(w.slots), LeastBuffer[V]())
	for i := range w.slots {
		w.slots[i] = slot{uint32(i*w.each + linkRecords[V]()), uint32((i + 1) * w.each)}
	}
	return w
}

// Add adds a record to a bucket. A failure is kept for Err and Flush.
func (w *Writer[V]) Add(bucket int, record Record[V]) {
	slot := &w.slots[bucket]
	w.buffer[slot.next] = record
	slot.next++
	if slot.next == slot.end {
		w.flush(bucket)
	}
}

func (w *Writer[V]) flush(bucket int) {
	slot, first, size := &w.slots[bucket], bucket*w.each+linkRecords[V](), raw.Size[Record[V]]()
	if count := int(slot.next) - first; count > 0 && w.err == nil {
		w.err = w.spill.append(bucket, raw.Bytes(w.buffer)[first*size-linkBytes:int(slot.next)*size], count)
	}
	slot.next = uint32(first)
}

// Flush writes out what is buffered, and returns the first failure.
func (w *Writer[V]) Flush() error {
	empty := uint32(w.each - linkRecords[V]())
	for bucket, slot := range w.slots {
		if slot.end-slot.next != empty {
			w.flush(bucket)
		}
	}
	return w.err
}

// Err returns the first failure.
func (w *Writer[V]) Err() error { return w.err }
