package ingest

import (
	"cmp"
	"math/bits"
	"slices"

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
	// spreadRecords is how many records are turned into edges at a time.
	spreadRecords = 1024
)

// An encodedHalf is a shards.Half with its place in the graph.
type encodedHalf struct {
	Side  shards.Side
	Shard int
	Half  shards.Half
}

// encodeHalves writes each bucket of the spill as a half. Side In, once it is in order of master,
// is dealt again as side Out, which thus arrives nearly sorted. The disk never holds both spills whole.
func encodeHalves[W Weight](b *builder) {
	sides := []shards.Side{shards.In, shards.Out}
	if b.shape.Undirected {
		sides = sides[:1]
	}
	progress := Progress{Phase: "writing shards", Unit: "edge ends"}
	for shard := range b.state.Spills[shards.In].Encoded {
		progress.Total += int64(len(sides)) * b.state.Spills[shards.In].bucket(shard).Count
	}
	for _, side := range sides {
		for _, shard := range indexesOf(b.state.Spills[side].Encoded, func(done bool) bool { return done }) {
			progress.Done += b.state.Spills[side].bucket(shard).Count
		}
	}
	if slices.ContainsFunc(sides, func(side shards.Side) bool { return !b.state.Spills[side].isEncoded() }) {
		b.beginPhase(progress)
	}
	for _, side := range sides {
		// The disk is fullest as side In ends. Side Out fills no spill as it empties its own.
		rounds := [...]int64{shards.In: 12, shards.Out: 3}[side]
		b.freeDiskEvery(progress.Total / int64(len(sides)) / rounds)
		encodeSide[W](b, side)
	}
}

// encoding is what the encoders of one side share.
type encoding[W Weight] struct {
	*builder
	side    shards.Side
	spill   *spill
	layout  *shards.Layout
	waiting queue[int]
	// records is the size of each one's sorter.
	records int
	// out, unless it is nil, gets the edges reversed, through buffers of outBytes.
	out      *openSpill[W]
	outBytes int64
}

func encodeSide[W Weight](b *builder, side shards.Side) {
	s := &encoding[W]{builder: b, side: side, spill: &b.state.Spills[side], layout: shards.NewLayout(b.state.Starts)}
	if s.spill.isEncoded() {
		return
	}
	s.waiting.tasks = indexesOf(s.spill.Encoded, func(done bool) bool { return !done })
	scope := scratch.Scope{Dir: b.scratch}
	defer scope.Clear()
	buckets := int64(0)
	if side == shards.In && !b.shape.Undirected {
		s.out = fillSpill[W](b, &scope, shards.Out)
		buckets = int64(s.layout.Count())
	}
	workers := b.workers(b.usable(), encoderBytes+leastSortBytes+buckets*leastBucketBytes, len(s.waiting.tasks))
	memory := b.usable()/int64(workers) - encoderBytes
	least, largest := 2*int64(extsort.LeastSorter[W]()), int64(0) // twice, as the keys are cut
	for _, shard := range s.waiting.tasks {
		largest = max(largest, s.spill.bucket(shard).Count)
	}
	size := int64(raw.Size[extsort.Record[W]]())
	sortBytes := min((2*largest+least)*size, b.mostSortBytes)
	s.outBytes = min(buckets*mostBucketBytes, max(memory-sortBytes, memory/8, min(memory/2, buckets*leastBucketBytes)))
	s.records = int(max(least, min(memory-s.outBytes, sortBytes)/size))
	b.work(workers, func() worker {
		tables := b.newTableWriter()
		return &encoder[W]{
			encoding: s, scope: scratch.Scope{Dir: b.scratch}, tables: tables,
			blocks: shards.NewBlockWriter(tables), lists: shards.NewListWriter(tables, b.shape.Weighted),
			repeats: shards.NewRepeatWriter(tables), unique: uniter[W]{combine: b.outline.Combine},
		}
	})
}

// An encoder is a worker that sorts buckets of a spill, and writes each as a half.
type encoder[W Weight] struct {
	*encoding[W]
	tables  *storage.Writer
	blocks  *shards.BlockWriter
	lists   *shards.ListWriter
	repeats *shards.RepeatWriter
	unique  uniter[W]
	done    []encodedHalf

	memory    scratch.Scope
	buffer    []extsort.Record[W]
	degrees   []uint32
	edges     [spreadRecords]extsort.Record[W]
	outWriter *spillWriter[W]
	// reversing says that a part of a half is in outWriter. The state must not be saved then.
	reversing bool

	// These have scratch files, and so last for one round.
	scope        scratch.Scope
	sorter       *extsort.Sorter[W]
	turned       *extsort.Spill[W]
	turnedWriter *extsort.Writer[W]
}

func (e *encoder[W]) step() bool {
	shard, ok := e.waiting.take()
	if !ok {
		return false
	}
	e.prepare()
	scope := scratch.Scope{Dir: e.scratch}
	defer scope.Clear()
	from, bucket := openSpillFile[W](e.device(&scope, e.spill.fileOf(shard).Name), 0), e.spill.bucket(shard)
	from.KeyBytes = keyBytes(e.layout, shard)
	lo, hi := e.layout.Range(shard)
	blocks, byMaster := e.writeBlocks(from, bucket, shard)
	lists := e.writeLists(byMaster, lo, hi)
	e.done = append(e.done, encodedHalf{e.side, shard, shards.Half{Blocks: blocks, Lists: lists, Repeats: must(e.repeats.Finish())}})
	e.advance(bucket.Count)
	return true
}

