package ingest

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/scratch"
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
)

// An encodedHalf is a shards.Half with the index of its bucket.
type encodedHalf struct {
	Bucket int
	Half   shards.Half
}

// encodeHalves writes each bucket of the spill as a half.
func encodeHalves[W Weight](b *builder) {
	spill, layout := &b.state.Spill, shards.NewLayout(b.state.Starts)
	waiting := &queue[int]{tasks: indexesOf(spill.Encoded, func(done bool) bool { return !done })}
	if len(waiting.tasks) == 0 {
		return
	}
	progress, largest := Progress{Phase: "writing shards", Unit: "edge ends"}, int64(0)
	for i, done := range spill.Encoded {
		count := spill.bucket(i).Count
		if progress.Total, largest = progress.Total+count, max(largest, count); done {
			progress.Done += count
		}
	}
	b.beginPhase(progress)

	workers := b.workers(b.usable(), encoderBytes+leastSortBytes, len(waiting.tasks))
	least := int64(extsort.LeastSorter[W]())
	records := min(b.usable()/int64(workers)-encoderBytes, b.mostSortBytes) / int64(raw.Size[extsort.Record[W]]())
	records = max(least, min(records, 2*largest+least))
	b.work(workers, func() worker {
		tables := b.newTableWriter()
		return &encoder[W]{
			builder: b, layout: layout, waiting: waiting, records: int(records), desk: scratch.Desk{Dir: b.scratch},
			tables: tables, blocks: shards.NewBlockWriter(tables), lists: shards.NewListWriter(tables, b.shape.Weighted),
			repeats: shards.NewRepeatWriter(tables), unique: uniter[W]{combine: b.outline.Combine},
		}
	})
}

// An encoder is a worker that sorts buckets of the spill, and writes each as a half.
type encoder[W Weight] struct {
	*builder
	layout  *shards.Layout
	waiting *queue[int]
	tables  *storage.Writer
	blocks  *shards.BlockWriter
	lists   *shards.ListWriter
	repeats *shards.RepeatWriter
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
	index, ok := e.waiting.take()
	if !ok {
		return false
	}
	if e.buffer == nil {
		e.buffer = scratch.Make[extsort.Record[W]](&e.memory, e.records)
	}
	if e.sorter == nil {
		e.sorter = extsort.NewSorter(e.buffer, e.device(&e.desk, scratch.NewFile()))
		e.turned = extsort.NewSpill[W](e.device(&e.desk, scratch.NewFile()), turnedBuckets)
		e.turnedWriter = e.turned.Writer(scratch.Make[extsort.Record[W]](&e.desk, turnedBuckets*extsort.LeastBuffer[W]()))
	}
	desk := scratch.Desk{Dir: e.scratch}
	defer desk.Clear()
	from, bucket := extsort.NewSpill[W](e.device(&desk, e.state.Spill.fileOf(index).Name), 0), e.state.Spill.bucket(index)
	lo, hi := e.layout.Range(index % e.layout.Count())
	blocks, byMaster := e.writeBlocks(from, bucket, lo, hi)
	lists := e.writeLists(byMaster, lo, hi)
	e.done = append(e.done, encodedHalf{index, shards.Half{Blocks: blocks, Lists: lists, Repeats: must(e.repeats.Finish())}})
	e.advance(bucket.Count)
	return true
}

// writeBlocks sorts a bucket by neighbour. A bucket that fits in memory is then returned in order of
// master. Any other is left in e.turned, with the two halves of each key swapped.
func (e *encoder[W]) writeBlocks(from *extsort.Spill[W], bucket extsort.Bucket, lo, hi uint32) (_ shards.Blocks, byMaster []extsort.Record[W]) {
	shift := max(0, bits.Len32(hi-lo-1)-bits.Len32(turnedBuckets-1))
	e.turned.Reset()
	e.blocks.Begin(lo)
	e.unique.begin(e.blocks.Add, nil)
	e.sort(from, bucket, func(batch, spare []extsort.Record[W]) {
		if e.unique.add(batch, asItIs); int64(len(batch)) == bucket.Count {
			byMaster, _ = extsort.Radix(batch, spare, math.MaxUint32)
			return
		}
		for _, record := range batch {
			part := int(uint32(record.Key)-lo) >> shift
			record.Key = bits.RotateLeft64(record.Key, swapped)
			e.turnedWriter.Add(part, record)
		}
	})
	e.unique.finish()
	fault.Throw(e.turnedWriter.Flush())
	return must(e.blocks.Finish()), byMaster
}

func (e *encoder[W]) writeLists(byMaster []extsort.Record[W], lo, hi uint32) shards.Lists {
	e.lists.Begin(lo, hi)
	e.unique.begin(e.lists.Add, e.repeats)
	e.unique.add(byMaster, swapped)
	for _, part := range e.turned.Buckets {
		e.sort(e.turned, part, func(batch, _ []extsort.Record[W]) { e.unique.add(batch, asItIs) })
	}
	e.unique.finish()
	return must(e.lists.Finish())
}

func (e *encoder[W]) sort(spill *extsort.Spill[W], bucket extsort.Bucket, use func(batch, spare []extsort.Record[W])) {
	fault.Throw(e.sorter.Sort(spill, bucket, func(batch, spare []extsort.Record[W]) error {
		use(batch, spare)
		return cmp.Or(e.blocks.Err(), e.lists.Err(), e.turnedWriter.Err())
	}))
}

// A cancellable device ends a sort of any length at its next read.
type cancellable struct {
	extsort.Device
	check func()
}

func (e *encoder[W]) device(desk *scratch.Desk, file scratch.File) extsort.Device {
	return cancellable{desk.Device(file), e.checkCancelled}
}

func (c cancellable) ReadAt(into []byte, offset int64) (int, error) {
	c.check()
	return c.Device.ReadAt(into, offset)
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
			s.Spill.markEncoded(half.Bucket)
		}
	})
	e.done = nil
}

func (e *encoder[W]) release() {
	e.tables.Abort()
	e.desk.Clear()
	e.memory.Clear()
}
