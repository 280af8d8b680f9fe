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
func dealEdges[W weight](b *builder) {
	s := b.state
	stretches := indexesOf(s.Stretches, func(s stretch) bool { return s.Ends != 0 })
	if len(stretches) == 0 {
		return
	}
	left := func(index int) int64 { return s.Stretches[index].Edges - s.Stretches[index].Dealt }
	slices.SortFunc(stretches, func(x, y int) int { return cmp.Compare(left(y), left(x)) })
	d := &dealing[W]{builder: b, waiting: queue[int]{tasks: stretches}, layout: shards.NewLayout(s.Starts)}
	progress := Progress{Phase: "dealing edges", Done: s.Rows, Total: s.Rows, Unit: "edges"}
	for _, index := range stretches {
		progress.Done, d.slots = progress.Done-left(index), max(d.slots, s.Stretches[index].Slots)
	}
	b.beginPhase(progress)

	desk := scratch.Desk{Dir: b.scratch}
	defer desk.Clear()
	d.openSpill(&desk)
	buckets, fixed := int64(len(s.Spill.Encoded)), int64(4*d.slots+4*scratch.BufferBytes)
	workers := b.workers(b.usable(), fixed+buckets*leastBucketBytes, len(stretches))
	size := int64(raw.Size[extsort.Record[W]]())
	d.buffered = int(max(3, min((b.usable()/int64(workers)-fixed)/buckets/size, mostBucketBytes/size, s.Rows+3)))
	b.work(workers, func() worker { return &dealer[W]{dealing: d, files: scratch.Desk{Dir: b.scratch}} })
}

// dealing is what dealers share.
type dealing[W weight] struct {
	*builder
	waiting queue[int]
	layout  *shards.Layout
	spills  []*extsort.Spill[W]
	// slots is the most that a stretch has, and buffered how many records wait for each bucket.
	slots, buffered int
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
type dealer[W weight] struct {
	*dealing[W]
	memory     scratch.Desk
	writers    []*extsort.Writer[W]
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
	d.dealBlock(ends, weights)
	for _, writer := range d.writers {
		fault.Throw(writer.Err())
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
	if d.writers == nil {
		d.positionOf = scratch.Make[uint32](&d.memory, d.slots)
		buffer := scratch.Make[extsort.Record[W]](&d.memory, d.buffered*len(d.state.Spill.Encoded))
		for _, spill := range d.spills {
			share := d.buffered * len(spill.Buckets)
			d.writers, buffer = append(d.writers, spill.Writer(buffer[:share])), buffer[share:]
		}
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

func (d *dealer[W]) dealBlock(ends []uint32, weights []W) {
	translate(ends, d.positionOf)
	d.dealSide(ends, weights, 1, 0)
	d.dealSide(ends, weights, 0, len(d.state.Spill.Encoded)-d.layout.Count())
}

// translate is a loop of its own, so that its cache misses overlap.
func translate(slots, positionOf []uint32) {
	for i, slot := range slots {
		slots[i] = positionOf[slot]
	}
}

// dealSide gives each edge to the shard of its source (0) or its target (1).
func (d *dealer[W]) dealSide(ends []uint32, weights []W, end, firstBucket int) {
	layout, writers, bits := d.layout, d.writers, d.state.Spill.Bits&31
	skipLoops := d.shape.Undirected && end == 0 // an undirected loop is in its bucket already
	for i, weight := range weights {
		if master, neighbor := ends[2*i+end], ends[2*i+1-end]; master != neighbor || !skipLoops {
			bucket := firstBucket + layout.Of(master)
			writers[bucket>>bits].Add(bucket&(1<<bits-1), extsort.Record[W]{Value: weight, Key: uint64(neighbor)<<32 | uint64(master)})
		}
	}
}

func (d *dealer[W]) settle() {
	for _, writer := range d.writers {
		fault.Throw(writer.Flush())
	}
}

func (d *dealer[W]) release() {
	d.files.Clear()
	d.memory.Clear()
}