func (e *encoder[W]) prepare() {
	if e.buffer == nil {
		e.buffer = scratch.Make[extsort.Record[W]](&e.memory, e.records)
		e.degrees = scratch.Make[uint32](&e.memory, e.layout.Span())
	}
	if e.out != nil && e.outWriter == nil {
		e.outWriter = e.out.newWriter(&e.memory, e.outBytes, e.state.Rows)
	}
	if e.sorter == nil {
		e.sorter = extsort.NewSorter(e.buffer, e.device(&e.scope, scratch.NewFile()))
		e.turned = openSpillFile[W](e.device(&e.scope, scratch.NewFile()), turnedBuckets)
		e.turnedWriter = e.turned.Writer(scratch.Make[extsort.Record[W]](&e.scope, turnedBuckets*extsort.LeastBuffer[W]()))
	}
}

// writeBlocks sorts a bucket by neighbour. A bucket that fits in memory is then returned in order of
// master, and any other is left in e.turned. Either way, its keys are now master<<32|neighbour.
func (e *encoder[W]) writeBlocks(from *extsort.Spill[W], bucket extsort.Bucket, shard int) (_ shards.Blocks, byMaster []extsort.Record[W]) {
	keying := keyingOf(e.layout, shard)
	shift := max(0, int(keying.masterBits)-bits.Len32(turnedBuckets-1))
	degrees := e.degrees[:1<<keying.masterBits]
	clear(degrees)
	e.turned.Reset()
	e.blocks.Begin(keying.lo)
	e.unique.begin(e.blocks.Add, nil)
	e.sorter.InRuns = e.side == shards.Out
	e.sort(from, bucket, func(batch, spare []extsort.Record[W]) {
		for some := range slices.Chunk(batch, spreadRecords) {
			spread(some, e.edges[:], keying, degrees)
			e.unique.add(e.edges[:len(some)])
		}
		if int64(len(batch)) == bucket.Count {
			sortByMaster(batch, spare, keying, degrees)
			byMaster = spare
			return
		}
		for _, record := range batch {
			master, neighbor := keying.split(record.Key)
			record.Key = uint64(keying.lo+master)<<32 | uint64(neighbor)
			e.turnedWriter.Add(int(master>>shift), record)
		}
	})
	e.unique.finish()
	fault.Throw(e.turnedWriter.Flush())
	return must(e.blocks.Finish()), byMaster
}

// spread copies records with the keys neighbour<<32|master, and counts each master's in degrees.
//
//go:noinline
func spread[W Weight](from, to []extsort.Record[W], k keying, degrees []uint32) {
	to = to[:len(from)]
	for i, record := range from {
		master, neighbor := k.split(record.Key)
		degrees[master]++
		record.Key = uint64(neighbor)<<32 | uint64(k.lo+master)
		to[i] = record
	}
}

// sortByMaster is a stable counting sort, which makes the keys master<<32|neighbour. It overwrites degrees.
//
//go:noinline
func sortByMaster[W Weight](from, to []extsort.Record[W], k keying, degrees []uint32) {
	starts := extsort.CountsToStarts(degrees)
	for _, record := range from {
		master, neighbor := k.split(record.Key)
		record.Key = uint64(k.lo+master)<<32 | uint64(neighbor)
		at := starts[master]
		starts[master] = at + 1
		to[at] = record
	}
}

func (e *encoder[W]) writeLists(byMaster []extsort.Record[W], lo, hi uint32) shards.Lists {
	e.lists.Begin(lo, hi)
	e.unique.begin(e.lists.Add, e.repeats)
	e.sorter.InRuns = false
	e.reversing = e.out != nil
	e.addToLists(byMaster)
	for _, part := range e.turned.Buckets {
		e.sort(e.turned, part, func(batch, _ []extsort.Record[W]) { e.addToLists(batch) })
	}
	e.reversing = false
	e.unique.finish()
	return must(e.lists.Finish())
}

// addToLists takes a little at a time, so that it is still in the cache when it is reversed.
func (e *encoder[W]) addToLists(byMaster []extsort.Record[W]) {
	for some := range slices.Chunk(byMaster, unitedEdges) {
		e.unique.add(some)
		if e.out != nil {
			e.outWriter.addReversed(some)
		}
	}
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

func (e *encoder[W]) device(scope *scratch.Scope, file scratch.File) extsort.Device {
	return cancellable{scope.Device(file), e.checkCancelled}
}

func (c cancellable) ReadAt(into []byte, offset int64) (int, error) {
	c.check()
	return c.Device.ReadAt(into, offset)
}

func (e *encoder[W]) settle() {
	if e.reversing {
		fault.Throw(e.ctx.Err()) // it was cancelled, and the round is lost
	}
	e.outWriter.flush()
	e.sorter = nil
	e.scope.Clear()
	e.recordHalves(e.done, e.tables, func(_ *state, half encodedHalf) { e.spill.markEncoded(half.Shard) })
	e.done = nil
}

// recordHalves finishes a worker's tables, and adds them and its halves to the state in one change.
func (b *builder) recordHalves(halves []encodedHalf, writer *storage.Writer, markEncoded func(*state, encodedHalf)) {
	if len(halves) == 0 {
		return
	}
	file := scratch.Put(b.scratch, halves)
	tables := b.finishTables(writer)
	b.update(func(s *state) {
		s.Halves = append(s.Halves, file)
		s.Tables = append(s.Tables, tables...)
		for _, half := range halves {
			markEncoded(s, half)
		}
	})
}

func (e *encoder[W]) release() {
	e.tables.Abort()
	e.scope.Clear()
	e.memory.Clear()
}
