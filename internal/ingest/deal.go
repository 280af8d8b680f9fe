package ingest

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// Each worker buffers between these many bytes for each bucket, memory allowing.
const (
	leastBucketBytes = 4 * budget.KiB
	mostBucketBytes  = 64 * budget.KiB
)

// dealEdges moves the edges of all stretches into the spill.
func dealEdges[W Weight](b *builder) {
	s := b.state
	stretches := indexesOf(s.Stretches, func(s stretch) bool { return s.Ends != 0 })
	if len(stretches) == 0 {
		return
	}
	left := func(index int) int64 { return s.Stretches[index].Edges - s.Stretches[index].Dealt }
	slices.SortFunc(stretches, func(x, y int) int { return cmp.Compare(left(y), left(x)) })
	progress := Progress{Phase: "dealing edges", Done: s.Rows, Total: s.Rows, Unit: "edges"}
	slots := 0
	for _, index := range stretches {
		progress.Done -= left(index)
		slots = max(slots, s.Stretches[index].Slots)
	}
	b.beginPhase(progress)

	desk := scratch.Desk{Dir: b.scratch}
	defer desk.Clear()
	d, workers := newDealing[W](b, &desk, stretches, b.usable(), int64(4*slots+4*scratch.BufferBytes))
	b.work(workers, func() worker {
		return &dealer[W]{buckets: buckets[W]{dealing: d}, slots: slots, files: scratch.Desk{Dir: b.scratch}}
	})
}

// dealing is what the workers that fill the spill share.
type dealing[W Weight] struct {
	*builder
	waiting queue[int]
	layout  *shards.Layout
	spills  []*extsort.Spill[W]
	// buffered is how many records wait for each bucket.
	buffered int
}

// newDealing opens the spill, and divides memory among workers that each hold fixed bytes beside
// their buckets.
func newDealing[W Weight](b *builder, desk *scratch.Desk, tasks []int, memory, fixed int64) (d *dealing[W], workers int) {
	d = &dealing[W]{builder: b, waiting: queue[int]{tasks: tasks}, layout: shards.NewLayout(b.state.Starts)}
	d.openSpill(desk)
	count := int64(len(b.state.Spill.Encoded))
	workers = b.workers(memory, fixed+count*leastBucketBytes, len(tasks))
	size := int64(raw.Size[extsort.Record[W]]())
	d.buffered = int(max(3, min((memory/int64(workers)-fixed)/count/size, mostBucketBytes/size, b.state.Rows+3)))
	return d, workers
}

func (d *dealing[W]) openSpill(desk *scratch.Desk) {
	spill := &d.state.Spill
	if spill.Files == nil {
		if *spill = newSpill(d.layout.Count()); !d.shape.Undirected {
			*spill = newSpill(2 * d.layout.Count())
		}
	}
	for i, file := range spill.Files {
		opened := extsort.NewSpill[W](desk.Device(file.Name), 0)
		opened.State, spill.Files[i].State = *file.State, &opened.State // what it writes shows in the state
		d.spills = append(d.spills, opened)
	}
}

// A dealer is a worker that gives the edges of stretches to the shards of their ends.
type dealer[W Weight] struct {
	buckets[W]
	// slots is the most that a stretch has.
	slots      int
	positionOf []uint32

	// The stretch in hand, if any.
	stretch       *stretch
	files         scratch.Desk
	ends, weights *scratch.Reader
}

func (d *dealer[W]) step() bool {
	if d.stretch == nil {
		index, ok := d.waiting.take()
		if !ok {
			return false
		}
		d.open(&d.state.Stretches[index])
	}
	ends, weights := d.nextBlock()
	translate(ends, d.positionOf)
	if d.shape.OnlyListed {
		d.deal(d.dropUnlisted(ends, weights))
	} else {
		d.deal(ends, weights)
	}
	d.advance(int64(len(weights)))
	if d.stretch.Dealt += int64(len(weights)); d.stretch.Dealt == d.stretch.Edges {
		for _, index := range d.stretch.Runs {
			d.state.Runs[index] = run{Spent: true}
		}
		*d.stretch, d.stretch = stretch{}, nil
		d.files.Clear()
	}
	return true
}

