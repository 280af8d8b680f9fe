package ingest

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/ingest/scratch"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A weight is what an edge carries through the spill: its weight, or nothing.
// The key of its record is neighbour<<32|master.
type weight interface{ float64 | struct{} }

// Each worker buffers between these many bytes for each bucket, memory allowing.
const (
	leastBucketBytes = 4 * budget.KiB
	mostBucketBytes  = 64 * budget.KiB
)

// halves is what the phases that write edges share.
type halves[W weight] struct {
	*builder
	layout *shards.Layout
	spill  *extsort.Spill[W]
}

// writeEdges deals the stretches into the spill, and encodes its buckets.
func writeEdges[W weight](b *builder) {
	s, layout := b.state, shards.NewLayout(b.state.Starts)
	if s.Encoded == nil {
		buckets := 2 * layout.Count()
		if b.shape.Undirected {
			buckets = layout.Count()
		}
		s.SpillFile, s.Encoded = scratch.NewFile(), make([]bool, buckets)
		s.Spill = &extsort.State{Buckets: make([]extsort.Bucket, buckets)}
	}
	if !slices.Contains(s.Encoded, false) {
		return
	}
	desk := scratch.Desk{Dir: b.scratch}
	defer desk.Clear()
	h := halves[W]{b, layout, extsort.NewSpill[W](desk.Device(s.SpillFile), 0)}
	h.spill.State, s.Spill = *s.Spill, &h.spill.State // from here on they are one
	h.deal()
	h.encode()
}

func (h halves[W]) deal() {
	s := h.state
	waiting := &queue[int]{tasks: indexesOf(s.Stretches, func(s stretch) bool { return s.Ends != 0 })}
	if len(waiting.tasks) == 0 {
		return
	}
	left := func(index int) int64 { return s.Stretches[index].Edges - s.Stretches[index].Dealt }
	slices.SortFunc(waiting.tasks, func(x, y int) int { return cmp.Compare(left(y), left(x)) })
	progress, slots := Progress{Phase: "dealing edges", Done: s.Rows, Total: s.Rows, Unit: "edges"}, 0
	for _, index := range waiting.tasks {
		progress.Done, slots = progress.Done-left(index), max(slots, s.Stretches[index].Slots)
	}
	h.beginPhase(progress)

	buckets, fixed := int64(len(s.Spill.Buckets)), int64(4*slots+4*scratch.BufferBytes)
	workers := h.workers(h.usable, fixed+buckets*leastBucketBytes, len(waiting.tasks))
	size := int64(raw.Size[extsort.Record[W]]())
	records := int(buckets * max(3, min((h.usable/int64(workers)-fixed)/buckets, mostBucketBytes, size*(s.Rows+3))/size))
	h.work(workers, func() worker {
		return &dealer[W]{halves: h, waiting: waiting, slots: slots, records: records, files: scratch.Desk{Dir: h.scratch}}
	})
}

// A dealer is a worker that gives the edges of stretches to the shards of their ends.
type dealer[W weight] struct {
	halves[W]
	waiting        *queue[int]
	slots, records int
	memory         scratch.Desk
	out            *extsort.Writer[W]
	positionOf     []uint32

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
	fault.Throw(d.out.Err())
	d.advance(int64(len(ends)))
	if d.stretch.Dealt += int64(len(ends)); d.stretch.Dealt == d.stretch.Edges {
		for _, index := range d.stretch.Runs {
			d.state.Runs[index] = run{Spent: true}
		}
		*d.stretch, d.stretch = stretch{}, nil
		d.files.Clear()
	}
	return true
}

func (d *dealer[W]) open(s *stretch) {
	if d.out == nil {
		d.out = d.spill.Writer(scratch.Make[extsort.Record[W]](&d.memory, d.records))
		d.positionOf = scratch.Make[uint32](&d.memory, d.slots)
	}
	for _, index := range s.Runs {
		d.state.Runs[index].MapSlots(d.scratch, d.positionOf)
	}
	if d.stretch, d.ends = s, d.files.Open(s.Ends); s.Weights != 0 {
		d.weights = d.files.Open(s.Weights)
	}
	for skipped := int64(0); skipped < s.Dealt; {
		ends, _ := d.nextBlock()
		skipped += int64(len(ends))
	}
}

// nextBlock returns the slots of some edges' sources and targets, and the edges' weights.
func (d *dealer[W]) nextBlock() ([][2]uint32, []W) {
	block := d.ends.Block()
	ends := raw.View[[2]uint32](block, len(block)/8)
	if d.weights != nil {
		block = d.weights.Block()
	}
	return ends, raw.View[W](block, len(ends))
}

func (d *dealer[W]) dealBlock(ends [][2]uint32, weights []W) {
	// On their own, these look-ups overlap their cache misses.
	for i, slots := range ends {
		ends[i] = [2]uint32{d.positionOf[slots[0]], d.positionOf[slots[1]]}
	}
	layout, out, directed := d.layout, d.out, !d.shape.Undirected
	firstOut := len(d.spill.Buckets) - layout.Count()
	for i, edge := range ends {
		source, target := edge[0], edge[1]
		out.Add(layout.Of(target), extsort.Record[W]{Value: weights[i], Key: uint64(source)<<32 | uint64(target)})
		if directed || source != target {
			out.Add(firstOut+layout.Of(source), extsort.Record[W]{Value: weights[i], Key: uint64(target)<<32 | uint64(source)})
		}
	}
}

func (d *dealer[W]) settle() {
	if d.out != nil {
		fault.Throw(d.out.Flush())
	}
}

func (d *dealer[W]) release() {
	d.files.Clear()
	d.memory.Clear()
}
