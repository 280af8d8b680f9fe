package extsort

import (
	"math"
	"math/bits"
)

// splitBits is the log2 of the parts that a bucket too large for memory is split into.
const splitBits = 6

// A Sorter sorts buckets of any size in a fixed buffer. It is for one goroutine.
type Sorter[V any] struct {
	front, back []Record[V]
	scratch     Device
	// InRuns says that the records come as long sorted runs that seldom overlap, so that merging
	// them is quicker than a radix sort. Equal keys may then change their order.
	InRuns bool
}

// LeastSorter returns the fewest records that a Sorter's buffer may have.
func LeastSorter[V any]() int { return 2 * max(LeastBuffer[V](), 3<<splitBits) }

// NewSorter returns a Sorter. Buckets that fit in half of buffer are sorted there; larger ones go
// through scratch, which is the Sorter's alone.
func NewSorter[V any](buffer []Record[V], scratch Device) *Sorter[V] {
	half := len(buffer) / 2
	return &Sorter[V]{front: buffer[:half], back: buffer[half:], scratch: scratch}
}

// Sort yields a bucket's records in order of key, in batches that may be changed. Equal keys are in
// one batch unless they alone overflow it. spare is as long as the batch, and free during the call.
func (s *Sorter[V]) Sort(spill *Spill[V], bucket Bucket, yield func(batch, spare []Record[V]) error) error {
	return s.sort(spill, bucket, 0, yield)
}

// sort may use scratch from the offset free on.
func (s *Sorter[V]) sort(spill *Spill[V], bucket Bucket, free int64, yield func(batch, spare []Record[V]) error) error {
	least, greatest := uint64(0), uint64(0)
	if bucket.Count > int64(len(s.front)-linkRecords[V]()) {
		var err error
		least, greatest, err = s.keyRange(spill, bucket)
		if err != nil {
			return err
		}
	}
	if least == greatest {
		return spill.Scan(bucket, s.front, func(batch []Record[V]) error {
			if s.InRuns {
				return yield(mergeRuns(batch, s.back[:len(batch)]))
			}
			return yield(Radix(batch, s.back[:len(batch)], math.MaxUint64))
		})
	}
	parts := NewSpill[V](s.scratch, 1<<splitBits)
	parts.End = free
	parts.Aligned = spill.Aligned
	parts.KeyBytes = spill.KeyBytes
	shift, writer := max(0, bits.Len64(greatest-least)-splitBits), parts.Writer(s.back)
	err := spill.Scan(bucket, s.front, func(batch []Record[V]) error {
		for _, record := range batch {
			writer.Add(int((record.Key-least)>>shift), record)
		}
		return writer.Err()
	})
	if err == nil {
		err = writer.Flush()
	}
	for i := 0; err == nil && i < len(parts.Buckets); i++ {
		err = s.sort(parts, parts.Buckets[i], parts.End, yield)
	}
	return err
}

func (s *Sorter[V]) keyRange(spill *Spill[V], bucket Bucket) (least, greatest uint64, err error) {
	least = math.MaxUint64
	err = spill.Scan(bucket, s.front, func(batch []Record[V]) error {
		for i := range batch {
			least, greatest = min(least, batch[i].Key), max(greatest, batch[i].Key)
		}
		return nil
	})
	return least, greatest, err
}