func (d *dealer[W]) open(s *stretch) {
	if d.positionOf == nil {
		d.positionOf = scratch.Make[uint32](&d.memory, d.slots)
	}
	for _, index := range s.Runs {
		d.state.Runs[index].MapSlots(d.scratch, d.positionOf)
	}
	if d.stretch, d.ends = s, d.files.Open(s.Ends); s.Weights != 0 {
		d.weights = d.files.Open(s.Weights)
	}
	for skipped := int64(0); skipped < s.Dealt; {
		_, weights := d.nextBlock()
		skipped += int64(len(weights))
	}
}

// nextBlock returns some edges: the slots of each one's source and target, and its weight.
func (d *dealer[W]) nextBlock() ([]uint32, []W) {
	block := d.ends.Block()
	ends := raw.View[uint32](block, len(block)/4)
	if d.weights != nil {
		block = d.weights.Block()
	}
	return ends, raw.View[W](block, len(ends)/2)
}

// dropUnlisted removes, in place, the edges that have an end with no position.
func (d *dealer[W]) dropUnlisted(ends []uint32, weights []W) ([]uint32, []W) {
	kept := 0
	for i, weight := range weights {
		if source, target := ends[2*i], ends[2*i+1]; source != noPosition && target != noPosition {
			ends[2*kept], ends[2*kept+1] = source, target
			weights[kept] = weight
			kept++
		}
	}
	d.update(func(s *state) { s.Left.UnlistedRows += int64(len(weights) - kept) })
	return ends[:2*kept], weights[:kept]
}

// translate is a loop of its own, so that its cache misses overlap.
func translate(slots, positionOf []uint32) {
	for i, slot := range slots {
		slots[i] = positionOf[slot]
	}
}

func (d *dealer[W]) release() {
	d.files.Clear()
	d.buckets.release()
}

// buckets is one worker's way into the spill.
type buckets[W Weight] struct {
	*dealing[W]
	memory  scratch.Desk
	writers []*extsort.Writer[W]
}

// deal gives edges, as pairs of positions, to the shards of both their ends.
func (d *buckets[W]) deal(ends []uint32, weights []W) {
	if d.writers == nil {
		buffer := scratch.Make[extsort.Record[W]](&d.memory, d.buffered*len(d.state.Spill.Encoded))
		for _, spill := range d.spills {
			share := d.buffered * len(spill.Buckets)
			d.writers = append(d.writers, spill.Writer(buffer[:share]))
			buffer = buffer[share:]
		}
	}
	d.dealSide(ends, weights, 1, 0)
	d.dealSide(ends, weights, 0, len(d.state.Spill.Encoded)-d.layout.Count())
	for _, writer := range d.writers {
		fault.Throw(writer.Err())
	}
}

// dealSide gives each edge to the shard of its source (0) or its target (1).
func (d *buckets[W]) dealSide(ends []uint32, weights []W, end, firstBucket int) {
	layout, writers, bits := d.layout, d.writers, d.state.Spill.Bits&31
	skipLoops := d.shape.Undirected && end == 0 // an undirected loop is in its bucket already
	for i, weight := range weights {
		if master, neighbor := ends[2*i+end], ends[2*i+1-end]; master != neighbor || !skipLoops {
			bucket := firstBucket + layout.Of(master)
			writers[bucket>>bits].Add(bucket&(1<<bits-1), extsort.Record[W]{Value: weight, Key: uint64(neighbor)<<32 | uint64(master)})
		}
	}
}

func (d *buckets[W]) settle() {
	for _, writer := range d.writers {
		fault.Throw(writer.Flush())
	}
}

func (d *buckets[W]) release() { d.memory.Clear() }
