package ingest

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/ingest/scratch"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

const (
	// encoderBytes is what an encoder holds beside its sorter, which gets at least leastSortBytes.
	encoderBytes   = storage.WriterBytes + 2*budget.MiB
	leastSortBytes = 8 * budget.MiB
	// turnedBuckets is how many ranges of masters a half too large for memory is dealt into.
	turnedBuckets = 16

	highHalf = math.MaxUint32 << 32
)

// An encodedHalf is a shards.Half with the index of its bucket.
type encodedHalf struct {
	Bucket int
	Half   shards.Half
}

func (h halves[W]) encode() {
	waiting := &queue[int]{tasks: indexesOf(h.state.Encoded, func(done bool) bool { return !done })}
	progress, largest := Progress{Phase: "writing shards", Unit: "edge ends"}, int64(0)
	for i, bucket := range h.spill.Buckets {
		if progress.Total += bucket.Count; h.state.Encoded[i] {
			progress.Done += bucket.Count
		}
		largest = max(largest, bucket.Count)
	}
	h.beginPhase(progress)

	workers := h.workers(h.usable, encoderBytes+leastSortBytes, len(waiting.tasks))
	least := int64(extsort.LeastSorter[W]())
	records := min(h.usable/int64(workers)-encoderBytes, h.mostSortBytes) / int64(raw.Size[extsort.Record[W]]())
	records = max(least, min(records, 2*largest+least))
	h.work(workers, func() worker {
		tables := h.newTableWriter()
		return &encoder[W]{
			halves: h, waiting: waiting, records: int(records), desk: scratch.Desk{Dir: h.scratch},
			tables: tables, blocks: shards.NewBlockWriter(tables), lists: shards.NewListWriter(tables, h.shape.Weighted),
		}
	})
}

// An encoder is a worker that sorts buckets of the spill, and writes each as a half.
type encoder[W weight] struct {
	halves[W]
	waiting *queue[int]
	tables  *storage.Writer
	blocks  *shards.BlockWriter
	lists   *shards.ListWriter
	unique  uniter[W]
	done    []encodedHalf

	records int
	memory  scratch.Desk
	buffer  []extsort.Record[W]

	// These have scratch files, and so last for one round.
	desk         scratch.Desk
	sorter       *extsort.Sorter[W]
	turned       *extsort.Spill[W]
	turnedWriter *extsort.Writer[W]
}

func (e *encoder[W]) step() bool {
	bucket, ok := e.waiting.take()
	if !ok {
		return false
	}
	if e.buffer == nil {
		e.buffer = scratch.Make[extsort.Record[W]](&e.memory, e.records)
	}
	if e.sorter == nil {
		e.sorter = extsort.NewSorter(e.buffer, e.desk.Device(scratch.NewFile()))
		e.turned = extsort.NewSpill[W](e.desk.Device(scratch.NewFile()), turnedBuckets)
		e.turnedWriter = e.turned.Writer(scratch.Make[extsort.Record[W]](&e.desk, turnedBuckets*extsort.LeastBuffer[W]()))
	}
	e.done = append(e.done, encodedHalf{bucket, e.encodeHalf(bucket)})
	e.advance(e.spill.Buckets[bucket].Count)
	return true
}

// encodeHalf sorts a bucket by neighbour for the blocks. Then it turns each key round, and sorts by
// master for the lists: in memory if the bucket came as one batch, else through another spill.
func (e *encoder[W]) encodeHalf(index int) (half shards.Half) {
	bucket := e.spill.Buckets[index]
	lo, hi := e.layout.Range(index % e.layout.Count())
	shift := max(0, bits.Len32(hi-lo-1)-bits.Len32(turnedBuckets-1))
	var whole []extsort.Record[W]
	e.turned.Reset()

	e.blocks.Begin(lo)
	e.unique.begin(e.blocks.Add)
	e.sort(e.spill, bucket, func(batch, spare []extsort.Record[W]) {
		e.unique.add(batch)
		for i := range batch {
			batch[i].Key = bits.RotateLeft64(batch[i].Key, 32)
		}
		if int64(len(batch)) == bucket.Count {
			whole, _ = extsort.Radix(batch, spare, highHalf)
			return
		}
		for _, record := range batch {
			e.turnedWriter.Add(int(uint32(record.Key>>32)-lo)>>shift, record)
		}
	})
	e.unique.finish()
	half.Blocks = must(e.blocks.Finish())
	fault.Throw(e.turnedWriter.Flush())

	e.lists.Begin(lo, hi)
	e.unique.begin(e.lists.Add)
	e.unique.add(whole)
	for _, part := range e.turned.Buckets {
		e.sort(e.turned, part, func(batch, _ []extsort.Record[W]) { e.unique.add(batch) })
	}
	e.unique.finish()
	half.Lists = must(e.lists.Finish())
	return half
}

func (e *encoder[W]) sort(spill *extsort.Spill[W], bucket extsort.Bucket, use func(batch, spare []extsort.Record[W])) {
	fault.Throw(e.sorter.Sort(spill, bucket, func(batch, spare []extsort.Record[W]) error {
		e.checkCancelled()
		use(batch, spare)
		return storage.First(e.blocks.Err(), e.lists.Err(), e.turnedWriter.Err())
	}))
}

func (e *encoder[W]) settle() {
	e.sorter = nil
	e.desk.Clear()
	if len(e.done) == 0 {
		return
	}
	file, tables := scratch.Put(e.scratch, e.done), e.finishTables(e.tables)
	e.update(func(s *state) {
		s.Halves, s.Tables = append(s.Halves, file), append(s.Tables, tables...)
		for _, half := range e.done {
			s.Encoded[half.Bucket] = true
		}
		if !slices.Contains(s.Encoded, false) {
			s.SpillFile, s.Spill = 0, nil
		}
	})
	e.done = nil
}

func (e *encoder[W]) release() {
	e.tables.Abort()
	e.desk.Clear()
	e.memory.Clear()
}
